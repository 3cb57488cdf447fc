"""A model with its inputs and a machine, as a folder that tilesim runs."""

import json
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .builder import Builder
from .dice import Dice
from .graph import Array, Graph


class MismatchError(Exception):
    """tilesim failed, or gave other values."""


def random_machine(dice: Dice) -> list[str]:
    settings = dice.some(
        **{
            "scratchpad.size": dice.pick("4KiB", "4KiB", "5000", "8KiB", "16KiB", "64KiB", "1MiB"),
            "scratchpad.alignment": dice.pick(1, 4, 8, 32, 64),
            "vector.lanes": dice.pick(1, 8, 24, 128),
            "matrix.rows": dice.pick(3, 8, 64),
            "matrix.cols": dice.pick(5, 8, 32),
            "matrix.depthwise": dice.pick("true", "false"),
            "params.near_reach": dice.pick(0, 64, 512),
            "sequencer.queue_depth": dice.pick(1, 2, 64),
            "memory.latency": dice.pick(0, 300),
            "matrix.dataflow": "output_stationary",
            "matrix.pipelined": "true",
            "vector.line_buffers": "true",
            "schedule.keep_tensors": "false",
            "schedule.overlap_loads": "false",
        }
    )
    flags = [flag for flag in ("--no-fuse", "--no-compact") if dice.chance(0.15)]
    return flags + [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


class Case:
    def __init__(self, folder: Path, builder: Builder, graph: Graph, tilesim: Path) -> None:
        self.folder = folder
        self.graph = graph
        self.model = folder / builder.file_name
        folder.mkdir(parents=True)
        builder.save(graph, self.model)
        got = str(folder / "got")
        self.command = [str(tilesim), "run", str(self.model), "-o", got, "--dump", got]
        for i, tensor in enumerate(graph.inputs()):
            np.save(folder / f"input_{i}.npy", tensor.value)
            self.command += ["-i", str(folder / f"input_{i}.npy")]
        self.command += random_machine(builder.dice)

    def dumped(self) -> dict[str, Array]:
        """By name."""
        index = json.loads((self.folder / "got" / "index.json").read_text())
        return {one["name"]: np.load(self.folder / "got" / one["file"]) for one in index["tensors"]}

    def expect(self, outputs: Sequence[Array], lsb: int = 0, atol: float = 0) -> None:
        for i, value in enumerate(outputs):
            np.save(self.folder / f"output_{i}.npy", value)
        description: dict[str, object] = {"model": self.model.name}
        if lsb or atol:
            why = "the largest bound on any element, from scripts/random_graphs/bounds.py"
            description |= {"lsb": lsb, "atol": atol, "why": why}
        description["command"] = shlex.join(self.command)
        (self.folder / "case.json").write_text(json.dumps(description, indent=1) + "\n")

    def run(self) -> list[Array]:
        try:
            done = subprocess.run(self.command, capture_output=True, text=True, timeout=300)
        except subprocess.TimeoutExpired as error:
            raise MismatchError(f"{self.folder}: no result after {error.timeout} s") from error
        if done.returncode != 0:
            raise MismatchError(f"{self.folder}: status {done.returncode}: {done.stderr.strip()}")
        count = len(self.graph.outputs)
        return [np.load(self.folder / "got" / f"output_{i}.npy") for i in range(count)]
