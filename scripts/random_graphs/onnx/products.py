"""ONNX's convolutions and matrix products, in floats and between QDQ nodes."""

from dataclasses import replace
from typing import Any

import numpy as np

from .. import bounds
from ..builder import Recipe, require
from ..graph import Quantization, Shape, Tensor
from .builder import REAL, OnnxBuilder
from .images import window


def weights(b: OnnxBuilder, x: Tensor, shape: Shape, axis: int) -> Tensor:
    """Most often as a quantizer makes them, with output channels on `axis`."""
    require(0 < np.prod(shape) < 60000)
    if x.quantization is None or b.dice.chance(0.2):
        return b.companion(x, shape)
    w = b.source(b.dice.pick("qint8", "qint8", "quint8"), shape, "constant")
    w.quantization = b.quantization(w.dtype, 1)
    if w.dtype == "int8" and b.dice.chance(0.7):
        w.quantization.zero[...] = 0
    if b.dice.chance(0.5):
        w.quantization = b.per_axis(w.quantization, shape, axis)
    return w


def integer_bias(b: OnnxBuilder, x: Tensor, w: Tensor, channels: int) -> Tensor:
    assert w.quantization
    scale = np.asarray(w.quantization.scale * np.float32(x.scale))
    require(scale.ndim == 0 or scale.shape == (channels,))
    steps = Quantization(scale, np.zeros(scale.shape, "int32"), 0 if scale.ndim else None)
    return Tensor(b.dice.integers(-5000, 5000, [channels], "int32"), "constant", steps)


def add_product(
    b: OnnxBuilder, op: str, x: Tensor, w: Tensor, terms: int, bias: Shape, **attributes: Any
) -> None:
    bound = bounds.summation(terms)
    inputs = [x, w]
    if b.dice.chance(0.75) or (op == "Gemm" and b.opset < 11):
        if x.quantization and w.quantization and len(bias) == 1 and b.dice.chance(0.7):
            inputs.append(integer_bias(b, x, w, bias[0]))
        else:
            inputs.append(b.source("float32" if x.quantization else x.kind, bias))
        if w.quantization:
            # Between codes, tilesim rounds any other bias to a step of the sum, sx sw. A float x
            # may have been dequantized in an earlier step.
            codes = [x] if x.quantization else b.live
            coarsest = max((y.scale for y in codes if y.quantization), default=0)
            if inputs[2].quantization is None or attributes.get("beta", 1) != 1:
                bound = replace(bound, offset=coarsest * w.scale / 2)
    b.add(op, inputs, bound, **attributes)


def filter_shape(b: OnnxBuilder, x: Tensor, attributes: dict[str, Any]) -> list[int]:
    """Also settles the groups, and may leave the kernel's shape to the filter."""
    depth = x.shape[1]
    groups = b.dice.pick(1, 1, depth, b.dice.divisor(depth))
    if groups > 1:
        attributes["group"] = groups
    kernel = attributes.pop("kernel_shape")
    attributes |= b.dice.some(kernel_shape=kernel)
    channels = b.dice.size() if groups == 1 else groups * b.dice.pick(1, 1, 2, 3)
    return [channels, depth // groups, *kernel]


def conv(b: OnnxBuilder, op: str, x: Tensor) -> None:
    if b.dice.chance(0.25):  # which can fuse
        pads = [b.dice.randint(0, 2) * (axis >= 2) for axis in [*range(x.rank)] * 2]
        inputs, attributes = b.listed(11, pads=pads)
        x = b.add("Pad", [x, *inputs], **attributes)
    attributes = window(b, x, dilates=True, pools=False)
    w = weights(b, x, filter_shape(b, x, attributes), 0)
    add_product(b, op, x, w, w.value[0].size, w.shape[:1], **attributes)


def conv_transpose(b: OnnxBuilder, op: str, x: Tensor) -> None:
    dice = b.dice
    attributes = window(b, x, dilates=True, pools=False)
    steps = attributes.get("strides", [1] * (x.rank - 2))
    if "auto_pad" not in attributes:
        attributes |= dice.some(output_padding=[dice.randrange(step) for step in steps])
    if not attributes.keys() & {"auto_pad", "pads", "dilations"} and dice.chance(0.5):
        sizes = zip(x.shape[2:], steps, attributes["kernel_shape"], strict=True)
        attributes["output_shape"] = [(n - 1) * step + dice.randint(1, k) for n, step, k in sizes]
    channels, depth, *kernel = filter_shape(b, x, attributes)
    require(x.value.size * channels < 300000)
    w = weights(b, x, [x.shape[1], channels // attributes.get("group", 1), *kernel], 1)
    add_product(b, op, x, w, depth * int(np.prod(kernel)), [channels], **attributes)


def right_shape(b: OnnxBuilder, x: Tensor) -> list[int]:
    """Of a tensor that x can be multiplied by."""
    if b.dice.chance(0.1):
        return x.shape[-1:]
    batch = b.dice.pick([], b.dice.compatible(x.shape[:-2]))
    return [*batch, x.shape[-1], b.dice.pick(x.shape[-1], b.dice.size(), b.dice.size())]


def matmul(b: OnnxBuilder, op: str, x: Tensor) -> None:
    if x.rank >= 2 and b.dice.chance(0.25):
        terms = x.shape[-2]
        inputs = [b.companion(x, b.dice.pick([terms], [b.dice.size(), terms])), x]
    else:
        terms, shape = x.shape[-1], right_shape(b, x)
        inputs = [x, weights(b, x, shape, len(shape) - 1)]
    b.add(op, inputs, bounds.summation(terms))


def gemm(b: OnnxBuilder, op: str, x: Tensor) -> None:
    dice = b.dice
    attributes = dice.some(transA=dice.pick(0, 0, 1), transB=dice.randint(0, 1))
    if dice.chance(0.3):
        attributes |= dice.some(alpha=dice.pick(0.5, 1.7), beta=dice.pick(0.0, 0.3, 2.0))
    rows, terms = x.shape[:: -1 if attributes.get("transA") else 1]
    columns, flipped = dice.size(), attributes.get("transB", 0)
    w = weights(b, x, [columns, terms] if flipped else [terms, columns], 1 - flipped)
    bias = dice.pick([columns], dice.narrower([rows, columns]))
    add_product(b, op, x, w, terms, bias, **attributes)


RECIPES = [
    Recipe("Conv", conv, REAL, [3, 4, 4, 4], 14),
    Recipe("ConvTranspose", conv_transpose, REAL, [3, 4, 4], 5),
    Recipe("MatMul", matmul, REAL, range(1, 6), 4),  # the matrix unit takes no int32 or int64
    Recipe("Gemm", gemm, REAL, [2], 7),
]
