"""TFLite's elementwise operators."""

import numpy as np

from .. import bounds
from ..builder import Recipe, require
from ..graph import Quantization, Tensor, result
from .builder import FLOAT, NUMBER, Q8, Q16, REAL, WIDE, TfliteBuilder, fixed

BOUNDS = {
    "EXP": bounds.EXPONENTIAL,
    "LOG": bounds.LOGARITHM,
    **dict.fromkeys(["ELU", "GELU", "HARD_SWISH"], bounds.GATED),
    **dict.fromkeys(["RSQRT", "SQRT", "SQUARE", "LEAKY_RELU"], bounds.PRODUCT),
}


def function(b: TfliteBuilder, op: str, x: Tensor) -> None:
    if op in ("RSQRT", "SQRT") or (op == "LOG" and not x.quantization):
        if x.role != "result" and x.quantization:
            x.quantization.zero = np.array(np.iinfo(x.dtype).min)
        require((x.reals() >= 0).all())
    # TFLite's tables overflow int32 for results far beyond the output's range.
    require(op != "EXP" or not x.quantization or x.scale < 0.05)
    options = {
        "LEAKY_RELU": {"alpha": b.dice.pick(0.01, 0.2, 1.5, -0.5)},
        "GELU": {"approximate": b.dice.chance(0.5)},
    }.get(op, {})
    y = b.rescaled(x, b.dice.factor(2, 20) if op in ("EXP", "LOG", "RSQRT") else None)
    b.add(op, [x], y, BOUNDS.get(op), **options)


def sigmoid(b: TfliteBuilder, op: str, x: Tensor) -> None:
    quantization = None
    if x.kind == "qint16":
        quantization = fixed(2**-15)
    elif x.quantization:
        low = np.iinfo(x.dtype).min
        quantization = fixed(2**-8, low) if op == "LOGISTIC" else fixed(2**-7, low + 128)
    b.add(op, [x], result(x.dtype, quantization), bounds.CURVE)


def arithmetic(b: TfliteBuilder, op: str, x: Tensor) -> None:
    pair = b.dice.sample([x, b.broadcast_partner(x)], 2)
    first, second = (operand.peak() for operand in pair)
    if op == "SQUARED_DIFFERENCE":
        require(max(operand.rank for operand in pair) <= 4)
        b.add(op, pair, b.rescaled(x, (first + second) ** 2), bounds.PRODUCT)
    else:
        y = b.rescaled(x, first * second if op == "MUL" else first + second)
        b.add(op, pair, y, **b.activation())


def divide(b: TfliteBuilder, op: str, x: Tensor) -> None:
    require(op == "DIV" or x.rank <= 4)
    divisor = b.source(x.kind, b.dice.compatible(x.shape))
    y = result(x.dtype)
    if x.quantization:
        # Small divisors and a factor over 2 keep the kernel's shift below 32, where it is defined.
        divisor.quantization = fixed(divisor.scale, 100)
        low = b.dice.pick(93, 101)
        divisor.value = b.dice.integers(low, low + 6, divisor.shape, x.dtype)
        y.quantization = fixed(x.scale / divisor.scale / b.dice.uniform(2.1, 4), 128)
    else:
        divisor.value[divisor.value == 0] = 3
    if op == "FLOOR_DIV":  # the lowest value over -1 overflows
        divisor.value[divisor.value == -1] = -2
    b.add(op, [x, divisor], y, bounds.PRODUCT, **(b.activation() if op == "DIV" else {}))


def power(b: TfliteBuilder, op: str, x: Tensor) -> None:
    exponent = b.source(x.kind, b.dice.narrower(x.shape))
    if b.dice.chance(0.7):
        exponent.value[...] = b.dice.pick(2, 3, -1, 0.5, 0, 1)
    b.add(op, [x, exponent], result(), bounds.POWER)


def prelu(b: TfliteBuilder, op: str, x: Tensor) -> None:
    slopes = b.partner(x, b.dice.narrower(x.shape))
    b.add(op, [x, slopes], b.rescaled(x, x.peak() * max(slopes.peak(), 1)), bounds.PRODUCT)


def extreme(b: TfliteBuilder, op: str, x: Tensor) -> None:
    b.move(op, x, b.sibling(x, b.dice.compatible(x.shape)))


def compare(b: TfliteBuilder, op: str, x: Tensor) -> None:
    pair = b.dice.sample([x, b.broadcast_partner(x)], 2)
    require(not x.quantization or max(operand.scale for operand in pair) < 1)  # or it aborts
    b.add(op, pair, result("bool"))


