"""TFLite's operators that choose, repeat or rearrange elements."""

import numpy as np

from .. import bounds
from ..builder import Recipe, require
from ..graph import Tensor, result
from .builder import FLOAT, NUMBER, Q8, REAL, WIDE, TfliteBuilder, integers


def reshape(b: TfliteBuilder, op: str, x: Tensor) -> None:
    shape = b.dice.refactored(x.shape)
    if b.dice.chance(0.3):
        shape[b.dice.axis(len(shape))] = -1
    b.move(op, x, integers(shape))


def squeeze(b: TfliteBuilder, op: str, x: Tensor) -> None:
    require(1 in x.shape)
    b.move(op, x, squeezeDims=[axis for axis in b.dice.axes(x.rank) if x.shape[axis] == 1])


def expand_dims(b: TfliteBuilder, op: str, x: Tensor) -> None:
    b.move(op, x, integers(b.dice.axis(x.rank + 1)))


def transpose(b: TfliteBuilder, op: str, x: Tensor) -> None:
    b.move(op, x, integers(b.dice.sample(range(x.rank), x.rank)))


def reverse(b: TfliteBuilder, op: str, x: Tensor) -> None:
    first = b.dice.randrange(x.rank)
    b.move(op, x, integers(range(first, b.dice.randint(first + 1, x.rank))))


def plain_slice(b: TfliteBuilder, op: str, x: Tensor) -> None:
    begin = [b.dice.pick(0, b.dice.randrange(size)) for size in x.shape]
    sizes = [b.dice.pick(-1, b.dice.randint(1, n - i)) for n, i in zip(x.shape, begin, strict=True)]
    dtype = b.dice.pick("int32", "int64")
    b.move(op, x, integers(begin, dtype), integers(sizes, dtype))


def strided_slice(b: TfliteBuilder, op: str, x: Tensor) -> None:
    dice = b.dice
    rows = []
    masks = dict.fromkeys(["beginMask", "endMask", "shrinkAxisMask"], 0)
    for axis, size in enumerate(x.shape):
        low, high = sorted([dice.randrange(size), dice.randrange(size)])
        step = dice.pick(1, 1, 1, 2, 3, -1, -2)
        begin, end = (low, high + 1) if step > 0 else (high, low - 1 - size)
        rows.append([dice.pick(begin, begin - size), end, step])
        if step == 1 and dice.chance(0.15):
            masks["shrinkAxisMask"] |= 1 << axis
        else:
            masks["beginMask"] |= dice.chance(0.5) << axis
            masks["endMask"] |= dice.chance(0.5) << axis
    if x.rank < 5 and dice.chance(0.25):
        # A new axis in front, or an ellipsis for the first few. The kernel gives an axis even to
        # an ellipsis that stands for none, unlike NumPy and TensorFlow.
        covered = dice.pick(0, dice.randint(1, x.rank))
        rows[:covered] = [[0, 1, 1]]
        masks = {name: mask >> covered << 1 for name, mask in masks.items()}
        masks["ellipsisMask" if covered else "newAxisMask"] = 1
    b.move(op, x, *(integers(column) for column in zip(*rows, strict=True)), **masks)


def split(b: TfliteBuilder, op: str, x: Tensor) -> None:
    axis = b.dice.axis(x.rank)
    size = x.shape[axis]
    if op == "SPLIT_V":
        sizes = b.dice.parts(size)
        count = len(sizes)
        sizes[0] = b.dice.pick(sizes[0], -1)
        inputs, options = [x, integers(sizes), integers(axis)], {"numSplits": count}
    elif op == "SPLIT":
        count = b.dice.divisor(size)
        inputs, options = [integers(axis), x], {"numSplits": count}
    else:
        count = size
        inputs, options = [x], {"num": count, "axis": axis}
    require(count <= 5)
    b.add(op, inputs, [result(x.dtype, x.quantization) for _ in range(count)], None, **options)


def concatenate(b: TfliteBuilder, op: str, x: Tensor) -> None:
    axis = b.dice.axis(x.rank)
    inputs = [x]
    for _ in range(b.dice.randint(0, 3)):
        shape = x.shape
        shape[axis] = b.dice.pick(shape[axis], b.dice.size())
        other = b.partner(x, shape) if x.kind == "quint8" else b.sibling(x, shape)
        inputs.insert(b.dice.randint(0, len(inputs)), other)
    b.add(op, inputs, result(x.dtype, x.quantization), axis=axis)


def pack(b: TfliteBuilder, op: str, x: Tensor) -> None:
    others = [b.sibling(x, x.shape) for _ in range(b.dice.randint(0, 2))]
    b.move(op, x, *others, axis=b.dice.axis(x.rank + 1), valuesCount=1 + len(others))


def pad(b: TfliteBuilder, op: str, x: Tensor) -> None:
    amounts = np.array([[b.dice.pick(0, 0, 1, 2, 3) for _ in range(2)] for _ in x.shape])
    if op == "MIRROR_PAD":
        symmetric = b.dice.randint(0, 1)
        amounts = np.minimum(amounts, np.array(x.shape)[:, None] - 1 + symmetric)
        b.move(op, x, integers(amounts), mode=symmetric)
    else:
        value = [b.sibling(x, [1])] if op == "PADV2" else []
        b.move(op, x, integers(amounts, b.dice.pick("int32", "int64")), *value)


