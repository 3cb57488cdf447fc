"""ONNX's windows, pools and resizing."""

import math
from fractions import Fraction
from typing import Any

from .. import bounds
from ..builder import Recipe, require
from ..graph import Tensor
from .builder import REAL, SINGLE, OnnxBuilder


def window(b: OnnxBuilder, x: Tensor, dilates: bool, pools: bool) -> dict[str, Any]:
    """The attributes of a window that fits x."""
    dice = b.dice
    require(x.value.size)
    sizes = x.shape[2:]
    kernel = [dice.pick(1, 2, 3, 3, 5) for _ in sizes]
    attributes = dice.some(strides=[dice.pick(1, 1, 2, 3) for _ in sizes])
    if dice.chance(0.25):  # onnxruntime ignores or refuses dilations here
        attributes["auto_pad"] = dice.pick("SAME_UPPER", "SAME_LOWER", "VALID")
    else:
        attributes |= dice.some(pads=[dice.randrange(k if pools else 4) for k in kernel * 2])
        if dilates and dice.chance(0.3):
            attributes["dilations"] = [dice.randint(1, min(n, 3)) for n in sizes]
    for axis, (size, k) in enumerate(zip(sizes, kernel, strict=True)):
        if "SAME" in attributes.get("auto_pad", ""):
            # With a longer step the formula gives a negative padding, which onnxruntime applies.
            require(attributes.get("strides", kernel)[axis] <= k)
        else:
            reach = (k - 1) * attributes.get("dilations", [1, 1])[axis]
            require(reach < size + sum(attributes.get("pads", [])[axis :: len(sizes)]))
    return attributes | {"kernel_shape": kernel}


def pool(b: OnnxBuilder, op: str, x: Tensor) -> None:
    attributes = window(b, x, b.opset >= (10 if op == "MaxPool" else 19), pools=True)
    if b.opset >= 10 and "auto_pad" not in attributes:
        attributes |= b.dice.some(ceil_mode=b.dice.randint(0, 1))
    if op == "AveragePool":
        attributes |= b.dice.some(count_include_pad=b.dice.randint(0, 1))
        b.add(op, [x], bounds.summation(math.prod(attributes["kernel_shape"])), **attributes)
    elif b.opset >= 8 and b.dice.chance(0.25):
        b.add(op, [x], outputs=2, **attributes, **b.dice.some(storage_order=b.dice.randint(0, 1)))
    elif b.opset >= 12 and x.dtype != "int16":
        b.move(op, x, **attributes)
    else:
        b.add(op, [x], **attributes)


def is_decided(old: int, new: int, grid: str) -> bool:
    """Whether float32 finds the nearest pixels: its ratio is exact, or no position is a tie."""
    if grid == "align_corners" or Fraction(new, old).denominator.bit_count() == 1:
        return True
    shift = Fraction(grid != "asymmetric", 2)
    positions = ((i + shift) * old / new - shift for i in range(new))
    return all(position == shift == 0 or position.denominator > 2 for position in positions)


def resize(b: OnnxBuilder, op: str, x: Tensor) -> None:
    dice = b.dice
    require(x.value.size)
    attributes = dice.some(mode=dice.pick("nearest", "linear", "linear"))
    linear = attributes.get("mode") == "linear"
    if b.opset >= 11:
        attributes |= dice.some(
            coordinate_transformation_mode=dice.pick(
                "half_pixel", "asymmetric", "pytorch_half_pixel", "align_corners"
            ),
            nearest_mode=dice.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
        )
    grid = attributes.get("coordinate_transformation_mode", "half_pixel")
    old = x.shape[2:]
    some_axes = b.opset >= 18 and dice.chance(0.3)
    if some_axes:
        attributes["axes"] = [2, 3]
    first = 2 * some_axes
    inputs: list[Tensor | None] = [x]
    if b.opset >= 11:
        inputs.append(b.given([], "float32") if b.opset < 13 else None)
    if b.opset >= 11 and dice.chance(0.5):
        new = [dice.pick(2 * size, dice.randint(1, min(3 * size, 24))) for size in old]
        require(linear or all(is_decided(n, m, grid) for n, m in zip(old, new, strict=True)))
        inputs += [inputs[1], b.given((x.shape[:2] + new)[first:])]
    else:
        # Opset 10 does not say which pixel is nearest in a reduction.
        factors = [dice.pick(1, 2, 2, 3, 1.5, 2.25, 0.5 if b.opset >= 11 else 4) for _ in old]
        for size, factor in zip(old, factors, strict=True):
            # onnxruntime copies an axis that keeps its size, and aligns corners by the rounded
            # size. The specification goes by the factor in both.
            require(factor == 1 or int(size * factor) not in (0, size))
            require(grid in ("half_pixel", "asymmetric") or size * factor % 1 == 0)
        inputs.append(b.given([1, 1, *factors][first:], "float32"))
    b.add(op, inputs, bounds.interpolation(max(old)) if linear else bounds.CHOICE, **attributes)


RECIPES = [
    Recipe("AveragePool MaxPool", pool, REAL, [3, 4, 4], 4),
    Recipe("Resize", resize, SINGLE, [4], 7, 10),
]
