"""From what users pass to what the extension takes."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import ArrayLike, NDArray

from tilesim._errors import InputError


class HasBytes(Protocol):
    def __bytes__(self) -> bytes: ...


StrPath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = StrPath | bytes | HasBytes
Array: TypeAlias = NDArray[Any]
Inputs: TypeAlias = Array | Sequence[ArrayLike] | Mapping[str, ArrayLike]
Value: TypeAlias = bool | int | float | str | np.generic
Settings: TypeAlias = Mapping[str, Value]
Dims: TypeAlias = Mapping[str, int]
Defines: TypeAlias = Mapping[str, int]
Axes: TypeAlias = Mapping[Any, Iterable[Any]]
Names: TypeAlias = str | Sequence[str]

File: TypeAlias = tuple[bytes, bytes]
Machine: TypeAlias = tuple[bytes | None, list[str]]
Importing: TypeAlias = tuple[list[str], str | None, str | None, list[str], list[str], list[str]]


def path_of(path: StrPath) -> bytes:
    encoded = os.fsencode(path)
    if not encoded or b"\0" in encoded:
        raise InputError(f"a path is {path!r}; accepted: one that is not empty and has no NUL")
    return encoded


def file_of(source: Source, label: str = "") -> File:
    """A path and its contents, if any. What is not a file is named after its type and the label."""
    if isinstance(source, str | os.PathLike):
        path = path_of(source)
        try:
            return path, b"" if Path(source).is_dir() else Path(source).read_bytes()
        except OSError as error:
            hint = "; for assembly text, call `assemble` first" if b"\n" in path else ""
            name = os.fspath(source).strip().partition("\n")[0]
            raise InputError(f"{name}: cannot read it: {error.strerror}{hint}") from error
    if isinstance(source, bytes | bytearray | memoryview) or hasattr(source, "__bytes__"):
        return f"<{type(source).__name__}{label}>".encode(), bytes(source)
    raise InputError(f"found {type(source).__name__}; accepted: a path, bytes or a Program")


def word_of(value: object) -> str:
    """As in a setting or in assembly text."""
    plain = value.item() if isinstance(value, np.generic) else value
    if not isinstance(plain, int | float | str):
        raise InputError(f"found {value!r}; accepted: a number, a bool or a string")
    return str(plain).lower() if isinstance(plain, bool) else str(plain)


def pairs_of(values: Mapping[str, Value] | None, keyword: str) -> list[str]:
    if not isinstance(values, Mapping | None):
        raise InputError(f"{keyword} is a {type(values).__name__}; accepted: a dict")
    return [f"{name}={word_of(value)}" for name, value in (values or {}).items()]


def _axis(keys: str | tuple[str, ...], values: Any) -> str:
    if isinstance(keys, str) and isinstance(values, str):
        return f"{keys}={values}"
    steps = list(values) if isinstance(values, Iterable) else []
    if not steps:
        raise InputError(f"vary[{keys!r}] is {values!r}; accepted: a string, or some values")
    if isinstance(keys, str):
        # The fields of a `memory.mapping` may be joined either way.
        joint = "-" if keys == "memory.mapping" else ","
        return f"{keys}={','.join(word_of(step).replace(',', joint) for step in steps)}"
    for step in steps:
        if not isinstance(step, tuple | list) or len(step) != len(keys):
            raise InputError(f"vary[{keys!r}] has {step!r}; accepted: a value for each key")
    return "+".join(_axis(key, [step[i] for step in steps]) for i, key in enumerate(keys))


def axes_of(vary: Axes) -> list[str]:
    if not isinstance(vary, Mapping):
        raise InputError(f"vary is a {type(vary).__name__}; accepted: a dict")
    return [_axis(keys, values) for keys, values in vary.items()]


def machine_of(config: StrPath | None, settings: Settings | None) -> Machine:
    return None if config is None else path_of(config), pairs_of(settings, "settings")


def names_of(names: Names | None, keyword: str) -> list[str]:
    listed = [names] if isinstance(names, str) else names or []
    if not isinstance(listed, Sequence) or not all(isinstance(name, str) for name in listed):
        raise InputError(f"{keyword} is {names!r}; accepted: a name or a list of them")
    return list(listed)


def importing_of(
    dims: Dims | None,
    signature: str | None,
    weights: str | None,
    from_: Names | None,
    to: Names | None,
    defines: Defines | None = None,
) -> Importing:
    cut = names_of(from_, "from_"), names_of(to, "to")
    return pairs_of(dims, "dims"), signature, weights, *cut, pairs_of(defines, "defines")


def limit_of(max_cycles: int | None) -> str | None:
    return None if max_cycles is None else word_of(max_cycles)


def heading_of(names: Sequence[bytes], machine: Machine) -> tuple[bytes, bytes]:
    config, changes = machine
    parts = [*([config] if config else []), *map(str.encode, changes)]
    return b", ".join(names), b", ".join(parts)


def to_npy(values: ArrayLike) -> bytes:
    file = io.BytesIO()
    try:
        np.save(file, np.asarray(values), allow_pickle=False)
    except ValueError as error:
        raise InputError(f"found {type(values).__name__}; accepted: an array of numbers") from error
    return file.getvalue()


def from_npy(file: bytes) -> Array:
    array: Array = np.load(io.BytesIO(file))
    return array


def arrays_of(arrays: Inputs | None) -> list[tuple[str | None, bytes]]:
    if arrays is None:
        return []
    if isinstance(arrays, NpzFile) and arrays.files == [f"arr_{i}" for i in range(len(arrays))]:
        return arrays_of(list(arrays.values()))  # saved without names
    if isinstance(arrays, Mapping):
        return [(str(name), to_npy(values)) for name, values in arrays.items()]
    if isinstance(arrays, list | tuple):
        return [(None, to_npy(values)) for values in arrays]
    if hasattr(arrays, "__array__"):
        return [(None, to_npy(np.asarray(arrays)))]
    raise InputError(
        f"found {type(arrays).__name__}; accepted: an array, or a list or dict of them"
    )