def repeat(b: TfliteBuilder, op: str, x: Tensor) -> None:
    if op == "TILE":
        b.move(op, x, integers([b.dice.pick(1, 1, 2, 3) for _ in x.shape]))
    else:
        shape = [b.dice.size() if size == 1 else size for size in [1, *x.shape]]
        b.move(op, x, integers(shape[b.dice.randint(0, min(x.rank, 1)) :]))


def gather(b: TfliteBuilder, op: str, x: Tensor) -> None:
    axis = b.dice.randrange(x.rank)
    batch = b.dice.pick(0, 0, b.dice.randint(0, axis))
    shape = x.shape[:batch] + [b.dice.randint(1, 5) for _ in range(b.dice.randint(0, 2))]
    indices = b.source(b.dice.pick("int32", "int64"), shape)
    indices.value = b.dice.integers(0, x.shape[axis] - 1, shape, indices.dtype)
    b.move(op, x, indices, axis=b.dice.pick(axis, axis - x.rank), batchDims=batch)


def gather_nd(b: TfliteBuilder, op: str, x: Tensor) -> None:
    shape = [b.dice.randint(1, 5) for _ in range(b.dice.randint(0, 2))]
    indices = b.source(b.dice.pick("int32", "int64"), [])
    sizes = x.shape[: b.dice.randint(1, x.rank)]
    indices.value = np.stack([b.dice.integers(0, n - 1, shape, indices.dtype) for n in sizes], -1)
    b.move(op, x, indices)


def depth_blocks(b: TfliteBuilder, op: str, x: Tensor) -> None:
    _, rows, columns, channels = x.shape
    spreads = op == "DEPTH_TO_SPACE"
    sides = [n for n in (2, 3, 4) if (channels % n**2 if spreads else rows % n + columns % n) == 0]
    b.move(op, x, blockSize=b.dice.choice(sides or [1]))


def batch_blocks(b: TfliteBuilder, op: str, x: Tensor) -> None:
    sizes = x.shape[1:-1]
    if op == "SPACE_TO_BATCH_ND":
        block = [b.dice.randint(1, 3) for _ in sizes]
        before = [b.dice.randint(0, 2) for _ in sizes]
        edges = [[p, -(n + p) % k] for n, k, p in zip(sizes, block, before, strict=True)]
    else:
        block = [b.dice.divisor(x.shape[0])]
        block += [b.dice.divisor(x.shape[0] // block[0]) for _ in sizes[1:]]
        edges = [[b.dice.randint(0, k // 2), b.dice.randint(0, (k - 1) // 2)] for k in block]
    b.move(op, x, integers(block), integers(edges))


def resize(b: TfliteBuilder, op: str, x: Tensor) -> None:
    old = x.shape[1:3]
    new = [b.dice.pick(2 * size, b.dice.randint(1, min(3 * size, 24))) for size in old]
    require(max(new) <= 64)  # far beyond, the rounded step of the int8 kernel leaves the image
    grid = b.dice.pick("alignCorners", "halfPixelCenters")
    bound = bounds.interpolation(max(old)) if op == "RESIZE_BILINEAR" else None
    y = result(x.dtype, x.quantization)
    b.add(op, [x, integers(new)], y, bound, **{grid: b.dice.chance(0.7)})


ANY = NUMBER + "bool"
SOME_AXES = range(1, 6)
RECIPES = [
    Recipe("RESHAPE", reshape, ANY, weight=5),
    Recipe("SQUEEZE", squeeze, ANY, SOME_AXES, 2),
    Recipe("EXPAND_DIMS", expand_dims, ANY, range(5)),
    Recipe("TRANSPOSE", transpose, ANY, SOME_AXES, 7),
    Recipe("REVERSE_V2", reverse, ANY, SOME_AXES, 2),
    Recipe("SLICE", plain_slice, ANY, SOME_AXES, 2),
    Recipe("STRIDED_SLICE", strided_slice, ANY, SOME_AXES, 5),
    Recipe("SPLIT SPLIT_V", split, NUMBER, SOME_AXES),
    Recipe("UNPACK", split, REAL + "int32 bool", SOME_AXES),
    Recipe("CONCATENATION", concatenate, ANY, SOME_AXES, 3),
    Recipe("PACK", pack, NUMBER, range(5)),
    Recipe("PAD PADV2 MIRROR_PAD", pad, NUMBER, SOME_AXES),
    Recipe("TILE", repeat, Q8 + FLOAT + WIDE + "bool", SOME_AXES),
    Recipe("BROADCAST_TO", repeat, ANY, weight=2),
    Recipe("GATHER", gather, ANY, SOME_AXES, 2),
    Recipe("GATHER_ND", gather_nd, ANY, SOME_AXES),
    Recipe("DEPTH_TO_SPACE SPACE_TO_DEPTH", depth_blocks, Q8 + FLOAT + WIDE, [4], 2),
    Recipe("BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND", batch_blocks, NUMBER, [3, 4]),
    Recipe("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", resize, REAL, [4], 3),
]
