"""The library checks files and folders, so whatever is in memory goes into a temporary one."""

import json
import os
import shutil
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ParamSpec

import numpy as np
from numpy.typing import ArrayLike

from tilesim import _core
from tilesim._arguments import (
    Array,
    Defines,
    Dims,
    Importing,
    Inputs,
    Machine,
    Names,
    Settings,
    Source,
    StrPath,
    arrays_of,
    file_of,
    importing_of,
    limit_of,
    machine_of,
    path_of,
)
from tilesim._errors import FaultError, InputError, MismatchError, text_of
from tilesim._report import Report


@dataclass(frozen=True)
class Finding:
    """A place in a kernel that fails, and what is wrong there. It prints as file:line: message."""

    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.file}{'' if self.line is None else f':{self.line}'}: {self.message}"


@dataclass(frozen=True)
class Verdict:
    """What a check found. It is true if the check passed, and prints as its diagnosis."""

    passed: bool
    summary: str
    details: str = field(default="", repr=False)
    report: Report | None = field(default=None, repr=False)
    findings: tuple[Finding, ...] = field(default=(), repr=False)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        text = f"{self.summary}\n{textwrap.indent(self.details, '  ')}".rstrip()
        return "\n".join([text, *map(str, self.findings)])


@dataclass
class _Checker:
    scratch: Path
    machine: Machine
    sanitize: bool | None
    importing: Importing
    runs: str | None
    seed: str | None
    against: bytes | None = None
    input_arguments: list[bytes] = field(default_factory=list)
    # Answers and tolerances need a case.
    case_keys: dict[str, object] | None = None

    def write(self, name: str, contents: bytes) -> bytes:
        (self.scratch / name).write_bytes(contents)
        return os.fsencode(self.scratch / name)

    def path_to(self, source: Source, name: str) -> bytes:
        if isinstance(source, str | os.PathLike):
            return path_of(source)
        return self.write(name, file_of(source)[1])

    def add_arrays(self, stem: str, arrays: list[tuple[str | None, bytes]]) -> list[bytes]:
        return [
            (b"" if name is None else f"{name}=".encode()) + self.write(f"{stem}_{i}.npy", npy)
            for i, (name, npy) in enumerate(arrays)
        ]

    def as_case(self, path: bytes, keys: dict[str, object]) -> bytes:
        """Makes the scratch folder, with the arrays that it has, a case of that file."""
        files = {"model": path, "against": self.against}
        case = {key: str(Path(os.fsdecode(one)).absolute()) for key, one in files.items() if one}
        text = json.dumps(case | keys, ensure_ascii=False, default=np.generic.item)
        self.write("case.json", os.fsencode(text))
        return os.fsencode(self.scratch)

    def one(self, path: bytes, save_to: bytes = b"") -> Verdict:
        try:
            passed, summary, details, report, findings = _core.check(
                path,
                self.machine,
                self.input_arguments,
                self.against,
                self.sanitize,
                self.importing,
                save_to,
                self.runs,
                self.seed,
            )
        except FaultError as fault:
            return _failed(fault)
        except InputError as error:
            raise InputError(self._without_scratch(str(error))) from None
        return Verdict(
            passed,
            self._without_scratch(text_of(summary)) or "the outputs are the expected ones",
            self._without_scratch(text_of(details)),
            Report(text_of(report)) if report else None,
            tuple(
                Finding(self._without_scratch(text_of(file)), line or None, text_of(message))
                for file, line, message in findings
            ),
        )

    def all_at(self, path: bytes, save_to: bytes = b"") -> Verdict:
        if self.case_keys is not None:
            return replace(self, against=None).one(self.as_case(path, self.case_keys), save_to)
        paths = _core.find_checks(path, self.against is not None)
        if len(paths) == 1:
            return self.one(paths[0], save_to)
        failures, findings = [], list[Finding]()
        for case in paths:
            try:
                verdict = self.one(case)
            except InputError as error:
                verdict = _failed(error)
            if not verdict:
                failures.append(f"{text_of(case)}: {replace(verdict, findings=())}\n")
                findings += verdict.findings
        summary = f"{len(paths) - len(failures)} passed, {len(failures)} failed"
        return Verdict(not failures, summary, "".join(failures), findings=tuple(findings))

    def _without_scratch(self, text: str) -> str:
        return text.replace(f"{self.scratch}{os.sep}", "")


