#!/usr/bin/env python3
"""Measures `tilesim check`: changes one thing in a sound kernel, and sees what the check says.

A mutant is harmless if it executes the same tile instructions, in at least the same order. Any
other that assembles counts as harmful. It is caught if the check fails, and located if the first
finding has the changed line, or that of the first instruction which the change spoils.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from mutation.behaviour import Listing, behaviour_of, first_spoiled
from mutation.mutants import KINDS, Mutant, Mutator

ROOT = Path(__file__).resolve().parent.parent
TILESIM = os.environ.get("TILESIM", ROOT / "build/bin/tilesim")
MOST_DRAWS = 20


def tilesim(*arguments: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([TILESIM, *map(str, arguments)], capture_output=True, text=True)


def listing_of(path: Path) -> Listing | None:
    program = path.with_suffix(".tsp")
    if tilesim("asm", path, "-o", program).returncode != 0:
        return None
    return Listing(tilesim("disasm", program).stdout)


@dataclass(frozen=True)
class Trial:
    kernel: str
    mutant: Mutant
    caught: bool
    located: bool
    exact: bool
    finding: str


class Subject:
    """A kernel, in a copy of its folder."""

    def __init__(self, kernel: Path, model: Path, scratch: Path) -> None:
        self.folder = shutil.copytree(kernel.parent, scratch, copy_function=shutil.copyfile)
        self.folder.chmod(0o700)
        self.name, self.model, self.text = kernel.name, model, kernel.read_text()
        verdict, listing = (
            self.check(self.folder / kernel.name),
            listing_of(self.folder / kernel.name),
        )
        if listing is None or not verdict["passed"] or verdict["findings"]:
            sys.exit(f"{kernel} is not sound: {verdict['summary']}")
        self.listing, self.behaviour = listing, behaviour_of(listing)
        self.left_out = Counter[str]()

    def check(self, path: Path) -> dict[str, Any]:
        done = tilesim(
            "check", path, "--against", self.model, "--json", "-", "-o", path.with_suffix("")
        )
        verdict: dict[str, Any] = json.loads(done.stdout)["checks"][0]
        if verdict["status"] == "bug":
            sys.exit(f"{path.read_text()}\n{verdict['summary']}")
        return verdict

    def harmful(self, random: Random) -> Iterator[tuple[Mutant, Path, int]]:
        """Each with its file, and the first line that it spoils."""
        mutator, seen = Mutator(self.text, self.listing, random), set()
        for _ in range(MOST_DRAWS):
            drawn = [mutant for mutant in mutator.draw() if mutant not in seen]
            for mutant in random.sample(drawn, len(drawn)):
                seen.add(mutant)
                path = self.folder / f"mutant_{len(seen)}.s"
                path.write_text(mutant.applied_to(self.text))
                if (listing := listing_of(path)) is None:
                    self.left_out["refused by the assembler"] += 1
                elif (spoiled := first_spoiled(self.behaviour, behaviour_of(listing))) is None:
                    self.left_out["harmless"] += 1
                else:
                    yield mutant, path, spoiled

    def trial(self, mutant: Mutant, path: Path, spoiled: int) -> Trial:
        verdict = self.check(path)
        first = (verdict["findings"] or [{"line": None, "message": verdict["summary"]}])[0]
        line = None if first["message"].endswith("is unknown") else first["line"]
        located, exact = line in (mutant.old.line, spoiled), line == mutant.old.line
        finding = f"spoils {spoiled}; {first['line']}: {first['message']}"
        return Trial(self.name, mutant, not verdict["passed"], located, exact, finding)


def row(title: str, trials: list[Trial]) -> str:
    counts = [sum(getattr(one, key) for one in trials) for key in ("caught", "located", "exact")]
    return f"{title:<16}{len(trials):>8}" + "".join(f"{n / len(trials):>10.1%}" for n in counts)


def report(trials: list[Trial], verbose: bool) -> None:
    for one in trials:
        if not one.caught or (verbose and not one.located):
            change = f"{one.mutant.old.text()} -> {one.mutant.new.text() or 'nothing'}"
            what = "not located" if one.caught else "NOT CAUGHT"
            print(f"{one.kernel}:{one.mutant.old.line}: {what}: {change}\n    {one.finding}")
    print(f"{'':<16}{'harmful':>8}{'caught':>10}{'located':>10}{'own line':>10}")
    for kernel in dict.fromkeys(one.kernel for one in trials):
        print(row(kernel, [one for one in trials if one.kernel == kernel]))
    for kind in KINDS:
        if own := [one for one in trials if one.mutant.kind == kind]:
            print(row(kind, own))
    print(row("all", trials))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pairs", nargs="+", metavar="KERNEL.s[=MODEL]", help="by default, KERNEL.onnx"
    )
    parser.add_argument("--count", type=int, default=80, help="harmful mutants of each kernel")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--caught", type=float, default=0, help="fail below this percentage")
    parser.add_argument("--located", type=float, default=0, help="fail below this percentage")
    parser.add_argument("-v", "--verbose", action="store_true", help="list those not located too")
    options = parser.parse_args()

    trials: list[Trial] = []
    left_out = Counter[str]()
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        for number, pair in enumerate(options.pairs):
            kernel, _, model = pair.partition("=")
            model = model or Path(kernel).with_suffix(".onnx")
            subject = Subject(Path(kernel), Path(model), Path(scratch, str(number)))
            mutants = islice(
                subject.harmful(Random(f"{options.seed} {subject.name}")), options.count
            )
            trials += [
                job.result() for job in [pool.submit(subject.trial, *one) for one in mutants]
            ]
            left_out += subject.left_out
    if not trials:
        sys.exit("there is no harmful mutant")
    report(trials, options.verbose)
    print("left out:", ", ".join(f"{n} {why}" for why, n in sorted(left_out.items())) or "none")
    caught, located = sum(one.caught for one in trials), sum(one.located for one in trials)
    return int(
        100 * caught < options.caught * len(trials) or 100 * located < options.located * len(trials)
    )


if __name__ == "__main__":
    sys.exit(main())
