"""A program is built as assembly text, so it has the assembler's defaults and checks."""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from tilesim import _core
from tilesim._arguments import Array, Settings, StrPath, Value, machine_of, word_of
from tilesim._errors import InputError
from tilesim._program import Program


class Symbol:
    """A declared address. Add an offset in bytes or a register to it: `tile + 64 + "r2"`.

    If it has a shape, an index gives a view of it: `x[0:8, 16:]`.
    """

    __iter__ = None  # an index never raises IndexError

    def __init__(self, text: str) -> None:
        self._text = text

    def __getitem__(self, index: int | slice | tuple[int | slice, ...]) -> Symbol:
        axes = index if isinstance(index, tuple) else (index,)
        return Symbol(f"{self}[{', '.join(map(_index, axes))}]")

    def __add__(self, offset: int | str) -> Symbol:
        return Symbol(f"{self} + {_operand(offset)}")

    def __sub__(self, offset: int) -> Symbol:
        return Symbol(f"{self} - {_operand(offset)}")

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Symbol {self}>"


Operand: TypeAlias = Value | Symbol | Sequence[Value] | Array | np.dtype[np.generic] | type

_TEXT = "<builder>"


def _operand(value: Operand) -> str:
    if isinstance(value, np.dtype | type):
        return np.dtype(value).name
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, Symbol):
        return str(value)
    if isinstance(value, Sequence) and not isinstance(value, str):
        return f"[{', '.join(map(_operand, value))}]"
    word = word_of(value)
    # Anything else could start a comment, another operand or another line.
    if not re.fullmatch(r'(?:[\w .+*()-]|/(?!/))+|"[^"\\\r\n]*"', word, re.ASCII):
        raise InputError(f"an operand is {word!r}; accepted: a name, a number or an expression")
    return word


def _type(dtype: Any) -> Operand:
    """A type that NumPy lacks, such as "bfloat16", goes by its name."""
    try:
        return cast("Operand", np.dtype(dtype))
    except TypeError:
        return cast("Operand", dtype)


def _index(index: int | slice) -> str:
    parts = (index.start, index.stop, index.step) if isinstance(index, slice) else (index,)
    return ":".join("" if part is None else _operand(part) for part in parts)


def _name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][\w.]*", name, re.ASCII):
        raise InputError(f"a name is {name!r}; accepted: a letter or _, then also digits and dots")
    return name


def _quoted(text: str) -> str:
    return '"' + "".join(f"\\x{byte:02x}" for byte in os.fsencode(text)) + '"'


def _callers() -> list[tuple[str, int]]:
    """The files and lines that led here, from the nearest outside this file."""
    places, frame = [], inspect.currentframe()
    while frame is not None:
        if frame.f_globals is not globals():
            places.append((frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    return places


class Builder:
    """Builds a program instruction by instruction, with the operands of assembly text.

    Errors, faults and profiles name the lines of the file that made the builder.
    """

    def __init__(self, *, config: StrPath | None = None, settings: Settings | None = None) -> None:
        self._machine = machine_of(config, settings)
        values = dict(change.split("=") for change in _core.settings(self._machine))
        self._alignment = int(values["scratchpad.alignment"])
        self._file = _callers()[0][0]
        self._operators = 0
        # Each statement, and the file and line that it came from.
        self._statements: list[tuple[str, tuple[str, int]]] = []
        self._add(f".source {_quoted(Path(self._file).name)}")

    def padded(self, size: int) -> int:
        """The bytes that a row of that size takes in the scratchpad."""
        return -(-size // self._alignment) * self._alignment

    def cores(self, count: int) -> None:
        """Say that so many cores run the code."""
        self._add(f".cores {_operand(count)}")

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int], **more: Operand) -> Symbol:
        return self._declare(".input", name, _type(dtype), shape, **more)

    def output(self, name: str, dtype: DTypeLike, shape: Sequence[int], **more: Operand) -> Symbol:
        return self._declare(".output", name, _type(dtype), shape, **more)

    def tensor(self, name: str, dtype: DTypeLike, shape: Sequence[int], **more: Operand) -> Symbol:
        """An intermediate result, which a dump has."""
        return self._declare(".tensor", name, _type(dtype), shape, **more)

    def buffer(
        self, name: str, size: int | DTypeLike, shape: Sequence[int] | None = None, **more: Operand
    ) -> Symbol:
        """So many bytes of the scratchpad, or a padded tile of a type and a shape."""
        layout = (cast("int", size),) if shape is None else (_type(size), shape)
        return self._declare(".buffer", name, *layout, **more)

    def alias(self, name: str, of: str) -> None:
        """Say that two declarations share bytes on purpose."""
        self._add(f".alias {_name(name)}, {_name(of)}")

    def block(self, name: str, layout: str, **fields: Operand) -> Symbol:
        return self._declare(".block", name, layout, **fields)

    def data(self, name: str, values: Array | bytes, **more: Operand) -> Symbol:
        """An array's elements in row-major order, or plain bytes, in external memory."""
        if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
            values = values.astype(values.dtype.newbyteorder("<")).tobytes()
        if not isinstance(values, bytes):
            raise InputError(f"'{name}' is not an array of numbers; accepted: one, or bytes")
        symbol = self._declare(".data", name, **more)
        self._add(f'.hex "{values.hex()}"')
        return symbol

    def scales(self, name: str, factors: ArrayLike, **more: Operand) -> Symbol:
        """A constant of channel scales, from real factors."""
        listed = _operand(np.asarray(factors))
        symbol = self._declare(".data", name, **more)
        self._add(f".scales {listed}")
        return symbol

    def operator(self, name: str, op: str | None = None) -> int:
        """Start a row of the report, which owns the code that follows. Returns its number."""
        self._add(f".operator {_quoted(name)}" + ("" if op is None else f", op={_quoted(op)}"))
        self._operators += 1
        return self._operators - 1

    def label(self, name: str) -> None:
        """Name the next instruction. Branches before and after it may use the name."""
        self._add(f"{_name(name)}:")

    def emit(self, mnemonic: str, /, *operands: Operand, **named: Operand) -> None:
        """Add an instruction. Since `from` is a keyword, that operand is also called `from_`."""
        statement = _statement(_name(mnemonic), operands, named)
        file, line = self._place()
        self._add(f".line {line if file == self._file else 0}")
        self._add(statement)
        self._operators = max(self._operators, 1)  # code before any operator belongs to `main`

    def finish(self) -> Program:
        """Check everything, and give the program."""
        text = "".join(f"{statement}\n" for statement, _ in self._statements)
        try:
            return Program(_core.assemble((_TEXT.encode(), text.encode()), self._machine, []))
        except InputError as error:
            found = re.fullmatch(rf"{_TEXT}:(\d+):\d+: (.*)", str(error), re.DOTALL)
            if found is None:
                raise
            statement, (file, line) = self._statements[int(found[1]) - 1]
            raise InputError(f"{file}:{line}: {found[2]}\n  in: {statement[:200]}") from None

    def _place(self) -> tuple[str, int]:
        callers = _callers()
        return next((place for place in callers if place[0] == self._file), callers[0])

    def _add(self, statement: str) -> None:
        self._statements.append((statement, self._place()))

    def _declare(self, directive: str, name: str, /, *first: Operand, **named: Operand) -> Symbol:
        self._add(_statement(directive, (_name(name), *first), named))
        return Symbol(name)


def _statement(head: str, first: Sequence[Operand], named: dict[str, Operand]) -> str:
    keyed = (f"{_name(key.removesuffix('_'))}={_operand(value)}" for key, value in named.items())
    return f"{head} {', '.join([*map(_operand, first), *keyed])}"
