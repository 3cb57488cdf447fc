"""What the recipes for ONNX operators share: above all, the nodes that quantize them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..bounds import CHOICE, Bound
from ..builder import Builder, Step
from ..dice import Dice
from ..graph import Array, Graph, Node, Operands, Quantization, Role, Shape, Tensor, result
from .model import MICROSOFT, infer, save

Q8 = "qint8 quint8 "
SINGLE = Q8 + Q8 + "qint16 float32 float32 "
REAL = SINGLE + "float16 "
WIDE = "int32 int64 "
NUMBER = REAL + WIDE
NARROW = "int8 uint8 int16 "


def float32_is_exact(core: Node, bound: Bound) -> bool:
    """Then even ties must agree. It is so for a choice among, or the sum or product of two, 8-bit
    codes whose scales are powers of two within 2^14 of each other."""
    operands = [x for x in core.inputs if x and x.is_real]
    if not all(x.kind in Q8.split() for x in operands):
        return False
    scales = [x.quantization.scale.ravel() for x in [*operands, *core.outputs] if x.quantization]
    fractions, exponents = np.frexp(np.concatenate([[1 / 16], *scales]))
    simple = bound is CHOICE or core.op in ("Add", "Sub", "Mul")
    return bool(simple and (fractions == 0.5).all() and np.ptp(exponents) <= 14)


class OnnxBuilder(Builder):
    file_name = "model.onnx"

    def __init__(self, dice: Dice) -> None:
        super().__init__(dice)
        self.opset: int = dice.pick(dice.randint(7, 13), dice.randint(13, 24), dice.randint(18, 24))

    def ask_oracle(self, graph: Graph) -> list[Array]:
        return infer(graph, self.opset)

    def save(self, graph: Graph, path: Path) -> None:
        save(graph, self.opset, path, self.dice)

    def keeps_empty_tensor(self) -> bool:
        return self.dice.chance(0.5)

    def quantization(self, dtype: str, peak: float) -> Quantization:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        anywhere = self.dice.randint(low, high)
        zero = self.dice.pick(low, (low + high + 1) // 2, anywhere, anywhere)
        step = 2 * max(peak, 1e-3) / (high - low)
        if self.dice.chance(0.05):  # a range far from the data's
            step *= self.dice.factor(1e-7, 1e3)
        return Quantization(
            np.array(self.dice.factor(step / 2, step * 2), "f"), np.array(zero, dtype)
        )

    def per_axis(self, q: Quantization, shape: Shape, axis: int) -> Quantization:
        scales = [q.scale * self.dice.factor(0.4, 1.5) for _ in range(shape[axis])]
        zeros = np.full(shape[axis], q.zero)
        if self.dice.chance(0.4):
            zeros = self.dice.data(q.zero.dtype.name, [shape[axis]])
        return Quantization(np.array(scales, "f"), zeros, axis)

    def now_and_then_per_axis(self, q: Quantization, shape: Shape) -> Quantization:
        if shape and all(shape) and self.dice.chance(0.1):
            return self.per_axis(q, shape, self.dice.randrange(len(shape)))
        return q

    def source(self, kind: str, shape: Shape, role: Role | None = None) -> Tensor:
        x = super().source(kind, shape, role)
        x.quantization = x.quantization and self.now_and_then_per_axis(x.quantization, shape)
        return x

    def companion(self, x: Tensor, shape: Shape) -> Tensor:
        """An operand that has x's type once both are dequantized."""
        if x.kind in SINGLE.split() and self.dice.chance(0.25):
            x = self.source(self.dice.choice(SINGLE.split()), [])
        return self.partner(x, shape)

    def given(self, values: Any, dtype: str = "int64") -> Tensor:
        """A small operand, which is most often a constant."""
        return Tensor(np.array(values, dtype), "input" if self.dice.chance(0.06) else "constant")

    def listed(self, since: int, **lists: Any) -> tuple[list[Tensor | None], dict[str, Any]]:
        """The inputs and attributes for lists that became inputs at an opset."""
        if self.opset < since:
            return [], {name: values for name, values in lists.items() if values is not None}
        return [None if values is None else self.given(values) for values in lists.values()], {}

    def axis(self, rank: int) -> int:
        return self.dice.axis(rank) if self.opset >= 11 else self.dice.randrange(rank)

    def axes(self, rank: int) -> list[int]:
        return [axis if self.opset >= 11 else axis % rank for axis in self.dice.axes(rank)]

    def encoding(self, codes: Tensor) -> list[Tensor]:
        """Its scale and its zero point."""
        assert codes.quantization
        q = codes.quantization
        return [self.given(q.scale, "float32"), self.given(q.zero, codes.dtype)]

    def conversion(self, op: str, x: Tensor, y: Tensor) -> Node:
        """A QuantizeLinear or a DequantizeLinear. Microsoft's serve where the opset's cannot."""
        codes = y if op == "QuantizeLinear" else x
        assert codes.quantization
        axis = codes.quantization.axis
        since = 21 if codes.dtype == "int16" else 10 if axis is None else 13
        operands = self.encoding(codes)
        implied = codes is x or codes.dtype == "uint8"
        if implied and not codes.quantization.zero.any() and self.dice.chance(0.5):
            operands.pop()
        attributes = {} if axis is None else {"axis": self.dice.pick(axis, axis - codes.rank)}
        if self.opset < since:
            op = f"{MICROSOFT}.{op}"
        elif axis == 1:
            attributes = self.dice.some(**attributes)
        return Node(op, [x, *operands], [y], attributes)

    def quantized_result(self, y: Tensor, like: Tensor | None) -> Tensor:
        if like and like.quantization and like.quantization.axis is None and self.dice.chance(0.4):
            return Tensor(np.zeros(y.shape, like.dtype), "result", like.quantization)
        dtype = self.dice.pick("int8", "uint8", "int16")
        dtype = like.dtype if like and like.quantization and self.dice.chance(0.7) else dtype
        quantization = self.now_and_then_per_axis(self.quantization(dtype, y.peak()), y.shape)
        return Tensor(np.zeros(y.shape, dtype), "result", quantization)

    def clamp(self, x: Tensor) -> Node:
        """A Relu, or a Clip whose limits are attributes or inputs."""
        if self.dice.chance(0.4):
            return Node("Relu", [x], [result()])
        low, high = self.dice.pick((0, 6), (-1, 1), (0.3, 2.7), (-5, -1))
        if self.opset < 11:
            return Node("Clip", [x], [result()], self.dice.some(min=float(low), max=float(high)))
        if self.dice.chance(0.1):
            low, high = high, low
        dtype = "float32" if x.quantization else x.dtype
        limits = [self.given(np.array(limit).astype(dtype), dtype) for limit in (low, high)]
        return Node(
            "Clip", [x, *(v if self.dice.chance(0.8) else None for v in limits)], [result()]
        )

    def add(
        self,
        op: str,
        inputs: Operands,
        bound: Bound = CHOICE,
        outputs: int = 1,
        before: Sequence[Node] = (),
        **attributes: Any,
    ) -> Tensor:
        """Dequantizes the operator's inputs, and most often quantizes its result if any was."""
        nodes = list(before)
        reals = {x: result() for x in inputs if x and x.quantization}
        nodes += [self.conversion("DequantizeLinear", x, y) for x, y in reals.items()]
        results = [result() for _ in range(outputs)]
        nodes.append(Node(op, [x and reals.get(x, x) for x in inputs], list(results), attributes))
        self.evaluate(Graph(nodes, results))

        quantizes = self.dice.chance(0.8 if reals else 0.15)
        for i, y in enumerate(results):
            if quantizes and y.dtype == "float32":
                # tilesim would take a lone activation and the rounding into the step before.
                self.pinned += [x for x in inputs[:1] if x and not reals and op in ("Relu", "Clip")]
                results[i] = self.quantized_result(y, inputs[0])
                if self.dice.chance(0.2):
                    nodes.append(self.clamp(y))
                    y = nodes[-1].outputs[0]
                nodes.append(self.conversion("QuantizeLinear", y, results[i]))
        core = Node(op, inputs, results, attributes)
        unrounded = bound is CHOICE and not any(y.quantization for y in results)
        exact = unrounded or float32_is_exact(core, bound)
        return self.commit(Step(nodes, results, core, None if exact else bound))

    def move(self, op: str, x: Tensor, *operands: Tensor | None, **attributes: Any) -> Tensor:
        """As `add`, or now and then on the codes themselves, as in QOperator models."""
        q = x.quantization
        if q is None or q.axis is not None or self.dice.chance(0.75):
            return self.add(op, [x, *operands], **attributes)
        node = Node(op, [x, *operands], [result(x.dtype, q)], attributes)
        return self.commit(Step([node], node.outputs, node))
