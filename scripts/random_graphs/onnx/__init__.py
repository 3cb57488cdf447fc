"""Random ONNX graphs."""

from ..dice import Dice
from . import elementwise, images, movement, products, quantization, statistics
from .builder import OnnxBuilder

RECIPES = [
    recipe
    for family in (elementwise, images, movement, products, quantization, statistics)
    for recipe in family.RECIPES
]


def random_graph(dice: Dice) -> OnnxBuilder:
    builder = OnnxBuilder(dice)
    builder.grow([recipe for recipe in RECIPES if recipe.first_opset <= builder.opset])
    return builder
