"""Writes a quantized fully connected layer as dense.onnx, and its constants for dense.s."""

from pathlib import Path

import numpy as np
import onnx

TEXT = """
<ir_version: 8, opset_import: ["" : 17]>
dense (int8[300, 100] x) => (int8[300, 40] y)
<float x_scale = {0.05}, int8 x_zero = {5}, float w_scale = {0.003}, float bias_scale = {0.00015},
 float y_scale = {0.17}, int8 y_zero = {-3}>
{
    real_x = DequantizeLinear(x, x_scale, x_zero)
    real_w = DequantizeLinear(w, w_scale)
    real_bias = DequantizeLinear(bias, bias_scale)
    sums = Gemm<transB = 1>(real_x, real_w, real_bias)
    rectified = Relu(sums)
    y = QuantizeLinear(rectified, y_scale, y_zero)
}
"""

folder = Path(__file__).parent
random = np.random.default_rng(0)
model = onnx.parser.parse_model(TEXT)
for name, array in (
    ("w", random.integers(-127, 128, (40, 100), dtype=np.int8)),
    ("bias", random.integers(-5000, 5000, 40, dtype=np.int32)),
):
    (folder / f"{name}.bin").write_bytes(array.tobytes())
    model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
onnx.save(model, folder / "dense.onnx")

# The model holds its scales as float32, so the kernel's factor must come from those values.
x_scale, w_scale, y_scale = (float(np.float32(scale)) for scale in (0.05, 0.003, 0.17))
print("scale =", x_scale * w_scale / y_scale)
