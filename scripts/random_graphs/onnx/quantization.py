"""ONNX's lone conversions, and its operators that take codes: QOperator form."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .. import bounds
from ..builder import Recipe, Step, require
from ..graph import Graph, Node, Operands, Quantization, Shape, Tensor, result
from .builder import NARROW, Q8, OnnxBuilder
from .elementwise import BOUNDS
from .images import window
from .products import filter_shape, integer_bias, right_shape


def quantize(b: OnnxBuilder, op: str, x: Tensor) -> None:
    b.pinned.append(x)  # or tilesim would take the rounding into the step before
    y = b.quantized_result(x, None)
    bound = None if x.role == "input" else bounds.CHOICE
    b.commit(Step([b.conversion(op, x, y)], [y], Node("Identity", [x], [y]), bound))


def dequantize(b: OnnxBuilder, op: str, x: Tensor) -> None:
    node = b.conversion(op, x, result())
    b.commit(Step([node], node.outputs, node))


def convert_by_blocks(b: OnnxBuilder, op: str, x: Tensor) -> None:
    """Each side makes one correctly rounded quotient or product."""
    require(x.value.size)
    axis, block = b.axis(x.rank), b.dice.randint(1, 8)
    shape = x.shape
    shape[axis] = -(-shape[axis] // block)
    scale = b.given(abs(b.dice.data("float32", shape)) / 50 + 0.01, "float32")
    dtype = x.dtype if op == "DequantizeLinear" else b.dice.pick("int8", "uint8", "int16")
    zero = b.given(b.dice.data(dtype, shape), dtype)
    require(scale.value.size > 1)
    node = Node(op, [x, scale, zero], [result()], {"axis": axis, "block_size": block})
    b.commit(Step([node], node.outputs, node))


def quantize_dynamically(b: OnnxBuilder, op: str, x: Tensor) -> None:
    require(x.peak() > 1e-6)  # the specification divides by the range
    node = Node(op, [x], [result() for _ in range(3)])
    b.commit(Step([node], node.outputs, node))


def per_tensor(x: Tensor) -> Tensor:
    require(x.quantization and x.quantization.axis is None and x.value.size)
    return x


def code_weights(b: OnnxBuilder, x: Tensor, shape: Shape, axis: int | None) -> Tensor:
    require(0 < math.prod(shape) < 60000)
    w = b.source(b.dice.pick("qint8", x.kind), shape)
    w.quantization = b.quantization(w.dtype, 1)
    if w.dtype == "int8":
        w.value //= 2  # without VNNI, onnxruntime saturates each pair of products to int16
    if axis is not None and b.dice.chance(0.5):
        w.quantization = b.per_axis(w.quantization, shape, axis)
    return w


def add_qoperator(
    b: OnnxBuilder,
    op: str,
    core: Node,
    bound: bounds.Bound,
    layout: str,
    quantization: Quantization | None = None,
    **attributes: Any,
) -> None:
    """`layout` has a letter for each part of the inputs: q is the next of the core's with its
    scale and zero point, b the next alone, and y the result's scale and zero point."""
    x = core.inputs[0]
    assert x
    reals = [v and Tensor(v.reals().astype("f"), "input") for v in core.inputs]
    real = result()
    b.evaluate(Graph([replace(core, inputs=reals, outputs=[real])], [real]))
    y = result(x.dtype, quantization or b.quantization(x.dtype, real.peak()))
    operands = iter([*core.inputs, None])
    inputs: list[Tensor | None] = []
    for letter in layout:
        operand = y if letter == "y" else next(operands)
        inputs += [] if letter == "y" else [operand]
        inputs += b.encoding(operand) if operand and letter != "b" else []
    # These kernels may round with the zero points still in: 4 roundings of 255 steps of each scale.
    steps = y.scale + sum(v.scale for v in core.inputs if v)
    bound = replace(bound, offset=4 * bounds.U * 255 * steps)
    node = Node(op, inputs, [y], core.attributes | attributes)
    b.commit(Step([node], [y], replace(core, outputs=[y]), bound))


def float_node(op: str, inputs: Operands, **attributes: Any) -> Node:
    return Node(op.partition("QLinear")[2], inputs, [], attributes)


def add_integer_product(b: OnnxBuilder, op: str, x: Tensor, w: Tensor, **attributes: Any) -> None:
    zeros = [b.encoding(codes)[1] if b.dice.chance(0.8) else None for codes in (x, w)]
    node = Node(op, [x, w, *zeros], [result()], attributes)
    b.commit(Step([node], node.outputs, node))


def conv(b: OnnxBuilder, op: str, x: Tensor) -> None:
    attributes = window(b, per_tensor(x), dilates=True, pools=False)
    shape = filter_shape(b, x, attributes)
    if op == "ConvInteger":
        return add_integer_product(b, op, x, code_weights(b, x, shape, None), **attributes)
    w = code_weights(b, x, shape, 0)
    assert w.quantization
    w.quantization.zero[...] = w.quantization.zero.flat[0]  # onnxruntime takes only one
    bias = [integer_bias(b, x, w, shape[0])] * b.dice.randint(0, 1)
    core = float_node(op, [x, w, *bias], **attributes)
    add_qoperator(b, op, core, bounds.summation(w.value[0].size), "qqyb")


