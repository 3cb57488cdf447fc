"""ONNX's reductions, and the operators that normalise by one."""

import math

from .. import bounds
from ..builder import Recipe, require
from ..graph import Tensor
from .builder import NUMBER, REAL, SINGLE, OnnxBuilder


def reduce(b: OnnxBuilder, op: str, x: Tensor) -> None:
    require(x.value.size or op == "ReduceSum")
    since = 13 if op == "ReduceSum" else 18
    axes = b.axes(x.rank) if x.rank and b.dice.chance(0.85) else None
    inputs, attributes = b.listed(since, axes=axes)
    attributes |= b.dice.some(keepdims=b.dice.randint(0, 1))
    if b.opset >= since and b.dice.chance(0.3):
        attributes["noop_with_empty_axes"] = 1
    terms = math.prod(x.shape[axis] for axis in axes or range(x.rank))
    bound = bounds.CHOICE if op in ("ReduceMax", "ReduceMin") else bounds.summation(terms)
    b.add(op, [x, *inputs], bound, **attributes)


def global_pool(b: OnnxBuilder, op: str, x: Tensor) -> None:
    require(x.value.size)
    terms = math.prod(x.shape[2:])
    b.add(op, [x], bounds.CHOICE if op == "GlobalMaxPool" else bounds.summation(terms))


def arg_extreme(b: OnnxBuilder, op: str, x: Tensor) -> None:
    require(x.value.size)
    attributes = {"axis": b.axis(x.rank), "keepdims": b.dice.randint(0, 1)}
    if b.opset >= 12:
        attributes["select_last_index"] = b.dice.randint(0, 1)
    b.add(op, [x], **b.dice.some(**attributes))


def softmax(b: OnnxBuilder, op: str, x: Tensor) -> None:
    attributes = b.dice.some(axis=b.axis(x.rank))
    axis = attributes.get("axis", -1 if b.opset >= 13 else 1)
    require(axis < x.rank)
    terms = x.shape[axis] if b.opset >= 13 else math.prod(x.shape[axis:])
    b.add(op, [x], (bounds.softmax if op == "Softmax" else bounds.log_softmax)(terms), **attributes)


def normalize(b: OnnxBuilder, op: str, x: Tensor) -> None:
    require(x.value.size)
    attributes = b.dice.some(epsilon=b.dice.pick(1e-3, 0.1))
    outputs = 1
    if op == "InstanceNormalization":
        first, operands = 2, [b.companion(x, x.shape[1:2]) for _ in range(2)]
    else:
        attributes |= b.dice.some(axis=b.axis(x.rank))
        first = attributes.get("axis", -1) % x.rank
        shape = b.dice.pick(x.shape[first:], x.shape[first:], b.dice.narrower(x.shape))
        operands = [b.companion(x, shape)]
        if op == "LayerNormalization":
            operands += [b.companion(x, shape)] * b.dice.randint(0, 1)
            outputs = b.dice.pick(1, 1, 2, 3)
    bound = bounds.normalization(
        tuple(range(first, x.rank)),
        math.prod(x.shape[first:]),
        attributes.get("epsilon", 1e-5),
        centred=op != "RMSNormalization",
    )
    b.add(op, [x, *operands], bound, outputs, **attributes)


def batch_normalization(b: OnnxBuilder, op: str, x: Tensor) -> None:
    attributes = b.dice.some(epsilon=b.dice.pick(1e-3, 0.1), momentum=0.8)
    operands = [b.companion(x, x.shape[1:2]) for _ in range(3)]
    variance = b.source("float32" if x.quantization else x.dtype, x.shape[1:2])
    variance.value = abs(variance.value)
    bound = bounds.batch_normalization(attributes.get("epsilon", 1e-5))
    b.add(op, [x, *operands, variance], bound, **attributes)


SOME_AXES = range(1, 6)
RECIPES = [
    Recipe("ReduceSum ReduceMean ReduceMax ReduceMin", reduce, NUMBER, weight=1.3),
    Recipe("ReduceL1 ReduceSumSquare", reduce, NUMBER, weight=0.5),
    Recipe("ReduceL2", reduce, REAL, weight=0.7),
    Recipe("GlobalAveragePool GlobalMaxPool", global_pool, REAL, range(3, 6)),
    Recipe("ArgMax ArgMin", arg_extreme, REAL + "int32", SOME_AXES, 0.7),
    Recipe("Softmax LogSoftmax", softmax, REAL, SOME_AXES, 1.5),
    Recipe("InstanceNormalization", normalize, REAL, range(3, 6)),
    Recipe("LayerNormalization", normalize, REAL, SOME_AXES, 2, 17),
    Recipe("RMSNormalization", normalize, SINGLE, SOME_AXES, 4, 23),
    Recipe("BatchNormalization", batch_normalization, REAL, range(2, 6)),
]
