"""Seeded choices of numbers, shapes and data."""

import math
import random
from typing import Any

import numpy as np

from .graph import Array, Shape

# Either side of the usual alignments and lane counts.
LONG_SIZES = (8, 9, 15, 16, 17, 31, 32, 33, 48, 63, 65, 130, 257)


class Dice(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.powers_of_two: float = self.pick(0.1, 0.1, 0.1, 0.1, 1)

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, *options: Any) -> Any:
        return self.choice(options)

    def some(self, **attributes: Any) -> dict[str, Any]:
        """Leaves out a few, so that their defaults apply."""
        return {name: value for name, value in attributes.items() if self.chance(0.7)}

    def factor(self, low: float, high: float) -> float:
        """Even on a logarithmic scale. Powers of two are common, since they make ties."""
        exponent = self.uniform(math.log2(low), math.log2(high))
        exponent = round(exponent) if self.chance(self.powers_of_two) else exponent
        return float(np.float32(2.0**exponent))

    def size(self) -> int:
        return self.choice(LONG_SIZES) if self.chance(0.3) else self.randint(1, 7)

    def shape(self, rank: int) -> list[int]:
        while math.prod(shape := [self.size() for _ in range(rank)]) > 8000:
            pass
        return shape

    def narrower(self, shape: Shape) -> list[int]:
        """A shape that broadcasts to this one."""
        if self.chance(0.4):
            return list(shape)
        first = self.pick(0, self.randint(0, len(shape)))
        return [self.pick(size, size, 1) for size in shape[first:]]

    def compatible(self, shape: Shape) -> list[int]:
        """A shape that broadcasts with this one."""
        other = self.narrower(shape)
        if len(other) == len(shape) < 4 and self.chance(0.1):
            return [self.randint(1, 3), *other]
        wide = [self.pick(1, 1, 3) if size == 1 else 1 for size in shape[len(shape) - len(other) :]]
        return [size * times for size, times in zip(other, wide, strict=True)]

    def refactored(self, shape: Shape) -> list[int]:
        """Another shape with as many elements, most often with neighbours split or joined."""
        factors = [factor for size in shape for factor in self.split(size)]
        if self.chance(0.2):
            self.shuffle(factors)
        cuts = sorted(self.randint(0, len(factors)) for _ in range(self.pick(0, 1, 2, 3, 3, 3, 4)))
        return [math.prod(factors[a:b]) for a, b in zip([0, *cuts], [*cuts, None], strict=True)]

    def divisor(self, size: int) -> int:
        return self.choice([d for d in range(1, size + 1) if size % d == 0] or [1])

    def split(self, size: int) -> list[int]:
        first = self.divisor(size)
        return [first, size // first] if 1 < first < size else [size]

    def parts(self, size: int) -> list[int]:
        """Up to three sizes that add up to this one."""
        cuts = sorted(self.sample(range(1, size), max(min(size - 1, self.randint(0, 2)), 0)))
        return [b - a for a, b in zip([0, *cuts], [*cuts, size], strict=True)]

    def axis(self, rank: int) -> int:
        return self.randrange(-rank, rank)

    def axes(self, rank: int) -> list[int]:
        """At least one if there is any, each once, and counted from either end."""
        chosen = self.sample(range(rank), self.randint(min(rank, 1), rank))
        return [self.pick(axis, axis, axis - rank) for axis in chosen]

    def integers(self, low: int, high: int, shape: Shape, dtype: str) -> Array:
        generator = np.random.default_rng(self.getrandbits(64))
        return np.asarray(generator.integers(low, high, shape, endpoint=True)).astype(dtype)

    def data(self, dtype: str, shape: Shape) -> Array:
        if dtype == "bool":
            return self.integers(0, 1, shape, dtype)
        if dtype in ("int32", "int64"):  # small, since neither format defines their overflow
            return self.integers(self.pick(-100, -3, 0), self.pick(3, 100), shape, dtype)
        if not dtype.startswith("float"):
            return self.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
        steps = self.pick(8, 10**6, 10**6)  # few steps give equal elements, zeros and ties
        fractions = self.integers(self.pick(0, -steps, -steps, -steps), steps, shape, "int64")
        return np.asarray(
            fractions / steps * self.pick(1, 4, self.factor(0.1, 20), self.factor(1e-3, 500))
        ).astype(dtype)
