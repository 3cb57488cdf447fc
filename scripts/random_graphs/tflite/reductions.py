"""TFLite's operators that combine the elements of an axis or a window."""

import math

import numpy as np

from .. import bounds
from ..builder import Recipe, require
from ..graph import Tensor, result
from .builder import FLOAT, NUMBER, Q8, REAL, WIDE, TfliteBuilder, fixed, integers


def reduce(b: TfliteBuilder, op: str, x: Tensor) -> None:
    axes = b.dice.axes(x.rank)
    terms = math.prod(x.shape[axis] for axis in axes)
    inputs, keep = [x, integers(axes)], b.dice.chance(0.5)
    if op in ("SUM", "MEAN"):
        y = b.rescaled(x, x.peak() * terms**0.75 if op == "SUM" else None)
        b.add(op, inputs, y, bounds.summation(terms), keepDims=keep)
    else:
        b.move(op, *inputs, keepDims=keep)


def arg_extreme(b: TfliteBuilder, op: str, x: Tensor) -> None:
    dtype, code = b.dice.pick(("int32", 2), ("int64", 4))
    b.add(op, [x, integers([b.dice.axis(x.rank)])], result(dtype), outputType=code)


def softmax(b: TfliteBuilder, op: str, x: Tensor) -> None:
    beta = b.dice.pick(1.0, 1.0, 0.5, 2.5)
    y = result(x.dtype)
    if x.kind == "qint16":
        require(x.rank <= 4)
        y.quantization = fixed(2**-15)
    elif x.quantization:
        require(x.shape[-1] < 512)  # a larger sum aborts
        y.quantization = fixed(2**-8, np.iinfo(x.dtype).min)
    b.add(op, [x], y, bounds.softmax(x.shape[-1], beta), beta=beta)


def log_softmax(b: TfliteBuilder, op: str, x: Tensor) -> None:
    require(x.shape[-1] < 4096)  # its sum has 12 whole bits
    quantization = fixed(1 / 16, np.iinfo(x.dtype).max) if x.quantization else None
    b.add(op, [x], result(x.dtype, quantization), bounds.log_softmax(x.shape[-1]))


def l2_normalization(b: TfliteBuilder, op: str, x: Tensor) -> None:
    quantization = fixed(2**-7, np.iinfo(x.dtype).min + 128) if x.quantization else None
    y = result(x.dtype, quantization)
    b.add(op, [x], y, bounds.unit_vector(x.shape[-1]), fusedActivationFunction=0)


def pool(b: TfliteBuilder, op: str, x: Tensor) -> None:
    rows, columns = b.dice.randint(1, 4), b.dice.randint(1, 4)
    b.add(
        op,
        [x],
        result(x.dtype, x.quantization),
        bounds.summation(rows * columns) if op == "AVERAGE_POOL_2D" else None,
        filterHeight=rows,
        filterWidth=columns,
        strideH=b.dice.randint(1, 3),
        strideW=b.dice.randint(1, 3),
        padding=int(b.dice.chance(0.5) and rows <= x.shape[1] and columns <= x.shape[2]),
        **b.activation(),
    )


SOME_AXES = range(1, 6)
RECIPES = [
    # The reference SUM reads int8 as uint8, and wraps in int16.
    Recipe("SUM", reduce, "quint8 " + FLOAT + WIDE, SOME_AXES, 2),
    Recipe("MEAN", reduce, NUMBER, SOME_AXES, 2),
    Recipe("REDUCE_MAX REDUCE_MIN", reduce, NUMBER, SOME_AXES),
    Recipe("ARG_MAX ARG_MIN", arg_extreme, Q8 + FLOAT + "int32", SOME_AXES),
    Recipe("SOFTMAX", softmax, REAL, SOME_AXES, 2),
    Recipe("LOG_SOFTMAX", log_softmax, Q8 + FLOAT, SOME_AXES),
    Recipe("L2_NORMALIZATION", l2_normalization, Q8 + FLOAT, range(1, 5)),
    Recipe("AVERAGE_POOL_2D MAX_POOL_2D", pool, REAL, [4], 4),
]
