"""Makes and checks the graph of one seed, in a process of its own, since the oracles can abort."""

import multiprocessing
import os
import shutil
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Literal

from .builder import Builder, OracleError
from .case import MismatchError
from .compare import check, describe
from .dice import Dice


@dataclass
class Outcome:
    seed: int
    verdict: Literal["agrees", "fails", "no oracle"]
    message: str = ""
    operators: list[str] = field(default_factory=list)
    refused_steps: list[str] = field(default_factory=list)


@dataclass
class Trials:
    """Seeds take the formats in turn."""

    formats: list[Callable[[Dice], Builder]]
    tilesim: Path
    failures: Path

    def outcome(self, seed: int) -> Outcome:
        builder = self.formats[seed % len(self.formats)](Dice(seed))
        operators = [node.op for step in builder.steps for node in step.nodes]
        outcome = Outcome(seed, "agrees", "", operators, builder.refused)
        try:
            check(builder, self.failures / str(seed), self.tilesim)
        except OracleError as error:
            outcome.verdict, outcome.message = "no oracle", str(error)
        except MismatchError as error:
            outcome.verdict, outcome.message = "fails", str(error)
            steps = "".join(f"{describe(step)}\n" for step in builder.steps)
            (self.failures / str(seed) / "failure.txt").write_text(f"{error}\n\n{steps}")
        return outcome

    def report(self, seed: int, parent: Connection) -> None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the oracles log there
        try:
            parent.send(self.outcome(seed))
        except Exception:
            parent.send(Outcome(seed, "fails", f"a fault in this script: {traceback.format_exc()}"))

    def run(self, seeds: range, jobs: int) -> Iterator[Outcome]:
        context = multiprocessing.get_context("fork")  # the oracles take seconds to import
        waiting = list(reversed(seeds))
        running: dict[Connection, int] = {}
        while waiting or running:
            while waiting and len(running) < jobs:
                reader, writer = context.Pipe(duplex=False)
                running[reader] = seed = waiting.pop()
                shutil.rmtree(self.failures / str(seed), ignore_errors=True)
                context.Process(target=self.report, args=(seed, writer), daemon=True).start()
                writer.close()
            ready = wait(list(running))
            reader = next(one for one in running if one in ready)
            seed = running.pop(reader)
            try:
                outcome = reader.recv()
            except EOFError:
                outcome = Outcome(seed, "no oracle", "it crashed")
            reader.close()
            if outcome.verdict != "fails":
                shutil.rmtree(self.failures / str(seed), ignore_errors=True)
            yield outcome
