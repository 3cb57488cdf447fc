"""Writes abs.onnx: the absolute value of 256 pixels of 15 channels, between two quantizations."""

from pathlib import Path

import onnx

TEXT = """
<ir_version: 8, opset_import: ["" : 17]>
abs (int8[256, 15] x) => (int8[256, 15] y)
<float x_scale = {0.25}, int8 x_zero = {4}, float y_scale = {0.5}, int8 y_zero = {-100}>
{
    real = DequantizeLinear(x, x_scale, x_zero)
    magnitude = Abs(real)
    y = QuantizeLinear(magnitude, y_scale, y_zero)
}
"""

Path(__file__).with_name("abs.onnx").write_bytes(onnx.parser.parse_model(TEXT).SerializeToString())
