"""ONNX's elementwise operators."""

import numpy as np

from .. import bounds
from ..builder import Recipe, require
from ..graph import Tensor, result
from .builder import NARROW, NUMBER, REAL, SINGLE, WIDE, OnnxBuilder
from .model import type_code

BOUNDS = {
    "Exp": bounds.EXPONENTIAL,
    "Log": bounds.LOGARITHM,
    **dict.fromkeys(["Sigmoid", "Tanh", "Erf"], bounds.CURVE),
    **dict.fromkeys(
        ["Elu", "Gelu", "com.microsoft.Gelu", "HardSigmoid", "HardSwish"], bounds.GATED
    ),
    **dict.fromkeys(["Sqrt", "Reciprocal", "LeakyRelu", "Mul"], bounds.PRODUCT),
    **dict.fromkeys(["Add", "Sub", "Sum"], bounds.ADDITION),
}


def function(b: OnnxBuilder, op: str, x: Tensor) -> None:
    attributes = {
        "LeakyRelu": {"alpha": b.dice.pick(0.2, 1.5, -0.5)},
        "Elu": {"alpha": b.dice.pick(0.5, 2.0)},
        "HardSigmoid": {"alpha": b.dice.pick(1 / 6, 1.0, -0.3), "beta": b.dice.pick(0.4, 0.0)},
        "Gelu": {"approximate": b.dice.pick("none", "tanh")},
    }.get(op, {})
    if op in ("Log", "Sqrt", "Reciprocal") and b.dice.chance(0.7):  # moves it into their domain
        x = b.add("Exp", [x], bounds.EXPONENTIAL)
    b.add(op, [x], BOUNDS.get(op, bounds.CHOICE), **b.dice.some(**attributes))


def clamp(b: OnnxBuilder, _: str, x: Tensor) -> None:
    node = b.clamp(x)
    b.add(node.op, node.inputs, **node.attributes)


def second_operand(b: OnnxBuilder, x: Tensor) -> Tensor:
    if b.dice.chance(0.7):
        return b.broadcast_partner(x)
    return b.companion(x, b.dice.compatible(x.shape))


def combine(b: OnnxBuilder, op: str, x: Tensor) -> None:
    inputs = [x, second_operand(b, x)]
    if op in ("Sum", "Max", "Min"):
        inputs = [*inputs, b.companion(x, b.dice.narrower(x.shape))][: b.dice.pick(1, 2, 2, 3)]
    b.add(op, b.dice.sample(inputs, len(inputs)), BOUNDS.get(op, bounds.CHOICE))


def divide(b: OnnxBuilder, op: str, x: Tensor) -> None:
    divisor = b.source(x.kind, b.dice.compatible(x.shape))
    if not x.is_real:  # the lowest value over -1 overflows
        divisor.value[np.isin(divisor.value, (0, -1))] = 3
    b.add(op, [x, divisor], bounds.PRODUCT)


def power(b: OnnxBuilder, op: str, x: Tensor) -> None:
    dtype = "float32" if x.quantization else x.dtype
    if b.opset >= 12 and b.dice.chance(0.2):
        exponent = b.given(b.dice.integers(0, 3, b.dice.narrower(x.shape), "int64"))
    elif b.dice.chance(0.7):
        exponent = b.given(b.dice.pick(2, 2, 3, -1, 0.5, 0, 1, 1.7), dtype)
    else:
        exponent = second_operand(b, x)
    b.add(op, [x, exponent], bounds.POWER)


def prelu(b: OnnxBuilder, op: str, x: Tensor) -> None:
    b.add(op, [x, b.companion(x, b.dice.narrower(x.shape))], bounds.PRODUCT)


def where(b: OnnxBuilder, op: str, x: Tensor) -> None:
    truth = b.partner(result("bool"), b.dice.narrower(x.shape))
    b.add(op, [truth, *b.dice.sample([x, second_operand(b, x)], 2)])


def cast(b: OnnxBuilder, op: str, x: Tensor) -> None:
    to = b.dice.choice(("float32 float32 float16 bool " + WIDE + NARROW).split())
    if x.is_real and "int" in to:  # ONNX leaves the rest undefined
        require(((np.iinfo(to).min <= x.reals()) & (x.reals() <= np.iinfo(to).max)).all())
    if op == "Cast":
        b.add(op, [x], to=type_code(to))
    else:
        b.add(op, [x, b.source(to, [2])])


RECIPES = [
    Recipe("Abs Neg", function, NUMBER + "int8"),
    Recipe("Sign", function, NUMBER + NARROW, first_opset=9),
    Recipe("Floor Ceil Exp Log Sqrt Reciprocal Sigmoid Tanh", function, REAL, weight=0.7),
    Recipe("LeakyRelu Elu HardSigmoid", function, REAL, weight=0.7),
    Recipe("com.microsoft.Gelu", function, SINGLE, weight=0.5),
    Recipe("Erf", function, REAL, first_opset=9),
    Recipe("Round", function, REAL, first_opset=11),
    Recipe("HardSwish", function, SINGLE, first_opset=14),
    Recipe("Gelu", function, SINGLE, weight=2, first_opset=20),
    Recipe("Not", function, "bool"),
    Recipe("Relu Clip", clamp, REAL, weight=2),
    Recipe("Clip", clamp, "int8 int32", first_opset=14),
    Recipe("Add Sub Mul", combine, NUMBER, weight=2.5),
    Recipe("Add Sub Mul", combine, NARROW, first_opset=14),
    Recipe("Sum Max Min", combine, REAL, first_opset=8),
    Recipe("Max Min", combine, WIDE + "int8 uint8", weight=0.5, first_opset=12),
    Recipe("Equal Less Greater", combine, NUMBER, weight=0.5, first_opset=11),
    Recipe("LessOrEqual GreaterOrEqual", combine, NUMBER, weight=0.5, first_opset=12),
    Recipe("And Or", combine, "bool"),
    Recipe("Div", divide, NUMBER, weight=1.5),
    Recipe("Mod", divide, WIDE + NARROW, first_opset=10),
    Recipe("Pow", power, REAL),
    Recipe("PRelu", prelu, REAL),
    Recipe("Where", where, NUMBER + "uint8", first_opset=9),
    Recipe("Cast", cast, NUMBER + NARROW + "bool", weight=1.5),
    Recipe("CastLike", cast, NUMBER + "bool", weight=0.5, first_opset=15),
]
