"""TFLite's convolutions, matrix products and LSTM."""

from typing import Any

import numpy as np

from .. import bounds
from ..builder import Recipe, require
from ..graph import Quantization, Shape, Tensor, result
from .builder import FLOAT, Q16, REAL, TfliteBuilder, fixed, integers

SAME, VALID = 0, 1


def weights(b: TfliteBuilder, x: Tensor, shape: Shape, axis: int | None) -> Tensor:
    """With a scale for each position on `axis`, now and then."""
    kind = "qint8" if x.kind == "qint16" else x.kind
    w = b.source(kind, shape, "input" if b.dice.chance(0.15) else "constant")
    if kind == "qint8":
        w.value = np.maximum(w.value, -127)
        w.quantization = fixed(w.scale / 4)
        if axis is not None and b.dice.chance(0.6):
            scales = np.array([w.scale * b.dice.factor(0.3, 1) for _ in range(shape[axis])])
            w.quantization = Quantization(scales.astype("f"), np.zeros(shape[axis], int), axis)
    return w


def bias(b: TfliteBuilder, x: Tensor, w: Tensor, channels: int) -> Tensor:
    if (q := w.quantization) is None:
        return b.source(x.kind, [channels], "constant")
    dtype, most = ("int64", 10**6) if x.kind == "qint16" else ("int32", 5000)
    steps = Quantization(q.scale * np.float32(x.scale), q.zero * 0, None if q.axis is None else 0)
    return Tensor(b.dice.integers(-most, most, [channels], dtype), "constant", steps)


def add_product(
    b: TfliteBuilder, op: str, inputs: list[Any], x: Tensor, w: Tensor, terms: int, **options: Any
) -> None:
    y = b.rescaled(x, max(x.peak(), 30 * x.scale) * w.peak() * terms**0.5)
    b.add(op, inputs, y, bounds.summation(terms), **options)


