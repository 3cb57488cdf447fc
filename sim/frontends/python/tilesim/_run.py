from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from tilesim import _core
from tilesim._arguments import (
    Array,
    Defines,
    Dims,
    Inputs,
    Names,
    Settings,
    Source,
    StrPath,
    arrays_of,
    file_of,
    from_npy,
    heading_of,
    importing_of,
    limit_of,
    machine_of,
    path_of,
    to_npy,
)
from tilesim._errors import InputError, text_of
from tilesim._report import Report


@dataclass(frozen=True, eq=False)
class RunResult:
    """The outputs in the model's order, the report, and `tensors` and `profile` if asked for."""

    outputs: list[Array]
    report: Report
    tensors: dict[str, Array] = field(repr=False)
    profile: str | None = field(default=None, repr=False)

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def _refuse_together(given: bool, keyword: str, **others: bool | None) -> None:
    for other, is_given in others.items():
        if given and is_given:
            raise InputError(f"found {keyword} and {other}; accepted: one of them")


def run(
    source: Source,
    inputs: Inputs | None = None,
    *,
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
    timing_only: bool = False,
    sanitize: bool | None = None,
    dump: bool = False,
    page: bool = False,
    profile: bool = False,
    accuracy: bool = False,
    what_if: bool = False,
    labels: ArrayLike | None = None,
    debug_db: StrPath | None = None,
    stream: bool = False,
    state: Mapping[str, str | None] | None = None,
    generate: int | None = None,
) -> RunResult:
    """Run a model, a program or a file of assembly text, as `tilesim run` does.

    `inputs` is an array, a list of them in the model's order, or a dict by name. Each may be a
    batch. Without any, they are seeded random data. With `page`, the report has a timeline.
    A program or assembly text is sanitized unless `sanitize` is False, and a model if it is True.

    `dump` keeps each operator's result, and `profile` the cycles of each source line. `accuracy`,
    `what_if` and `labels`, the right class for each input, add to the report what those flags do.

    What Vela has compiled runs on its Ethos-U, and is sanitized as a program is. `debug_db` is the
    path of Vela's debug database, which names its rows.

    With `stream`, a batch is a sequence in which state carries over. `state` names the output
    that continues an input, or None, where the model does not show that. With `generate`, a
    language model picks so many tokens after its prompt, and those are the one output.
    """
    of_values = {"accuracy": accuracy, "labels": labels is not None}
    _refuse_together(timing_only, "timing_only", sanitize=sanitize, dump=dump, **of_values)
    _refuse_together(stream, "stream", generate=generate is not None, what_if=what_if, **of_values)
    _refuse_together(generate is not None, "generate", what_if=what_if, **of_values)
    if state is not None and not (stream and isinstance(state, Mapping)):
        raise InputError("state is given; accepted: a dict, together with stream=True")
    file, machine = file_of(source), machine_of(config, settings)
    outputs, dumped, report, table, html, lines = _core.run(
        file,
        machine,
        arrays_of(inputs),
        (fuse, compact, importing_of(dims, signature, weights, from_, to, defines)),
        limit_of(max_cycles),
        not timing_only,
        sanitize,
        (dump, profile, accuracy, what_if, None if labels is None else to_npy(labels)),
        heading_of([file[0]], machine) if page else None,
        None if debug_db is None else path_of(debug_db),
        (
            stream,
            limit_of(generate),
            [f"{name}={output or ''}" for name, output in (state or {}).items()],
        ),
    )
    uses = Counter(name for name, _, _ in dumped)
    return RunResult(
        [from_npy(output) for output in outputs],
        Report(text_of(report), text_of(table), text_of(html) if html else None),
        {
            text_of(name if uses[name] == 1 else b"%s#%s" % (name, unique)): from_npy(values)
            for name, unique, values in dumped
        },
        text_of(lines) if profile else None,
    )
