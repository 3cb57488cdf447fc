"""What the recipes for TFLite operators share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..bounds import Bound
from ..builder import Builder, Step
from ..graph import Array, Graph, Node, Operands, Quantization, Tensor, result
from .model import interpret, serialize

Q8 = "qint8 qint8 quint8 "
Q16 = "qint16 "
FLOAT = "float32 "
WIDE = "int32 int64 "
REAL = Q8 + Q16 + FLOAT
NUMBER = REAL + WIDE


def fixed(scale: float, zero: int = 0) -> Quantization:
    return Quantization(np.array(scale, np.float32), np.array(zero))


def integers(values: Any, dtype: str = "int32") -> Tensor:
    return Tensor(np.array(values, dtype), "constant")


class TfliteBuilder(Builder):
    file_name = "model.tflite"

    def ask_oracle(self, graph: Graph) -> list[Array]:
        return interpret(graph)

    def save(self, graph: Graph, path: Path) -> None:
        path.write_bytes(serialize(graph))

    def quantization(self, dtype: str, peak: float) -> Quantization:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        anywhere = self.dice.randint(low, high)
        zero = self.dice.pick(low, (low + high + 1) // 2, anywhere, anywhere)
        step = 2 * max(peak, 1e-3) / (high - low)
        return fixed(self.dice.factor(step / 2, step * 2), 0 if dtype == "int16" else zero)

    def rescaled(self, x: Tensor, peak: float | None = None) -> Tensor:
        """A result of x's kind, for numbers up to `peak`."""
        if x.quantization is None or (peak is None and self.dice.chance(0.3)):
            return result(x.dtype, x.quantization)
        return result(x.dtype, self.quantization(x.dtype, x.peak() if peak is None else peak))

    def sibling(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        """Another tensor with x's quantization."""
        other = self.partner(
            x, shape, lambda y: y.shape == shape and y.quantization is x.quantization
        )
        other.quantization = x.quantization
        return other

    def activation(self) -> dict[str, Any]:
        return {"fusedActivationFunction": self.dice.pick(0, 0, 0, 1, 2, 3)}

    def add(
        self,
        op: str,
        inputs: Operands,
        outputs: Tensor | list[Tensor],
        bound: Bound | None = None,
        **options: Any,
    ) -> Tensor:
        """The bound is for floats alone. An activation widens no difference, so it is left out."""
        outputs = outputs if isinstance(outputs, list) else [outputs]
        linear = {name: value for name, value in options.items() if "Activation" not in name}
        core = Node(op, inputs, outputs, linear | dict.fromkeys(options.keys() - linear.keys(), 0))
        floats = outputs[0].kind == "float32"
        node = Node(op, inputs, outputs, options)
        return self.commit(Step([node], outputs, core, bound if floats else None))

    def move(self, op: str, x: Tensor, *operands: Tensor, **options: Any) -> Tensor:
        """An operator whose result has x's type and quantization."""
        return self.add(op, [x, *operands], result(x.dtype, x.quantization), **options)
