"""Hands a sweep's rows to an executor. Workers get bytes, never paths."""

import os
import pickle
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol, TypeAlias, runtime_checkable

from tilesim import _core
from tilesim._arguments import File, Importing, Machine, file_of
from tilesim._errors import InputError

Task: TypeAlias = tuple[int, bool]
Lines: TypeAlias = Generator[tuple[Task, str], None, None]

# Enough to keep a machine's workers evenly busy, though each carries the plan.
_CHUNKS = 64


@runtime_checkable
class DaskClient(Protocol):
    def get_executor(self, **options: Any) -> Executor: ...
    def submit(self, function: Callable[..., Any], /, *args: Any, **options: Any) -> Any: ...


@dataclass(frozen=True)
class Plan:
    """What all subjects of a sweep share."""

    axes: list[str]
    inputs: list[tuple[str | None, bytes]]
    labels: bytes | None
    compiling: tuple[bool, bool, Importing]
    max_cycles: str | None
    sanitize: bool | None
    against: File | None

    def study(self, subjects: list[tuple[bytes, File, Machine]]) -> _core.Study:
        return _core.Study(
            subjects,
            self.axes,
            self.inputs,
            self.labels,
            self.compiling,
            self.max_cycles,
            self.sanitize,
            self.against,
        )


@dataclass(frozen=True)
class _Subject:
    name: bytes
    contents: bytes
    settings: list[str]
    # With included files or external data: its own path and those, all from one folder.
    place: str
    beside: dict[str, bytes]

    def unpacked(self, folder: Path) -> tuple[bytes, File, Machine]:
        for relative, contents in self.beside.items():
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            (folder / relative).write_bytes(contents)
        if self.beside:
            (folder / self.place).parent.mkdir(parents=True, exist_ok=True)
        path = os.fsencode(folder / self.place) if self.beside else self.name
        return self.name, (path, self.contents), (None, self.settings)


def parcel_of(plan: Plan, files: list[File], study: _core.Study) -> bytes:
    """All that a worker needs in order to make the same study."""
    subjects = []
    for index, (name, contents) in enumerate(files):
        settings, program, included = study.needs(index)
        own, *others = (
            Path(os.path.normpath(Path.cwd() / os.fsdecode(path))) for path in [name, *included]
        )
        folder = os.path.commonpath([path.parent for path in [own, *others]])
        beside = {str(path.relative_to(folder)): file_of(path)[1] for path in others}
        subjects.append(
            _Subject(name, program or contents, settings, str(own.relative_to(folder)), beside)
        )
    if not any("define." in axis for axis in plan.axes):
        # Each program is fixed, and has been assembled and checked.
        fuse, compact, importing = plan.compiling
        plan = replace(
            plan, sanitize=False, against=None, compiling=(fuse, compact, (*importing[:5], []))
        )
    return pickle.dumps((plan, subjects))


def _unpack(parcel: bytes) -> _core.Study:
    plan: Plan
    plan, subjects = pickle.loads(parcel)
    if not any(subject.beside for subject in subjects):  # then a worker needs no disk at all
        return plan.study([subject.unpacked(Path()) for subject in subjects])
    _worker.folder = TemporaryDirectory()  # a model is read again for each size that is varied
    folder = _worker.folder.name
    return plan.study([one.unpacked(Path(folder, str(i))) for i, one in enumerate(subjects)])


# A worker keeps its last study, with the models loaded and the default outputs found.
_worker = threading.local()


def evaluate_rows(identity: str, parcel: bytes, tasks: list[Task]) -> list[str]:
    study: _core.Study | None = getattr(_worker, "study", None)
    if study is None or study.id() != identity:
        study = _worker.study = _unpack(parcel)
    if study.id() != identity:
        raise InputError(
            f"a worker's tilesim {_core.VERSION} makes another sweep of these files; "
            "accepted: the same tilesim everywhere"
        )
    return study.evaluate(tasks)


def evaluate_here(study: _core.Study, tasks: list[Task]) -> Lines:
    for task in tasks:
        yield task, study.evaluate([task])[0]


def hold_parcel(parcel: bytes) -> bytes:
    return parcel


class Workers:
    def __init__(
        self, executor: Executor | DaskClient, identity: str, parcel: bytes, chunksize: int | None
    ) -> None:
        self._identity = identity
        self._chunksize = chunksize
        self._parcel: Any = parcel
        if isinstance(executor, DaskClient):
            # As a task's result it is sent once, and unlike scattered data outlives any worker.
            self._parcel = executor.submit(hold_parcel, parcel, pure=False)
            executor = executor.get_executor(pure=False)
        self._executor = executor

    def evaluate(self, tasks: list[Task]) -> Lines:
        """Each task's line, in the order in which they end."""
        # A row with values may take as long as thousands without, so it goes alone and first.
        timed = [task for task in tasks if not task[1]]
        size = self._chunksize or len(timed) // _CHUNKS + 1
        chunks = [[task] for task in tasks if task[1]]
        chunks += [timed[start : start + size] for start in range(0, len(timed), size)]
        futures = {}
        try:
            for chunk in chunks:
                future = self._executor.submit(evaluate_rows, self._identity, self._parcel, chunk)
                futures[future] = chunk
            for future in as_completed(futures):
                yield from zip(futures[future], future.result(), strict=True)
        finally:
            for future in futures:
                future.cancel()
