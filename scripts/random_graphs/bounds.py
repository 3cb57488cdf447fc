"""How far two correct results of one operator, from the same inputs, can lie apart.

A float32 rounding moves a value by up to U times its size. So a bound is a count of roundings, in
tilesim and the oracle together, times a magnitude that no rounded value's effect exceeds. Each
count allows one rounding of each input, because tilesim may work on the real number that a code
stands for, where the oracle has the nearest float32.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .graph import Array, Tensor

U = 2.0**-24


@dataclass
class Evidence:
    """The real numbers around an operator. An input that is left out is 0."""

    inputs: list[Array]
    output: int
    y: Array
    y_of_absolute_inputs: Callable[[], Array]

    @property
    def x(self) -> Array:
        return self.inputs[0]

    @property
    def peak(self) -> float:
        return float(np.abs(self.x).max(initial=0))


@dataclass(frozen=True)
class Bound:
    roundings: int
    magnitude: Callable[[Evidence], Array | float]
    offset: float = 0


# It chooses among its inputs, so floats are exact.
CHOICE = Bound(0, lambda e: abs(e.y))
# Two inputs, and up to three products or quotients on each side.
PRODUCT = Bound(8, lambda e: abs(e.y))
# An elementary function takes up to 10 roundings in tilesim (docs/operators/bounds.md), and the
# oracle is allowed as many. Rounding x adds |x f'(x)|, which is |x y| for exp and 1 for log.
EXPONENTIAL = Bound(20, lambda e: abs(e.y) * (1 + abs(e.x)))
LOGARITHM = Bound(20, lambda e: abs(e.y) + 1)
# The oracles' S-shaped curves are rational fits, or sums with 1, whose error is absolute.
CURVE = Bound(20, lambda e: 1.0)
# The same times x or plus a multiple of x, with factors up to 2.
GATED = Bound(20, lambda e: 2 + 2 * abs(e.x))
# a^b is exp(b log a): the exponent's roundings count |log y| times, and that of a counts |b| times.
POWER = Bound(20, lambda e: abs(e.y) * (1 + abs(np.log(abs(e.y) + 1e-300)) + abs(e.inputs[1])))
# Up to three terms, which may cancel, and two additions on each side.
ADDITION = Bound(5, lambda e: sum((abs(x) for x in e.inputs), np.zeros(())))


def summation(terms: int) -> Bound:
    """In any order, a sum of n products errs by n roundings of the sum of their sizes. Each side
    may also add a bias and apply two factors, and two inputs are rounded."""
    return Bound(2 * (terms + 3) + 2, lambda e: abs(e.y_of_absolute_inputs()))


def interpolation(size: int) -> Bound:
    """On each side and axis, a position below `size` takes 4 roundings, and moves the result by
    its error times a difference of two pixels. The weighted sum takes 8 more on each side."""
    return Bound(2 * 2 * 4 * size * 2 + 16, lambda e: e.peak)


def softmax(terms: int, beta: float = 1) -> Bound:
    """Each side has two exponentials and a sum. Their arguments, up to 2 beta max|x|, take three
    roundings, which become relative errors of the result."""
    return Bound(2 * (terms + 20), lambda e: e.y * (1 + beta * e.peak))


def log_softmax(terms: int) -> Bound:
    """The logarithm makes those relative errors absolute, and then y is rounded."""
    return Bound(2 * (terms + 20), lambda e: 1 + e.peak + abs(e.y))


def unit_vector(terms: int) -> Bound:
    """A sum of squares has no cancellation. A root and a quotient follow."""
    return Bound(2 * (terms + 4), lambda e: abs(e.y))


def normalization(axes: tuple[int, ...], terms: int, epsilon: float, centred: bool) -> Bound:
    """With X = max|x| and deviation s, the mean errs by n roundings of X, and the variance, which
    the oracle may take as E[x^2] - E[x]^2, by n of X^2. So 1 / s errs by n roundings of
    (1 + X^2 / s^2) / s. The outputs are y, the mean and 1 / s."""

    def magnitude(e: Evidence) -> Array | float:
        peak = abs(e.x).max(axes, keepdims=True, initial=0)
        d = e.x - e.x.mean(axes, keepdims=True) * centred
        s = np.sqrt((d * d).mean(axes, keepdims=True) + epsilon)
        inverse = (1 + (peak / s) ** 2) / s
        gain, bias = (abs(x).max(initial=0) for x in [*e.inputs, np.zeros(())][1:3])
        return np.asarray((gain * (peak / s + abs(d) * inverse) + bias, peak, inverse)[e.output])

    return Bound(2 * (terms + 6), magnitude)


def batch_normalization(epsilon: float) -> Bound:
    """Seven operations on each side, on terms that may cancel."""

    def magnitude(e: Evidence) -> Array | float:
        gain, bias, mean, variance = (v.reshape(-1, *[1] * (e.x.ndim - 2)) for v in e.inputs[1:])
        return np.asarray(
            (abs(e.x) + abs(mean)) * abs(gain) / np.sqrt(variance + epsilon) + abs(bias)
        )

    return Bound(2 * 7 + 5, magnitude)


def slack(bound: Bound, evidence: Evidence, output: Tensor) -> Array:
    """The largest difference for each element, in the output's own units."""
    magnitude = np.asarray(bound.magnitude(evidence))
    error = bound.roundings * U * magnitude + bound.offset
    if bound.roundings:
        error = error + 2.0**-126  # below which the oracles' functions give 0
        if output.dtype == "float16":
            # Each side works in float32, and then rounds once.
            error = error + 2 * (2.0**-11 * (abs(evidence.y) + error) + 2.0**-25)
    if (q := output.quantization) is None:
        return np.asarray(error)
    # Codes differ only by the ties that lie within the error, to which a rescale adds the
    # roundings of its input, its factor and its quotient.
    error = error + 3 * U * abs(evidence.y)
    scale = q.spread(q.scale, output.rank)
    highest = np.floor((evidence.y + error) / scale + 0.5)
    lowest = np.ceil((evidence.y - error) / scale - 0.5)
    return np.asarray(highest - lowest)
