"""Writes the ONNX models that the kernels in this folder are checked against."""

from pathlib import Path

import onnx

HEAD = '<ir_version: 8, opset_import: ["" : 17]>'
BLUR = [1] * 27
EDGES = [-1, -1, -1, 0, 0, 0, 1, 1, 1] * 3


def listed(values: list[int]) -> str:
    return ", ".join(map(str, values))


MODELS = {
    "matmul": """
    matmul (int8[256, 64] x, int8[16, 64] w) => (int32[256, 16] y)
    {
        columns = Transpose(w)
        y = MatMulInteger(x, columns)
    }
    """,
    "conv": f"""
    conv (int8[6, 6, 3] picture) => (int8[6, 6, 2] features, int8[2] peaks)
    <int8[2, 3, 3, 3] filters = {{{listed(BLUR + EDGES)}}}, int32[2] biases = {{0, 2}},
     float[2] factors = {{0.037037, 0.5}}, int8[2] zeros = {{0, 0}}, float one = {{1}},
     int8 zero = {{0}}, int64[1] first = {{0}}>
    {{
        planes = Transpose<perm = [2, 0, 1]>(picture)
        x = Unsqueeze(planes, first)
        w = Transpose<perm = [0, 3, 1, 2]>(filters)
        sums = QLinearConv<pads = [1, 1, 1, 1]>(x, one, zero, w, factors, zeros, one, zero, biases)
        y = Squeeze(sums, first)
        features = Transpose<perm = [1, 2, 0]>(y)
        peaks = ReduceMax<axes = [0, 1], keepdims = 0>(features)
    }}
    """,
}

for name, text in MODELS.items():
    model = onnx.parser.parse_model(HEAD + text)
    Path(__file__).with_name(f"{name}.onnx").write_bytes(model.SerializeToString())
