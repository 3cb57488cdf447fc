"""A graph of either format, in which every tensor carries its value."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = Sequence[int]
Role = Literal["input", "constant", "state", "result"]

_numbers = count()


@dataclass
class Quantization:
    """One scale and zero point, or with `axis` a list of each."""

    scale: Array
    zero: Array
    axis: int | None = None

    def spread(self, values: Array, rank: int) -> Array:
        """The scales or the zero points, so that they broadcast over their tensor."""
        after = 0 if self.axis is None else rank - 1 - self.axis
        return values.astype(np.float64).reshape(values.shape + (1,) * after)


@dataclass(eq=False)
class Tensor:
    value: Array
    role: Role = "result"
    quantization: Quantization | None = None
    name: str = field(default_factory=lambda: f"t{next(_numbers)}")

    @property
    def shape(self) -> list[int]:
        return list(self.value.shape)

    @property
    def rank(self) -> int:
        return self.value.ndim

    @property
    def dtype(self) -> str:
        return self.value.dtype.name

    @property
    def kind(self) -> str:
        """Its type, with a q in front if it is quantized."""
        return ("q" if self.quantization else "") + self.dtype

    @property
    def is_real(self) -> bool:
        return self.quantization is not None or self.dtype.startswith("float")

    @property
    def scale(self) -> float:
        """The largest, or 1 if it has none."""
        return float(self.quantization.scale.max()) if self.quantization else 1

    def reals(self) -> Array:
        if (q := self.quantization) is None:
            return self.value.astype(np.float64)
        return np.asarray((self.value - q.spread(q.zero, self.rank)) * q.spread(q.scale, self.rank))

    def peak(self) -> float:
        return float(np.abs(self.reals()).max(initial=0))


Operands = Sequence[Tensor | None]


def result(dtype: str = "float32", quantization: Quantization | None = None) -> Tensor:
    """A tensor whose shape and value the oracle has yet to give."""
    return Tensor(np.zeros((), dtype), "result", quantization)


@dataclass
class Node:
    op: str
    inputs: Operands
    outputs: Sequence[Tensor]
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass
class Graph:
    nodes: Sequence[Node]
    outputs: Sequence[Tensor]

    def results(self) -> list[Tensor]:
        return [tensor for node in self.nodes for tensor in node.outputs]

    def sources(self) -> list[Tensor]:
        """What its nodes read and none of them writes."""
        read = dict.fromkeys(tensor for node in self.nodes for tensor in node.inputs)
        results = self.results()
        return [tensor for tensor in read if tensor and tensor not in results]

    def inputs(self) -> list[Tensor]:
        return [tensor for tensor in self.sources() if tensor.role in ("input", "result")]
