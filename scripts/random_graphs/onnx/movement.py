"""ONNX's operators that choose, repeat or rearrange elements, and those that work on shapes."""

import numpy as np

from ..builder import Recipe, require
from ..graph import Graph, Node, Tensor, result
from .builder import NARROW, NUMBER, REAL, SINGLE, OnnxBuilder


def unchanged(b: OnnxBuilder, op: str, x: Tensor) -> None:
    if op == "Dropout" and b.opset >= 12:
        ratio = b.given(0.3, "float32") if b.dice.chance(0.5) else None
        b.add(op, [x, ratio], outputs=b.dice.randint(1, 2))
    else:
        b.add(op, [x])


def reshape(b: OnnxBuilder, op: str, x: Tensor) -> None:
    if x.value.size == 0:
        require(b.opset >= 14)
        b.move(op, x, b.given(b.dice.sample(x.shape, x.rank)), allowzero=1)
        return
    shape = b.dice.refactored(x.shape)
    if shape[:1] == x.shape[:1] and b.dice.chance(0.5):
        shape[0] = 0
    if b.dice.chance(0.4):
        shape[b.dice.axis(len(shape))] = -1
    b.move(op, x, b.given([] if x.value.size == 1 and b.dice.chance(0.5) else shape))


def reshape_by_shape(b: OnnxBuilder, _: str, x: Tensor) -> None:
    """x.reshape(x.shape[axis], -1), as exporters write it."""
    require(x.value.size)
    shape, size, listed, target = (result() for _ in range(4))
    inputs, attributes = b.listed(13, axes=[0])
    chain = [
        Node("Shape", [x], [shape]),
        Node("Gather", [shape, b.given(b.axis(x.rank))], [size]),
        Node("Unsqueeze", [size, *inputs], [listed], attributes),
        Node("Concat", b.dice.sample([listed, b.given([-1])], 2), [target], {"axis": 0}),
    ]
    b.evaluate(Graph(chain, [target]))
    b.add("Reshape", [x, target], before=chain)


def measure(b: OnnxBuilder, op: str, x: Tensor) -> None:
    ends = b.dice.some(start=b.dice.randint(-6, 2), end=b.dice.pick(-1, 2, 9))
    b.add(op, [x], **(ends if op == "Shape" and b.opset >= 15 else {}))


def generate(b: OnnxBuilder, op: str, x: Tensor) -> None:
    """Makes a tensor that suits x, and adds the two."""
    dtype = "float32" if x.quantization else x.dtype
    if op == "Range":
        start, step = b.dice.randint(-5, 5), b.dice.pick(1, 2, -3)
        limit = start + step * x.shape[-1] - b.dice.pick(0, np.sign(step) * (abs(step) - 1))
        y = b.add(op, [Tensor(np.array(v, dtype), "constant") for v in (start, limit, step)])
    else:
        value = None if dtype == "float32" and b.dice.chance(0.3) else b.dice.data(dtype, [1])
        y = b.add(op, [b.given(b.dice.narrower(x.shape))], value=value)
    b.add("Max" if x.is_real else "Add", [x, y])


def flatten(b: OnnxBuilder, op: str, x: Tensor) -> None:
    b.move(op, x, **b.dice.some(axis=b.dice.pick(x.rank, b.axis(x.rank))))


def squeeze(b: OnnxBuilder, op: str, x: Tensor) -> None:
    if op == "Squeeze":
        require(1 in x.shape)
        axes = [axis for axis in b.axes(x.rank) if x.shape[axis] == 1] or None
    else:
        rank = x.rank + b.dice.randint(1, 2)
        axes = b.axes(rank)[: rank - x.rank]
        require(len(axes) == rank - x.rank)
    inputs, attributes = b.listed(13, axes=axes)
    b.move(op, x, *inputs, **attributes)


def transpose(b: OnnxBuilder, op: str, x: Tensor) -> None:
    order = b.dice.sample(range(x.rank), x.rank)
    b.move(op, x, **({"perm": order} if b.dice.chance(0.9) else {}))


def take_slice(b: OnnxBuilder, op: str, x: Tensor) -> None:
    dice = b.dice
    axes = b.axes(x.rank)
    rows = []
    for size in (x.shape[axis] for axis in axes):
        low, high = sorted(dice.randint(0, size) for _ in range(2))
        low, high = dice.pick(low, low - size, 0, -1000), dice.pick(high, high + 1, 2**63 - 1)
        step = dice.pick(1, 1, 2, 3, -1, -2) if b.opset >= 10 else 1
        rows.append((low, high, step) if step > 0 else (high, low, step))
    starts, ends, steps = (list(column) for column in zip(*rows, strict=True))
    inputs, attributes = b.listed(
        10,
        starts=starts,
        ends=ends,
        axes=None if axes == list(range(x.rank)) else axes,
        steps=None if set(steps) == {1} else steps,
    )
    b.move(op, x, *inputs, **attributes)


