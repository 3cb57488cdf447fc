"""Random TFLite graphs."""

from ..dice import Dice
from . import elementwise, movement, products, reductions
from .builder import TfliteBuilder

RECIPES = elementwise.RECIPES + movement.RECIPES + products.RECIPES + reductions.RECIPES


def random_graph(dice: Dice) -> TfliteBuilder:
    builder = TfliteBuilder(dice)
    builder.grow(RECIPES)
    return builder