def convolve(b: TfliteBuilder, op: str, x: Tensor) -> None:
    dice = b.dice
    if dice.chance(0.3):  # which can fuse
        edges = [[dice.randint(0, 2), dice.randint(0, 2)] for _ in range(2)]
        x = b.move("PAD", x, integers([[0, 0], *edges, [0, dice.pick(0, 0, 0, 1)]]))
    depth = x.shape[3]
    window = [dice.pick(1, 2, 3, 3, 5) for _ in range(2)]
    dilation = [dice.pick(1, 1, 1, 2, 3) for _ in range(2)]
    fits = all((k - 1) * d < n for k, d, n in zip(window, dilation, x.shape[1:3], strict=True))
    options = {
        "padding": dice.pick(SAME, VALID) if fits else SAME,
        "strideH": dice.pick(1, 1, 2, 3),
        "strideW": dice.pick(1, 1, 2, 3),
        "dilationHFactor": dilation[0],
        "dilationWFactor": dilation[1],
    }
    if op == "CONV_2D":
        groups = dice.pick(1, 1, dice.divisor(depth))
        channels = groups * (dice.size() if groups == 1 else dice.randint(1, 3))
        w = weights(b, x, [channels, *window, depth // groups], 0)
    else:
        options["depthMultiplier"] = dice.pick(1, 1, 2, 3)
        channels = depth * options["depthMultiplier"]
        w = weights(b, x, [1, *window, channels], 3)
    require(w.value.size < 100000)
    inputs = [x, w, bias(b, x, w, channels)]
    add_product(b, op, inputs, x, w, w.value.size // channels, **options, **b.activation())
    if dice.chance(0.2):  # which can fuse too
        b.move(dice.pick("RELU", "RELU6"), b.live[-1])


def transpose_conv(b: TfliteBuilder, op: str, x: Tensor) -> None:
    dice = b.dice
    window, steps = ([dice.randint(1, most) for _ in range(2)] for most in (4, 3))
    padding, channels = dice.pick(SAME, VALID), dice.size()
    sizes = [
        (n - 1) * step + (k if padding == VALID else 1) + dice.randrange(step)
        for n, k, step in zip(x.shape[1:3], window, steps, strict=True)
    ]
    w = weights(b, x, [channels, *window, x.shape[3]], 0)
    require(x.value.size * channels < 300000)
    inputs = [integers([x.shape[0], *sizes, channels]), w, x]
    inputs += [bias(b, x, w, channels)] * dice.randint(0, 1)
    options = {"padding": padding, "strideH": steps[0], "strideW": steps[1]}
    add_product(b, op, inputs, x, w, w.value.size // channels, **options, **b.activation())


def fully_connected(b: TfliteBuilder, op: str, x: Tensor) -> None:
    keep = b.dice.chance(0.5)
    depth = x.shape[-1] if keep else b.dice.pick(x.shape[-1], b.dice.divisor(x.value.size))
    channels = b.dice.size()
    require(depth * channels < 100000)
    w = weights(b, x, [channels, depth], 0)
    inputs = [x, w, bias(b, x, w, channels) if b.dice.chance(0.7) else None]
    add_product(b, op, inputs, x, w, depth, keepNumDims=keep, **b.activation())


def batch_matmul(b: TfliteBuilder, op: str, x: Tensor) -> None:
    adjoint = [b.dice.chance(0.3), b.dice.chance(0.3)]
    side = b.dice.pick(0, 0, 1)
    terms = x.shape[-2 if adjoint[side] != side else -1]
    matrix = [terms, b.dice.pick(terms, b.dice.size())][:: -1 if adjoint[1 - side] != side else 1]
    require(terms < 300)
    other = b.partner(x, b.dice.compatible(x.shape[:-2]) + matrix)
    inputs = [other, x] if side else [x, other]
    # If the second has a batch of 1, the kernel joins the first's batch to its rows even when those
    # are transposed. Then only the first matrix of the result is the real product.
    require(not adjoint[0] or inputs[1].shape[-3:-2] != [1])
    add_product(b, op, inputs, x, other, terms, adjX=adjoint[0], adjY=adjoint[1])


def lstm(b: TfliteBuilder, op: str, x: Tensor) -> None:
    dice = b.dice
    time_major, coupled = dice.chance(0.5), dice.chance(0.3)
    steps, batch = x.shape[:2] if time_major else x.shape[1::-1]
    require(steps <= 9)
    cells = dice.size()

    def gates(depth: int) -> list[Tensor | None]:
        matrices = [weights(b, x, [cells, depth], None) for _ in range(4)]
        for w in matrices:
            w.role, w.quantization = "constant", fixed(dice.factor(0.002, 0.01) / depth**0.5)
        return [None if coupled else matrices[0], *matrices[1:]]

    from_input = gates(x.shape[2])
    y = result("int8", fixed(dice.factor(0.004, 0.01), dice.randint(-20, 20)))
    output_state = Tensor(np.zeros((batch, cells), "int8"), "state", y.quantization)
    cell_state = Tensor(
        np.zeros((batch, cells), "int16"), "state", fixed(2 ** dice.randint(-14, -10))
    )
    biases = [w and bias(b, x, w, cells) for w in from_input]
    inputs = [x, *from_input, *gates(cells), *[None] * 3, *biases, None, None]
    b.add(
        op,
        [*inputs, output_state, cell_state, *[None] * 4],
        y,
        fusedActivationFunction=4,  # tanh
        cellClip=dice.pick(0.0, 0.5, 10.0),
        timeMajor=time_major,
        intermediates=[result("int16", fixed(2**-12)) for _ in range(4)]
        + [result("int8", y.quantization)],
    )


RECIPES = [
    Recipe("CONV_2D DEPTHWISE_CONV_2D", convolve, REAL, [4], 8),
    Recipe("TRANSPOSE_CONV", transpose_conv, REAL, [4], 4),
    Recipe("FULLY_CONNECTED", fully_connected, REAL, range(1, 6), 3),
    Recipe("BATCH_MATMUL", batch_matmul, "qint8 " + Q16 + FLOAT, range(2, 6), 4),
    Recipe("UNIDIRECTIONAL_SEQUENCE_LSTM", lstm, "qint8", [3], 3),
]