def _failed(error: Exception) -> Verdict:
    summary, _, details = str(error).partition("\n")
    return Verdict(False, summary, details)


def _keep_kernel(kernel: Path, case: Path) -> bytes:
    """A case refers to its kernel's file, so one from memory needs a file that stays."""
    kept, keys = case / "kernel", case / "case.json"
    if kept.exists() and not (keys.is_file() and b'"model": "kernel"' in keys.read_bytes()):
        raise InputError(f"{kept}: this is no saved case's kernel, and would be lost")
    case.mkdir(parents=True, exist_ok=True)
    return path_of(shutil.copy(kernel, kept))


def check(
    source: Source,
    inputs: Inputs | None = None,
    *,
    outputs: Array | Sequence[ArrayLike] | None = None,
    lsb: int = 0,
    atol: float = 0,
    rtol: float = 0,
    against: Source | None = None,
    config: StrPath | None = None,
    settings: Settings | None = None,
    defines: Defines | None = None,
    dims: Dims | None = None,
    signature: str | None = None,
    weights: str | None = None,
    from_: Names | None = None,
    to: Names | None = None,
    sanitize: bool | None = None,
    save_to: StrPath | None = None,
    runs: int | None = None,
    seed: int | None = None,
) -> Verdict:
    """Check a model, a kernel, a folder of cases or one of tensors, as `tilesim check` does.

    With `outputs`, the source must give those, within `lsb`, or for floats `atol` and `rtol`. With
    `against`, it must compute that model, within the same, and `save_to` keeps the first input that
    fails as a case. A model alone must lie within the bounds of real arithmetic. A fault fails the
    check, and so does a finding of the sanitizer in a kernel. `runs` and `seed` give the number of
    generated inputs and their random values.
    """
    tolerance = {"lsb": lsb, "atol": atol, "rtol": rtol}
    is_folder = isinstance(source, str | os.PathLike) and Path(source).is_dir()
    if any(tolerance.values()) and outputs is None and (against is None or is_folder):
        raise InputError(
            "lsb, atol or rtol is given; accepted: with outputs, or a kernel and against"
        )
    if save_to is not None and (against is None or outputs is not None):
        raise InputError("save_to is given; accepted: with against, and without outputs")
    machine, arrays = machine_of(config, settings), arrays_of(inputs)
    _core.settings(machine)  # so that a bad setting is one error, not one for each case
    with TemporaryDirectory() as scratch:
        importing = importing_of(dims, signature, weights, from_, to, defines)
        checker = _Checker(
            Path(scratch), machine, sanitize, importing, limit_of(runs), limit_of(seed)
        )
        path = checker.path_to(source, "source")
        checker.against = None if against is None else checker.path_to(against, "against")
        if outputs is not None:
            if isinstance(outputs, Mapping) or not (expected := arrays_of(outputs)):
                raise InputError("outputs is empty or has names; accepted: arrays, in order")
            checker.add_arrays("output", expected)
        if outputs is not None or any(tolerance.values()):
            checker.add_arrays("input", arrays)
            names = [name for name, _ in arrays if name is not None]
            checker.case_keys = {**tolerance, **({"input_names": names} if names else {})}
        else:
            checker.input_arguments = checker.add_arrays("input", arrays)

        if save_to is None:
            return checker.all_at(path)
        if not isinstance(source, str | os.PathLike):
            if verdict := checker.all_at(path):
                return verdict
            path = _keep_kernel(checker.scratch / "source", Path(save_to))
        return checker.all_at(path, path_of(save_to))


_Arguments = ParamSpec("_Arguments")


def _asserting(checker: Callable[_Arguments, Verdict]) -> Callable[_Arguments, None]:
    def assert_passes(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> None:
        """Call `check`, and raise a MismatchError with its diagnosis unless it passes."""
        __tracebackhide__ = True  # pytest then shows the caller's line
        if not (verdict := checker(*args, **kwargs)):
            raise MismatchError(str(verdict))

    assert_passes.__qualname__ = assert_passes.__name__
    return assert_passes


assert_passes = _asserting(check)
