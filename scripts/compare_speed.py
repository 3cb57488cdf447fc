"""Compare tilesim's CPU time for each further input of a batch with that of a runtime.

pip install ai-edge-litert onnxruntime
python scripts/compare_speed.py MODEL [INPUT.npy ...] [-- FLAGS OF tilesim run]

A TFLite model goes to XNNPACK and an ONNX model to onnxruntime, each on one thread.
"""

import argparse
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Word = str | Path
Arrays = list[NDArray[Any]]


class Runtime(Protocol):
    name: str

    def made_up_inputs(self) -> Arrays: ...
    def infer(self, inputs: Arrays) -> None: ...


def random_array(shape: list[int], dtype: Any) -> NDArray[Any]:
    return np.random.default_rng(0).integers(0, 256, shape).astype(dtype)


class Xnnpack:
    name = "XNNPACK"

    def __init__(self, model: Path) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self.interpreter = Interpreter(str(model), num_threads=1)
        self.interpreter.allocate_tensors()
        self.inputs = self.interpreter.get_input_details()

    def made_up_inputs(self) -> Arrays:
        return [random_array(tensor["shape"], tensor["dtype"]) for tensor in self.inputs]

    def infer(self, inputs: Arrays) -> None:
        for tensor, values in zip(self.inputs, inputs, strict=True):
            self.interpreter.set_tensor(tensor["index"], values)
        self.interpreter.invoke()


class OnnxRuntime:
    name = "onnxruntime"

    def __init__(self, model: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(model, options)
        self.names = [tensor.name for tensor in self.session.get_inputs()]

    def made_up_inputs(self) -> Arrays:
        sys.exit("Give an array for each input: " + ", ".join(self.names))

    def infer(self, inputs: Arrays) -> None:
        self.session.run(None, dict(zip(self.names, inputs, strict=True)))


def command_seconds(*command: Word) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return used() - before


def seconds_each(runtime: Runtime, runs: list[Arrays]) -> float:
    runtime.infer(runs[0])  # so that its weights are in the cache
    before = time.process_time()
    for inputs in runs:
        runtime.infer(inputs)
    return (time.process_time() - before) / len(runs)


def input_flags(runs: list[Arrays], stem: Path) -> list[Word]:
    flags: list[Word] = []
    for index, arrays in enumerate(zip(*runs, strict=True)):
        path = stem.with_suffix(f".{index}.npy")
        np.save(path, np.stack(arrays))
        flags += ["-i", path]
    return flags


def compare(options: argparse.Namespace, flags: list[str], folder: Path) -> None:
    is_onnx = options.model.suffix == ".onnx"
    runtime: Runtime = OnnxRuntime(options.model) if is_onnx else Xnnpack(options.model)
    first = [np.load(path) for path in options.inputs] or runtime.made_up_inputs()
    # They all differ: each array is shifted along by its place in the batch.
    runs = [[np.roll(array, shift) for array in first] for shift in range(options.batch)]
    run = [options.tilesim, "run", options.simulated or options.model, "-o", folder, *flags]
    one = [*run, *input_flags(runs[:1], folder / "one")]
    many = [*run, *input_flags(runs, folder / "many")]
    log = subprocess.run([*one, "--verbose"], check=True, capture_output=True, text=True).stderr

    def further_input() -> float:
        return (command_seconds(*many) - command_seconds(*one)) / (len(runs) - 1)

    rivals: dict[str, Callable[[], float]] = {
        runtime.name: lambda: seconds_each(runtime, runs),
        "tilesim, each further input": further_input,
        "tilesim, a whole process": lambda: command_seconds(*one),
        "  with --sanitize": lambda: command_seconds(*one, "--sanitize"),
    }
    # They take turns, so that a busy spell of the host slows them all.
    rounds = [{name: take() for name, take in rivals.items()} for _ in range(options.repeats)]
    seconds = {name: statistics.median(taken[name] for taken in rounds) for name in rivals}
    print(f"{options.model}, {len(runs)} inputs,", *re.findall(r"with the \w+ kernels", log))
    for name, taken in seconds.items():
        print(f"{name:30}{1000 * taken:10.2f} ms{taken / seconds[runtime.name]:9.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("inputs", type=Path, nargs="*", help="for TFLite, random codes will do")
    parser.add_argument("--simulated", type=Path, help="such as what Vela has made of the model")
    parser.add_argument("--tilesim", type=Path, default=Path("build/bin/tilesim"))
    parser.add_argument("--batch", type=int, default=100, help="inputs of one `tilesim run`")
    parser.add_argument("--repeats", type=int, default=5, help="of which the median is taken")
    own = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    with tempfile.TemporaryDirectory() as folder:
        compare(parser.parse_args(sys.argv[1:own]), sys.argv[own + 1 :], Path(folder))


if __name__ == "__main__":
    main()
