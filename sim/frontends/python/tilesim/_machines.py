"""Studies of a machine by itself."""

from tilesim import _core
from tilesim._arguments import (
    Axes,
    Dims,
    Names,
    Settings,
    StrPath,
    axes_of,
    importing_of,
    limit_of,
    machine_of,
    names_of,
    path_of,
)
from tilesim._errors import text_of
from tilesim._report import Figures


def calibrate(
    table: StrPath,
    vary: Axes | None = None,
    *,
    folds: int | None = None,
    config: StrPath | None = None,
    settings: Settings | None = None,
    dims: Dims | None = None,
    signature: str | None = None,
    weights: str | None = None,
    from_: Names | None = None,
    to: Names | None = None,
    fuse: bool = True,
    compact: bool = True,
) -> Figures:
    """Fit the settings in `vary` to a CSV file of measured cycles, as `tilesim calibrate` does.

    The result's "fitted" can be given as `settings`. Without `vary`, the machine is only compared
    with the table.
    """
    text, summary = _core.calibrate(
        path_of(table),
        axes_of(vary or {}),
        machine_of(config, settings),
        (fuse, compact, importing_of(dims, signature, weights, from_, to)),
        limit_of(folds),
    )
    return Figures(text_of(text), text_of(summary))


def traffic(
    streams: Names, *, config: StrPath | None = None, settings: Settings | None = None
) -> Figures:
    """Send streams to the machine's memory, as `tilesim traffic` does.

    Each is "R" or "W", and then ":BASE:RUN_BYTES:STRIDE:RUNS:IN_FLIGHT".
    """
    text, summary = _core.traffic(names_of(streams, "streams"), machine_of(config, settings))
    return Figures(text_of(text), text_of(summary))
