# sim/frontends/python/calls.h and study.h say what these mean.

from typing import TypeAlias

_File: TypeAlias = tuple[bytes, bytes]
_Machine: TypeAlias = tuple[bytes | None, list[str]]
_Inputs: TypeAlias = list[tuple[str | None, bytes]]
_Declared: TypeAlias = tuple[bytes, str, list[int], list[float], list[int], int]
_Importing: TypeAlias = tuple[list[str], str | None, str | None, list[str], list[str], list[str]]
_Compiling: TypeAlias = tuple[bool, bool, _Importing]
_Task: TypeAlias = tuple[int, bool]

VERSION: str
WHOLE_METRICS: list[str]

def settings(machine: _Machine, /) -> list[str]: ...
def interface(program: _File, /) -> tuple[list[_Declared], list[_Declared]]: ...
def find_checks(path: bytes, whole_folder: bool, /) -> list[bytes]: ...
def compile(
    file: _File,
    machine: _Machine,
    inputs: _Inputs,
    compiling: _Compiling,
    model_only: bool,
    /,
) -> bytes: ...
def assemble(file: _File, machine: _Machine, defines: list[str], /) -> bytes: ...
def disassemble(program: bytes, /) -> bytes: ...
def save(path: bytes, contents: bytes, /) -> None: ...
def run(
    file: _File,
    machine: _Machine,
    inputs: _Inputs,
    compiling: _Compiling,
    max_cycles: str | None,
    values: bool,
    sanitize: bool | None,
    extras: tuple[bool, bool, bool, bool, bytes | None],
    page: tuple[bytes, bytes] | None,
    debug_db: bytes | None,
    stepping: tuple[bool, str | None, list[str]],
    /,
) -> tuple[list[bytes], list[tuple[bytes, bytes, bytes]], bytes, bytes, bytes, bytes]: ...
def calibrate(
    table: bytes,
    axes: list[str],
    machine: _Machine,
    compiling: _Compiling,
    folds: str | None,
    /,
) -> tuple[bytes, bytes]: ...
def traffic(streams: list[str], machine: _Machine, /) -> tuple[bytes, bytes]: ...
def check(
    path: bytes,
    machine: _Machine,
    input_arguments: list[bytes],
    against: bytes | None,
    sanitize: bool | None,
    importing: _Importing,
    save_to: bytes,
    runs: str | None,
    seed: str | None,
    /,
) -> tuple[bool, bytes, bytes, bytes, list[tuple[bytes, int, bytes]]]: ...

class Study:
    def __init__(
        self,
        subjects: list[tuple[bytes, _File, _Machine]],
        axes: list[str],
        inputs: _Inputs,
        labels: bytes | None,
        compiling: _Compiling,
        max_cycles: str | None,
        sanitize: bool | None,
        against: _File | None,
        /,
    ) -> None: ...
    def id(self) -> str: ...
    def size(self) -> int: ...
    def known(self) -> int: ...
    def needs(self, subject: int, /) -> tuple[list[str], bytes | None, list[bytes]]: ...
    def round(self, number: int, /) -> list[_Task]: ...
    def evaluate(self, tasks: list[_Task], /) -> list[str]: ...
    def accept(self, task: _Task, line: str, /) -> None: ...
    def resume(self, path: bytes, /) -> None: ...
    def close(self) -> None: ...
    def finish(
        self, heading: tuple[bytes, bytes], csv_path: bytes | None, /
    ) -> tuple[bytes, bytes, bytes]: ...
