"""Compares tilesim with TFLite's reference kernels and onnxruntime on random small graphs.

Even seeds give TFLite graphs, and odd ones ONNX graphs. It needs
`pip install tensorflow-cpu==2.19.1 onnx onnxruntime tqdm`.
"""

import argparse
import os
import sys
import textwrap
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from .trial import Outcome, Trials


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m scripts.random_graphs", description=__doc__)
    add = parser.add_argument
    add("--count", type=int, default=2000, help="graphs to compare (default: %(default)s)")
    add("--seed", type=int, default=0, help="that of the first graph (default: %(default)s)")
    add("--jobs", type=int, default=os.cpu_count(), help="graphs at a time (default: %(default)s)")
    add("--tilesim", type=Path, default=Path("build/bin/tilesim"), help="default: %(default)s")
    add(
        "--failures",
        type=Path,
        default=Path("build/random_graphs"),
        help="gets a folder for each seed that fails (default: %(default)s)",
    )
    add("--verbose", action="store_true", help="also print what the oracles refuse")
    arguments = parser.parse_args()
    if arguments.count < 1 or arguments.jobs < 1:
        parser.error("--count and --jobs must be 1 or more")
    if not arguments.tilesim.is_file():
        parser.error(f"{arguments.tilesim} is missing; run scripts/build")
    arguments.tilesim = arguments.tilesim.resolve()
    return arguments


def summarize(name: str, operators: list[str], outcomes: list[Outcome]) -> None:
    verdicts = Counter(outcome.verdict for outcome in outcomes)
    compared = [outcome for outcome in outcomes if outcome.verdict != "no oracle"]
    counts = Counter(dict.fromkeys(operators, 0))
    counts.update(op for outcome in compared for op in outcome.operators)
    print(f"\n{name}: {verdicts['agrees']} graphs agree, {verdicts['fails']} fail.")
    print(
        f"Not counted: {verdicts['no oracle']} graphs that the oracle could not run, and "
        f"{sum(len(outcome.refused_steps) for outcome in outcomes)} operators that it refused."
    )
    print(textwrap.fill(" ".join(f"{op}:{count}" for op, count in sorted(counts.items())), 100))


def main() -> int:
    arguments = parse_arguments()
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    from . import onnx, tflite  # slow, so not before --help

    trials = Trials([tflite.random_graph, onnx.random_graph], arguments.tilesim, arguments.failures)
    outcomes: list[Outcome] = []
    compared = 0
    with tqdm(total=arguments.count, unit="graph", disable=None) as progress:
        while compared < arguments.count:
            first = arguments.seed + len(outcomes)
            seeds = range(first, first + arguments.count - compared)
            for outcome in trials.run(seeds, arguments.jobs):
                outcomes.append(outcome)
                if outcome.verdict != "no oracle":
                    compared += 1
                    progress.update()
                if outcome.verdict == "fails" or (arguments.verbose and outcome.message):
                    progress.write(f"seed {outcome.seed} {outcome.verdict}: {outcome.message}")
                for refusal in outcome.refused_steps if arguments.verbose else []:
                    progress.write(f"seed {outcome.seed}: the oracle refuses {refusal}")

    for turn, (name, recipes) in enumerate([("TFLite", tflite.RECIPES), ("ONNX", onnx.RECIPES)]):
        operators = [op for recipe in recipes for op in recipe.ops.split()]
        summarize(name, operators, [outcome for outcome in outcomes if outcome.seed % 2 == turn])
    return int(any(outcome.verdict == "fails" for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
