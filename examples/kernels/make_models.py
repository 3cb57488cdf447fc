"""Writes the ONNX models that the kernels in this folder are checked against."""

from pathlib import Path

import onnx

HEAD = '<ir_version: 8, opset_import: ["" : 17]>'
BLUR = [1] * 27
EDGES = [-1, -1, -1, 0, 0, 0, 1, 1, 1] * 3
TAPS = [i * 5 % 11 - 5 for i in range(72)]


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
    "residual": f"""
    residual (int8[12, 10, 8] x) => (int8[12, 10, 8] y)
    <int8[3, 3, 8] filters = {{{listed(TAPS)}}}, int64[1] first = {{0}}, int64[1] second = {{1}},
     float x_scale = {{0.5}}, int8 x_zero = {{-2}}, float w_scale = {{0.25}}, int8 w_zero = {{0}},
     float c_scale = {{2}}, int8 c_zero = {{1}}, float y_scale = {{1}}, int8 y_zero = {{3}}>
    {{
        planes = Transpose<perm = [2, 0, 1]>(x)
        batch = Unsqueeze(planes, first)
        by_channel = Transpose<perm = [2, 0, 1]>(filters)
        w = Unsqueeze(by_channel, second)
        filtered = QLinearConv<pads = [1, 1, 1, 1], group = 8>(
            batch, x_scale, x_zero, w, w_scale, w_zero, c_scale, c_zero)
        a = DequantizeLinear(filtered, c_scale, c_zero)
        b = DequantizeLinear(batch, x_scale, x_zero)
        sum = Add(a, b)
        codes = QuantizeLinear(sum, y_scale, y_zero)
        result = Squeeze(codes, first)
        y = Transpose<perm = [1, 2, 0]>(result)
    }}
    """,
    "pool": """
    pool (int8[8, 12, 20] x) => (int8[4, 6, 20] pooled, int8[20] sums)
    <int64[5] blocks = {4, 2, 6, 2, 20}, int64[2] pixels = {0, 1},
     float x_scale = {0.5}, int8 x_zero = {6}, float s_scale = {16}, int8 s_zero = {-5}>
    {
        windows = Reshape(x, blocks)
        pooled = ReduceMax<axes = [1, 3], keepdims = 0>(windows)
        real = DequantizeLinear(pooled, x_scale, x_zero)
        totals = ReduceSum<keepdims = 0>(real, pixels)
        sums = QuantizeLinear(totals, s_scale, s_zero)
    }
    """,
    "long_product": """
    product (int8[20, 96] a, int8[24, 96] b) => (int8[20, 24] y)
    <float a_scale = {0.5}, int8 a_zero = {3}, float b_scale = {0.25}, int8 b_zero = {0},
     float y_scale = {128}, int8 y_zero = {-7}>
    {
        columns = Transpose(b)
        y = QLinearMatMul(a, a_scale, a_zero, columns, b_scale, b_zero, y_scale, y_zero)
    }
    """,
    "softmax": """
    softmax (float[24, 50] x) => (float[24, 50] y) { y = Softmax(x) }
    """,
}

for name, text in MODELS.items():
    model = onnx.parser.parse_model(HEAD + text)
    Path(__file__).with_name(f"{name}.onnx").write_bytes(model.SerializeToString())