def select(b: TfliteBuilder, op: str, x: Tensor) -> None:
    if op == "SELECT":
        condition, other = b.dice.pick(x.shape, x.shape[:1]), x.shape
    else:
        condition, other = b.dice.compatible(x.shape), b.dice.narrower(x.shape)
    truth = b.partner(result("bool"), condition)
    pair = b.dice.sample([x, b.sibling(x, other)], 2)
    b.add(op, [truth, *pair], result(x.dtype, x.quantization))


def cast(b: TfliteBuilder, op: str, x: Tensor) -> None:
    to = b.dice.pick("float32", "float32", "int32", "int64", "int16", "int8", "uint8", "bool")
    if x.dtype == "float32" and "int" in to:  # C++ leaves the rest undefined
        require(np.iinfo(to).min <= x.value.min() and x.value.max() <= np.iinfo(to).max)
    b.add(op, [x], result(to))


def quantize(b: TfliteBuilder, op: str, x: Tensor) -> None:
    to = b.dice.pick("int8", "int8", "uint8", "int16")
    require(to != "int16" or x.value.itemsize > 1)  # the reference kernel lacks these
    require(to != "uint8" or x.dtype != "int16")
    b.add(op, [x], result(to, b.quantization(to, x.peak())))


def dequantize(b: TfliteBuilder, op: str, x: Tensor) -> None:
    b.add(op, [x], result())


def add_stored_weights(b: TfliteBuilder, op: str, x: Tensor) -> None:
    """As in a float model whose constants are float16, or int8 with a scale for each channel."""
    shape = b.dice.narrower(x.shape)
    w = b.source(b.dice.pick("float16", "int8") if shape else "float16", shape, "constant")
    if w.dtype == "int8":
        axis = b.dice.randrange(w.rank)
        scales = np.array([b.dice.factor(0.01, 1) for _ in range(shape[axis])], "f")
        w.quantization = Quantization(scales, np.zeros(shape[axis], int), axis)
    b.add("ADD", [x, b.add(op, [w], result())], result(), **b.activation())


UP_TO_4 = range(5)  # the kernels that broadcast abort beyond that
RECIPES = [
    Recipe("ABS", function, "qint8 int32 " + Q16 + FLOAT),
    Recipe("RELU RELU6 LEAKY_RELU", function, REAL, weight=1.5),
    Recipe("RELU_0_TO_1 RELU_N1_TO_1 HARD_SWISH GELU", function, Q8 + FLOAT),
    # In int16, the tables of the last three depend on whether TFLite's build fuses multiply-adds.
    Recipe("ELU EXP LOG RSQRT", function, "qint8 " + FLOAT),
    Recipe("SQRT SQUARE FLOOR CEIL ROUND", function, FLOAT),
    Recipe("NEG SIGN", function, FLOAT + "int32"),
    Recipe("LOGICAL_NOT", function, "bool"),
    Recipe("LOGISTIC TANH", sigmoid, REAL),
    Recipe("ADD SUB MUL", arithmetic, NUMBER, weight=3),
    Recipe("SQUARED_DIFFERENCE", arithmetic, "qint8 int32 " + FLOAT),
    Recipe("DIV", divide, "quint8 int32 " + FLOAT),
    Recipe("FLOOR_DIV FLOOR_MOD", divide, "int8 int16 int32 " + FLOAT, UP_TO_4),
    Recipe("POW", power, FLOAT, UP_TO_4),
    Recipe("PRELU", prelu, Q8 + FLOAT, UP_TO_4),
    Recipe("MAXIMUM MINIMUM", extreme, NUMBER),
    Recipe("EQUAL LESS GREATER_EQUAL", compare, NUMBER, UP_TO_4, 0.5),
    Recipe("NOT_EQUAL GREATER LESS_EQUAL", compare, Q8 + FLOAT + WIDE, UP_TO_4, 0.5),
    Recipe("LOGICAL_AND LOGICAL_OR", compare, "bool", UP_TO_4),
    Recipe("SELECT SELECT_V2", select, NUMBER + "bool"),
    Recipe("CAST", cast, FLOAT + WIDE + "bool int8 uint8 int16"),
    Recipe("QUANTIZE", quantize, REAL, weight=3),
    Recipe("DEQUANTIZE", dequantize, Q8 + Q16, weight=2),
    Recipe("DEQUANTIZE", add_stored_weights, FLOAT),
]
