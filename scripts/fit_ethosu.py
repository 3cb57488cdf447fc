#!/usr/bin/env python3
"""Fit the Ethos-U presets to Arm's model, and then again with each network left out in turn.

    scripts/fit_ethosu.py CYCLES.csv

The table has the columns model (a file NETWORK_CONFIG_vela.tflite, by its path from the table),
config, cycles and cycles_ideal_memory. The core's overheads are fitted to the last of these, and
only then the weights' read-ahead and the U65's burst size to the cycles.
"""

from __future__ import annotations

import argparse
import csv
import json
import statistics
import subprocess
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

TILESIM = str(Path(__file__).parent.parent / "build/bin/tilesim")
CORE = ["ethosu.job_cycles=0..40:4", "ethosu.block_cycles=0..96:8", "ethosu.bus_latency=0..32:4"]
MEMORY = ["ethosu.weight_read_ahead=512..4096:512", "dma.burst_bytes=64,128"]
IDEAL_MEMORY = (
    "memory.latency=0 memory.bytes_per_cycle=16 memory.duplex=true constants.latency=0 "
    "constants.bytes_per_cycle=32 ethosu.axi1_write_latency=0 ethosu.axi0_period=0 "
    "ethosu.axi1_period=0 ethosu.axi0_reads=32 ethosu.axi0_writes=32 ethosu.axi1_reads=32 "
    "ethosu.axi1_writes=32"
)


@dataclass(frozen=True)
class Row:
    """A line of the table that `tilesim calibrate` reads."""

    model: Path
    config: str
    setting: str
    cycles: int


@dataclass(frozen=True)
class Measurement:
    network: str
    real: Row
    ideal: Row


def read_table(table: Path) -> list[Measurement]:
    def measurement(row: dict[str, str]) -> Measurement:
        # A row's own setting comes last, so the U55 keeps the bursts of Arm's driver.
        setting = "dma.burst_bytes=64" if "u55" in row["config"] else ""
        model = table.parent.resolve() / row["model"]
        real = Row(model, row["config"], setting, int(row["cycles"]))
        ideal = replace(real, setting=IDEAL_MEMORY, cycles=int(row["cycles_ideal_memory"]))
        return Measurement(row["model"].partition(f"_{row['config']}")[0], real, ideal)

    with table.open(encoding="utf-8-sig", newline="") as file:
        return [measurement(row) for row in csv.DictReader(file)]


def calibrate(tilesim: str, rows: list[Row], axes: list[str]) -> Any:
    with tempfile.NamedTemporaryFile("w", suffix=".csv", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, list(asdict(rows[0])))
        writer.writeheader()
        writer.writerows(map(asdict, rows))
        table.flush()
        command = [tilesim, "calibrate", table.name, "-q", "--folds=1", "--json=-"]
        return json.loads(subprocess.check_output(command + [f"--vary={axis}" for axis in axes]))


def fit(tilesim: str, rows: list[Row], axes: list[str]) -> list[str]:
    return [f"{key}={value}" for key, value in calibrate(tilesim, rows, axes)["fitted"].items()]


def fit_in_stages(tilesim: str, measured: list[Measurement]) -> list[str]:
    core = fit(tilesim, [one.ideal for one in measured], CORE)
    return fit(tilesim, [one.real for one in measured], core + MEMORY)


def errors(tilesim: str, rows: list[Row], values: list[str]) -> list[float]:
    found = calibrate(tilesim, rows, values)["rows"]
    return [abs(row["simulated"] / row["measured"] - 1) for row in found]


def summary(sizes: list[float]) -> str:
    return f"mean {statistics.mean(sizes):.1%}, worst {max(sizes):.1%} of {len(sizes)} rows"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("table", type=Path)
    parser.add_argument("--tilesim", default=TILESIM)
    options = parser.parse_args()
    measured = read_table(options.table)

    values = fit_in_stages(options.tilesim, measured)
    print(*values, sep="\n")
    for title, rows in [
        ("With ideal memory", [one.ideal for one in measured]),
        ("Fitted to all networks", [one.real for one in measured]),
    ]:
        print(f"# {title}: {summary(errors(options.tilesim, rows, values))}")

    unseen: list[float] = []
    for network in dict.fromkeys(one.network for one in measured):
        values = fit_in_stages(options.tilesim, [one for one in measured if one.network != network])
        rows = [one.real for one in measured if one.network == network]
        found = errors(options.tilesim, rows, values)
        print(f"# {network}, left out: {summary(found)}, with {' '.join(values)}")
        unseen += found
    print(f"# Each left out in turn: {summary(unseen)}")


if __name__ == "__main__":
    main()