def split(b: OnnxBuilder, op: str, x: Tensor) -> None:
    axis = b.axis(x.rank)
    sizes = b.dice.parts(x.shape[axis])
    even = (b.opset >= 18 or x.shape[axis] % len(sizes) == 0) and b.dice.chance(0.5)
    inputs, attributes = b.listed(13, split=None if even else sizes)
    if even and b.opset >= 18:
        attributes["num_outputs"] = len(sizes)
    b.add(op, [x, *inputs], outputs=len(sizes), axis=axis, **attributes)


def concatenate(b: OnnxBuilder, op: str, x: Tensor) -> None:
    axis = b.axis(x.rank)
    inputs = [x]
    for _ in range(b.dice.randint(0, 3)):
        shape = x.shape
        shape[axis] = b.dice.pick(shape[axis], shape[axis], b.dice.size(), b.dice.randint(0, 3))
        inputs.insert(b.dice.randint(0, len(inputs)), b.companion(x, shape))
    b.add(op, inputs, axis=axis)


def pad(b: OnnxBuilder, op: str, x: Tensor) -> None:
    dice = b.dice
    require(x.value.size and (x.is_real or b.opset >= 11))
    mode = dice.choice(["constant"] * 3 + ["reflect", "edge"] + ["wrap"] * (b.opset >= 19))
    axes = b.axes(x.rank) if b.opset >= 18 and dice.chance(0.4) else None
    sizes = [x.shape[axis] for axis in axes or range(x.rank)] * 2
    pads = [dice.pick(0, 0, 1, 2, 3) for _ in sizes]
    if mode == "constant":
        pads = [-1 if n > 2 and dice.chance(0.1) else p for p, n in zip(pads, sizes, strict=True)]
    elif mode != "edge":  # onnxruntime takes one image at most
        pads = [min(p, n - 1) for p, n in zip(pads, sizes, strict=True)]
    inputs, attributes = b.listed(11, pads=pads)
    if b.opset >= 11:
        inputs += [
            b.companion(x, []) if dice.chance(0.5) else None,
            b.given(axes) if axes else None,
        ]
    else:
        attributes |= dice.some(value=dice.pick(0.0, 1.5))
    b.add(op, [x, *inputs], **attributes, mode=None if mode == "constant" else mode)


def repeat(b: OnnxBuilder, op: str, x: Tensor) -> None:
    if op == "Tile":
        b.move(op, x, b.given([b.dice.pick(1, 1, 2, 3) for _ in x.shape]))
    else:
        b.move(op, x, b.given(b.dice.compatible(x.shape)))


def gather(b: OnnxBuilder, op: str, x: Tensor) -> None:
    attributes = b.dice.some(axis=b.dice.axis(x.rank))
    size = x.shape[attributes.get("axis", 0)]
    require(size)
    shape = [b.dice.randint(1, 5) for _ in range(b.dice.randint(0, 2))]
    indices = b.source(b.dice.pick("int32", "int64"), shape)
    indices.value = b.dice.integers(-size * (b.opset >= 11), size - 1, shape, indices.dtype)
    b.move(op, x, indices, **attributes)


def blocks(b: OnnxBuilder, op: str, x: Tensor) -> None:
    _, channels, rows, columns = x.shape
    spreads = op == "DepthToSpace"
    sides = [n for n in (2, 3, 4) if (channels % n**2 if spreads else rows % n + columns % n) == 0]
    mode = b.dice.some(mode=b.dice.pick("DCR", "CRD")) if spreads and b.opset >= 11 else {}
    b.add(op, [x], blocksize=b.dice.choice(sides or [1]), **mode)


ANY = NUMBER + NARROW + "bool"
SOME_AXES = range(1, 6)
RECIPES = [
    Recipe("Identity", unchanged, ANY, weight=0.5),
    Recipe("Dropout", unchanged, REAL, weight=0.5),
    Recipe("Reshape", reshape, ANY, weight=4),
    Recipe("Reshape", reshape_by_shape, ANY, SOME_AXES),
    Recipe("Shape Size", measure, ANY, weight=0.3),
    Recipe("Range ConstantOfShape", generate, SINGLE + "int32 int64", SOME_AXES, 0.5, 11),
    Recipe("Flatten", flatten, NUMBER, SOME_AXES, first_opset=9),
    Recipe("Squeeze Unsqueeze", squeeze, ANY, weight=1.5),
    Recipe("Transpose", transpose, ANY, SOME_AXES, 7),
    Recipe("Slice", take_slice, ANY, SOME_AXES, 5),
    Recipe("Split", split, ANY, SOME_AXES, 1.5),
    Recipe("Concat", concatenate, ANY, SOME_AXES, 3),
    Recipe("Pad", pad, NUMBER + "int8 uint8", SOME_AXES, 3),
    Recipe("Tile", repeat, ANY, SOME_AXES),
    Recipe("Expand", repeat, ANY, weight=2, first_opset=8),
    Recipe("Gather", gather, ANY, SOME_AXES, 2),
    Recipe("DepthToSpace SpaceToDepth", blocks, REAL, [4], 2),
]
