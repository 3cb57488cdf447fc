import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from tilesim import _core
from tilesim._arguments import (
    Defines,
    Dims,
    Inputs,
    Names,
    Settings,
    Source,
    StrPath,
    arrays_of,
    file_of,
    importing_of,
    machine_of,
    pairs_of,
    path_of,
)
from tilesim._errors import text_of


@dataclass(frozen=True)
class Tensor:
    """An input or output of a program: real = scale * (code - zero point).

    It has one scale and zero point, a pair for each position on `axis`, or none.
    `dtype` is that of its arrays, which is wider for a type that NumPy lacks.
    """

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int


def _tensors(declared: "list[_core._Declared]") -> tuple[Tensor, ...]:
    return tuple(
        Tensor(text_of(name), np.dtype(kind), tuple(shape), tuple(scales), tuple(zeros), axis)
        for name, kind, shape, scales, zeros, axis in declared
    )


class Program:
    """A compiled program, from a .tsp file or its bytes. `bytes(program)` gives those again."""

    def __init__(self, source: Source) -> None:
        file = file_of(source)
        self._bytes = file[1]
        self._inputs, self._outputs = map(_tensors, _core.interface(file))

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return self._inputs

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return self._outputs

    def disassemble(self) -> str:
        """Text that assembles to the same bytes."""
        return text_of(_core.disassemble(self._bytes))

    def save(self, path: StrPath) -> None:
        """It replaces only an earlier program, which a failure leaves whole."""
        _core.save(path_of(path), self._bytes)

    def __bytes__(self) -> bytes:
        return self._bytes

    def __reduce__(self) -> tuple[type["Program"], tuple[bytes]]:
        return Program, (self._bytes,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Program) and self._bytes == other._bytes

    def __hash__(self) -> int:
        return hash(self._bytes)

    def __repr__(self) -> str:
        takes, gives = (
            ", ".join(f"{one.name}: {one.dtype}{list(one.shape)}" for one in tensors)
            for tensors in (self._inputs, self._outputs)
        )
        return f"<Program ({takes}) -> ({gives})>"


def compile(
    model: Source,
    inputs: Inputs | None = None,
    *,
    config: StrPath | None = None,
    settings: Settings | None = None,
    dims: Dims | None = None,
    signature: str | None = None,
    weights: str | None = None,
    from_: Names | None = None,
    to: Names | None = None,
    fuse: bool = True,
    compact: bool = True,
) -> Program:
    """Compile a TFLite or ONNX model, given as a path or as bytes.

    `inputs` are needed only for one that decides a shape. They, or `dims`, give open sizes.
    """
    machine = machine_of(config, settings)
    return Program(
        _core.compile(
            file_of(model),
            machine,
            arrays_of(inputs),
            (fuse, compact, importing_of(dims, signature, weights, from_, to)),
            True,
        )
    )


def assemble(
    text: str | os.PathLike[str],
    *,
    config: StrPath | None = None,
    settings: Settings | None = None,
    defines: Defines | None = None,
) -> Program:
    """Assemble text. A `str` is the text itself, and a `Path` names a file.

    `defines` gives values in place of those of its `.equ` lines.
    """
    file = (b"<text>", text.encode()) if isinstance(text, str) else file_of(text)
    return Program(_core.assemble(file, machine_of(config, settings), pairs_of(defines, "defines")))