def matmul(b: OnnxBuilder, op: str, x: Tensor) -> None:
    shape = right_shape(b, per_tensor(x))
    w = code_weights(b, x, shape, 1 if len(shape) == 2 else None)
    if op == "MatMulInteger":
        return add_integer_product(b, op, x, w)
    add_qoperator(b, op, float_node(op, [x, w]), bounds.summation(x.shape[-1]), "qqy")


def gemm(b: OnnxBuilder, op: str, x: Tensor) -> None:
    attributes = {"transA": b.dice.pick(0, 0, 1), "transB": b.dice.randint(0, 1)}
    terms, columns = per_tensor(x).shape[1 - attributes["transA"]], b.dice.size()
    flipped = attributes["transB"]
    w = code_weights(b, x, [columns, terms] if flipped else [terms, columns], 1 - flipped)
    bias = [integer_bias(b, x, w, columns)] * b.dice.randint(0, 1)
    if not bias:  # which would count in steps of alpha
        attributes |= b.dice.some(alpha=0.7)
    core = Node("Gemm", [x, w, *bias], [], attributes)
    add_qoperator(b, op, core, bounds.summation(terms), "qqby")


def elementwise(b: OnnxBuilder, op: str, x: Tensor) -> None:
    inputs = [x, b.broadcast_partner(x)] if op.endswith(("Add", "Mul")) else [x]
    attributes = b.dice.some(alpha=0.3) if op.endswith("Relu") else {}
    core = float_node(op, [per_tensor(v) for v in inputs], **attributes)
    add_qoperator(b, op, core, BOUNDS[core.op], "q" * len(inputs) + "y")


def pool(b: OnnxBuilder, op: str, x: Tensor) -> None:
    attributes = {}
    if "Global" not in op:
        attributes = window(b, x, dilates=False, pools=True)
        attributes |= b.dice.some(count_include_pad=b.dice.randint(0, 1))
        if b.opset >= 10 and "auto_pad" not in attributes:
            attributes |= b.dice.some(ceil_mode=b.dice.randint(0, 1))
    terms = math.prod(attributes.get("kernel_shape", x.shape[2:]))
    core = float_node(op, [per_tensor(x)], **attributes)
    add_qoperator(b, op, core, bounds.summation(terms), "qy")


def softmax(b: OnnxBuilder, op: str, x: Tensor) -> None:
    axis = b.axis(x.rank)
    terms = x.shape[axis] if b.opset >= 13 else math.prod(x.shape[axis:])
    steps = Quantization(np.array(2**-8, "f"), np.array(np.iinfo(x.dtype).min, x.dtype))
    core = float_node(op, [per_tensor(x)], axis=axis)
    add_qoperator(b, op, core, bounds.softmax(terms), "qy", steps, opset=b.opset)


def concatenate(b: OnnxBuilder, op: str, x: Tensor) -> None:
    inputs = [x] + [b.partner(x, x.shape) for _ in range(b.dice.randint(1, 2))]
    core = float_node(op, [per_tensor(v) for v in inputs], axis=b.axis(x.rank))
    add_qoperator(b, op, core, bounds.CHOICE, "y" + "q" * len(inputs))


def microsoft(names: str) -> str:
    return " ".join(f"com.microsoft.Q{name}" for name in names.split())


SOME_AXES = range(1, 6)
RECIPES = [
    Recipe("QuantizeLinear", quantize, "float32", weight=4),
    Recipe("DequantizeLinear", dequantize, Q8 + "qint16", weight=3),
    Recipe("QuantizeLinear", convert_by_blocks, "float32", SOME_AXES, 2, 21),
    Recipe("DequantizeLinear", convert_by_blocks, Q8 + NARROW, SOME_AXES, 2, 21),
    Recipe("DynamicQuantizeLinear", quantize_dynamically, "float32", weight=2, first_opset=11),
    Recipe("QLinearConv ConvInteger", conv, Q8, [3, 4, 4], 4, 10),
    Recipe("QLinearMatMul MatMulInteger", matmul, Q8, SOME_AXES, 2, 10),
    Recipe(microsoft("Gemm"), gemm, Q8, [2], 4, 11),
    Recipe(microsoft("LinearAdd LinearMul LinearSigmoid LinearLeakyRelu"), elementwise, Q8),
    Recipe(microsoft("LinearAveragePool LinearGlobalAveragePool"), pool, Q8, [3, 4], 2),
    Recipe(microsoft("LinearSoftmax"), softmax, Q8, SOME_AXES),
    Recipe(microsoft("LinearConcat"), concatenate, Q8, SOME_AXES),
]
