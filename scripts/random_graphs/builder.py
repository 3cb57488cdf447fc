"""Grows a graph step by step. The oracle runs each new step, so the next knows its inputs' shapes
and values, and can keep to where its operator is defined."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .bounds import Bound
from .dice import Dice
from .graph import Array, Graph, Node, Quantization, Role, Shape, Tensor

LARGEST_VALUE = 30000  # so that a product of two fits int32, and a value fits float16
MOST_ELEMENTS = 40000


class UnsuitableError(Exception):
    """The step does not suit its input, so another is drawn."""


class OracleError(Exception):
    """The oracle refuses a step."""


def require(condition: object) -> None:
    if not condition:
        raise UnsuitableError


@dataclass
class Step(Graph):
    """One operator, with any nodes that quantize it. Without a bound its results are exact. With
    one, `core` is the float operator that it stands for."""

    core: Node
    bound: Bound | None = None


@dataclass
class Recipe:
    """How to apply each of some operators to a tensor of one of these kinds and ranks."""

    ops: str
    add: Callable[[Any, str, Tensor], object]
    kinds: str
    ranks: Sequence[int] = range(6)
    weight: float = 1
    first_opset: int = 0

    def suits(self, tensor: Tensor) -> bool:
        return tensor.kind in self.kinds.split() and tensor.rank in self.ranks


class Builder(ABC):
    file_name: str

    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.steps: list[Step] = []
        self.live: list[Tensor] = []
        self.pinned: list[Tensor] = []  # must be outputs of the model
        self.refused: list[str] = []

    @abstractmethod
    def ask_oracle(self, graph: Graph) -> list[Array]: ...

    @abstractmethod
    def save(self, graph: Graph, path: Path) -> None: ...

    @abstractmethod
    def quantization(self, dtype: str, peak: float) -> Quantization:
        """One whose codes about span the numbers up to `peak`."""

    def source(self, kind: str, shape: Shape, role: Role | None = None) -> Tensor:
        dtype = kind.removeprefix("q")
        quantization = self.quantization(dtype, self.dice.factor(0.5, 8)) if kind != dtype else None
        role = role or self.dice.pick("constant", "input")
        return Tensor(self.dice.data(dtype, shape), role, quantization)

    def partner(
        self, x: Tensor, shape: Shape, fits: Callable[[Tensor], bool] | None = None
    ) -> Tensor:
        """A tensor of x's kind: one of the graph's that fits, or a new one of this shape."""
        fits = fits or (lambda other: other.shape == list(shape))
        known = [other for other in [*self.live, x] if other.kind == x.kind and fits(other)]
        if known and self.dice.chance(0.6 if len(known) > 2 else 0.25):
            return self.dice.choice(known)
        return self.source(x.kind, shape)

    def broadcast_partner(self, x: Tensor) -> Tensor:
        def fits(other: Tensor) -> bool:
            pairs = zip(reversed(x.shape), reversed(other.shape), strict=False)
            return all(a == b or b == 1 for a, b in pairs) and other.rank <= x.rank

        return self.partner(x, self.dice.compatible(x.shape), fits)

    def evaluate(self, graph: Graph) -> None:
        for tensor, value in zip(graph.outputs, self.ask_oracle(graph), strict=True):
            tensor.value = value
            require(tensor.rank <= 5 and value.size <= MOST_ELEMENTS)
            require(value.itemsize == 1 or tensor.dtype == "int16" or tensor.peak() < LARGEST_VALUE)

    def commit(self, step: Step) -> Tensor:
        self.evaluate(step)
        require(all(tensor.value.size for tensor in step.outputs) or self.keeps_empty_tensor())
        self.steps.append(step)
        self.live += [x for x in step.inputs() if x not in self.live and x is step.core.inputs[0]]
        self.live += self.dice.sample(step.outputs, len(step.outputs))
        return step.outputs[0]

    def keeps_empty_tensor(self) -> bool:
        return False

    def grow(self, recipes: Sequence[Recipe]) -> None:
        dice = self.dice
        choices = [(recipe, op) for recipe in recipes for op in recipe.ops.split()]
        length = dice.pick(1, 2, 3, 3, 4, 4, 5, 6, 6)
        while len(self.steps) < length:
            [(recipe, op)] = dice.choices(choices, [recipe.weight for recipe, _ in choices])
            if not self.live or dice.chance(0.02):
                shape = dice.shape(dice.choice(recipe.ranks))
                role: Role = "constant" if dice.chance(0.07) else "input"
                x = self.source(dice.choice(recipe.kinds.split()), shape, role)
            else:
                x = self.live[-1] if dice.chance(0.8) else dice.choice(self.live)
            try:
                require(recipe.suits(x))
                with np.errstate(all="ignore"):
                    recipe.add(self, op, x)
            except UnsuitableError:
                pass
            except OracleError as error:
                self.refused.append(f"{op} of {x.kind}: {error}")

    def graph(self, every_result: bool) -> Graph:
        """Its outputs are the results that nothing reads, and some or all of the others."""
        nodes = [node for step in self.steps for node in step.nodes]
        read = [tensor for node in nodes for tensor in node.inputs]
        outputs = [
            tensor
            for step in self.steps
            for tensor in step.outputs
            if every_result or tensor not in read or tensor in self.pinned or self.dice.chance(0.12)
        ]
        if not every_result and self.dice.chance(0.1):  # an input may be an output too
            outputs += Graph(nodes, []).inputs()[:1]
        return Graph(nodes, self.dice.sample(outputs, len(outputs)))
