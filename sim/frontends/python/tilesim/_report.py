from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from tilesim._display import data_frame, html_frame, html_table

if TYPE_CHECKING:
    import pandas

_SHOWN = {
    "name": "{}",
    "op": "{}",
    "cycles": "{:,}",
    "compute_cycles": "{:,}",
    "traffic_cycles": "{:,}",
    "setup_cycles": "{:,}",
    "utilisation": "{:.1%}",
    "limited_by": "{}",
}


class Figures(Mapping[str, Any]):
    """A mapping with the keys of a command's `--json`. It prints as the command's table."""

    def __init__(self, text: str, table: str | None) -> None:
        self._text = text
        self._fields: dict[str, Any] = json.loads(text)
        self._table = table

    def to_json(self) -> str:
        """The text of `--json`."""
        return self._text

    def __getitem__(self, key: str) -> Any:
        return self._fields[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return f"<Figures: {', '.join(self)}>"

    def __str__(self) -> str:
        return (self._table or self._text).rstrip()


class Report(Figures):
    """Where the cycles went: a mapping with the keys of the JSON report."""

    def __init__(self, text: str, table: str | None = None, page: str | None = None) -> None:
        super().__init__(text, table)
        self._page = page

    @property
    def cycles(self) -> int:
        return int(self["cycles"])

    @property
    def core(self) -> str:
        """Which core ran: "tilesim", or an Ethos-U such as "ethos-u55-128"."""
        return str(self.get("core", "tilesim"))

    @property
    def cpu_operators(self) -> list[dict[str, Any]]:
        """Those that Vela left to the CPU, which `cycles` leaves out."""
        return list(self.get("cpu_operators", []))

    @property
    def page(self) -> str | None:
        """The page of `run --html`, if the run was asked for one."""
        return self._page

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each operator."""
        return data_frame(self["operators"])

    def __repr__(self) -> str:
        return f"<Report: {self._totals()}>"

    def __str__(self) -> str:
        return self._table.rstrip() if self._table else self._totals()

    def _totals(self) -> str:
        where = "" if self.core == "tilesim" else f" on the {self.core}"
        return f"{self.cycles:,} cycles, {self['latency_ms']:.4g} ms{where}"

    def _repr_html_(self) -> str:
        rows = [*self["operators"], {**self, "name": "total", "op": ""}]
        cells = ([form.format(row[key]) for key, form in _SHOWN.items()] for row in rows)
        table = html_table(_SHOWN, cells, self._totals())
        if self.cpu_operators:
            keys = ("name", "op", "cycles")
            cells = ([_SHOWN[key].format(row[key]) for key in keys] for row in self.cpu_operators)
            table += html_table(keys, cells, "left to the CPU, and not in the total")
        return table + html_frame(self._page) if self._page else table
