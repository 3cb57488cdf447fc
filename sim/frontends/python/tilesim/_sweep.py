from __future__ import annotations

import csv as csv_module
import io
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from html import escape
from itertools import count, takewhile
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from tilesim import _core
from tilesim._arguments import (
    Axes,
    Defines,
    Dims,
    Inputs,
    Names,
    Settings,
    Source,
    StrPath,
    arrays_of,
    axes_of,
    file_of,
    heading_of,
    importing_of,
    limit_of,
    machine_of,
    path_of,
    to_npy,
)
from tilesim._display import data_frame, html_frame
from tilesim._errors import InputError, text_of
from tilesim._workers import DaskClient, Lines, Plan, Task, Workers, evaluate_here, parcel_of

if TYPE_CHECKING:
    import pandas


class SweepResult:
    """A row for each point and file, with the columns of the CSV. It prints as its summary."""

    def __init__(self, csv: str, summary: str, page: str) -> None:
        self._csv, self._summary, self._page = csv, summary, page
        self._rows = _rows_of(csv)

    @property
    def rows(self) -> list[dict[str, Any]]:
        """A metric is None where the point cannot run."""
        return self._rows

    @property
    def page(self) -> str:
        """The page of `sweep --html`."""
        return self._page

    def to_csv(self) -> str:
        """The text of `sweep --csv`."""
        return self._csv

    def to_pandas(self) -> pandas.DataFrame:
        return data_frame(self._rows)

    def __repr__(self) -> str:
        return f"<SweepResult: {len(self._rows):,} rows>"

    def __str__(self) -> str:
        return self._summary.rstrip()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>{html_frame(self._page)}"


def _values_of(words: Sequence[str]) -> Sequence[Any]:
    """A varied setting's column has one type. With units, such as 64KiB, it stays text."""
    kinds: list[Callable[[str], Any]] = [int, float, {"true": True, "false": False}.__getitem__]
    for kind in kinds:
        try:
            return [kind(word) for word in words]
        except (ValueError, KeyError):
            continue
    return words


def _rows_of(text: str) -> list[dict[str, Any]]:
    header, *lines = csv_module.reader(io.StringIO(text))
    columns: dict[str, Sequence[Any]] = dict(zip(header, zip(*lines, strict=True), strict=True))
    model, status = header.index("model"), header.index("status")
    for key in header[:model]:
        columns[key] = _values_of(columns[key])
    for metric in header[model + 1 : status]:
        kind = int if metric in _core.WHOLE_METRICS else float
        columns[metric] = [kind(word) if word else None for word in columns[metric]]
    columns["pareto"] = [word == "1" for word in columns["pareto"]]
    return [dict(zip(header, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def sweep(
    source: Source | Sequence[Source],
    vary: Axes,
    inputs: Inputs | None = None,
    *,
    labels: ArrayLike | None = None,
    against: Source | None = None,
    config: StrPath | None = None,
    settings: Settings | None = None,
    defines: Defines | None = None,
    dims: Dims | None = None,
    signature: str | None = None,
    weights: str | None = None,
    from_: Names | None = None,
    to: Names | None = None,
    fuse: bool = True,
    compact: bool = True,
    max_cycles: int | None = None,
    sanitize: bool | None = None,
    csv: StrPath | None = None,
    executor: Executor | DaskClient | None = None,
    chunksize: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> SweepResult:
    """Run one source, or each of a list, at every point of a grid, as `tilesim sweep` does.

    `vary` gives each key its values, or text such as "16KiB..1MiB:x2". A tuple of keys takes
    tuples of values. The key "define.NAME" varies a kernel's constant, and with `against`, only the
    points count at which a kernel computes that model.

    Rows are added to the file `csv` as they end, and a later call resumes from
    it. They run on `executor`, `chunksize` to a task, or else in this process. `progress` is
    called with the number of rows that are done, and that of all.
    """
    if chunksize is not None and chunksize < 1:
        raise InputError(f"chunksize is {chunksize}; accepted: 1 or more")
    sources: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    files = [file_of(one, f" {i}" if len(sources) > 1 else "") for i, one in enumerate(sources)]
    names = [name for name, _ in files]
    if not names or len(set(names)) < len(names):
        raise InputError("the list of sources is empty, or has one twice; accepted: each once")
    machine = machine_of(config, settings)
    plan = Plan(
        axes_of(vary),
        arrays_of(inputs),
        None if labels is None else to_npy(labels),
        (fuse, compact, importing_of(dims, signature, weights, from_, to, defines)),
        limit_of(max_cycles),
        sanitize,
        None if against is None else file_of(against),
    )
    journal = None if csv is None else path_of(csv)
    with closing(plan.study([(file[0], file, machine) for file in files])) as study:
        if journal is not None:
            study.resume(journal)
        if executor is None:
            _find_rows(study, partial(evaluate_here, study), progress)
        else:
            workers = Workers(executor, study.id(), parcel_of(plan, files, study), chunksize)
            _find_rows(study, workers.evaluate, progress)
        result = SweepResult(*map(text_of, study.finish(heading_of(names, machine), journal)))
    if crashed := [row["status"] for row in result.rows if row["status"].startswith("crashed:")]:
        warnings.warn(f"{len(crashed)} of the rows {crashed[0]}", RuntimeWarning, stacklevel=2)
    return result


def _find_rows(
    study: _core.Study,
    evaluate: Callable[[list[Task]], Lines],
    progress: Callable[[int, int], object] | None,
) -> None:
    done = study.known()
    for tasks in takewhile(bool, map(study.round, count())):
        with closing(evaluate(tasks)) as lines:
            for task, line in lines:
                study.accept(task, line)
                done += 1
                if progress is not None:
                    progress(done, study.size())
