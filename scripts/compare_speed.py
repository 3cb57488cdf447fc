"""Compare tilesim's CPU time on a model with TFLite's reference kernels, XNNPACK and SCALE-Sim.

pip install tensorflow-cpu==2.19.1 scalesim==3.0.0 'numpy<2'
python scripts/compare_speed.py MODEL.tflite [INPUT.npy]

It also needs GNU time, for the peak of memory.
"""

import argparse
import contextlib
import importlib.util
import io
import json
import math
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

Resolver = tf.lite.experimental.OpResolverType
Word = str | Path

# tilesim's `default`: a 16 x 16 array that holds the weights, 256 KiB and 16 bytes a cycle.
SCALE_SIM_SETTINGS = """
[general]
run_name = default
[run_presets]
InterfaceBandwidth = USER
UseRamulatorTrace = False
[architecture_presets]
ArrayHeight = 16
ArrayWidth = 16
IfmapSramSzkB = 96
FilterSramSzkB = 96
OfmapSramSzkB = 64
IfmapOffset = 0
FilterOffset = 10000000
OfmapOffset = 20000000
Dataflow = ws
Bandwidth = 16
ReadRequestBuffer = 32
WriteRequestBuffer = 32
[sparsity]
SparsitySupport = false
[layout]
""" + "".join(
    f"{name}CustomLayout = False\n{name}SRAMBankBandwidth = 10\n"
    f"{name}SRAMBankNum = 10\n{name}SRAMBankPort = 2\n"
    for name in ("Ifmap", "Filter")
)
SCALE_SIM_MACS = 10_000_000  # a whole network would take it minutes


def command_seconds(*command: Word) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return used() - before


def peak_megabytes(*command: Word) -> float:
    """A child of this process would start from TensorFlow's own peak."""
    done = subprocess.run(["time", "-f", "%M", *command], check=True, capture_output=True)
    return int(done.stderr.split()[-1]) * 1024 / 1e6


class Tflite:
    """One thread. With the automatic resolver, XNNPACK takes the operators that it has."""

    def __init__(self, model: Path, resolver: Any) -> None:
        self.interpreter = tf.lite.Interpreter(
            str(model), num_threads=1, experimental_op_resolver_type=resolver
        )
        self.interpreter.allocate_tensors()
        self.input = self.interpreter.get_input_details()[0]

    def infer(self, values: NDArray[Any]) -> NDArray[Any]:
        self.interpreter.set_tensor(self.input["index"], values)
        self.interpreter.invoke()
        return np.asarray(
            self.interpreter.get_tensor(self.interpreter.get_output_details()[0]["index"])
        )

    def seconds_each(self, batch: NDArray[Any]) -> float:
        self.infer(batch[0])  # so that its weights are in the cache
        before = time.process_time()
        for values in batch:
            self.infer(values)
        return (time.process_time() - before) / len(batch)


def scale_sim_rate(model: Tflite, folder: Path) -> float:
    """MACs a second, on the model's first ordinary convolutions."""
    from scalesim.scale_sim import scalesim

    shapes = {t["index"]: t["shape"].tolist() for t in model.interpreter.get_tensor_details()}
    layers, layouts, macs = ["name,"], ["name,"], 0
    for op in model.interpreter._get_ops_details():
        if op["op_name"] != "CONV_2D" or macs >= SCALE_SIM_MACS:
            continue
        _, height, width, filters = shapes[op["outputs"][0]]
        _, rows, columns, depth = shapes[op["inputs"][1]]
        sizes = (height + rows - 1, width + columns - 1, rows, columns, depth, filters, 1)
        layers.append(f"c{op['index']}," + "".join(f"{size}," for size in sizes))
        layouts.append(f"c{op['index']}," + "1," * 20)
        macs += height * width * filters * rows * columns * depth
    if macs == 0:
        return math.nan
    files = {
        "config": SCALE_SIM_SETTINGS,
        "topology": "\n".join(layers),
        "layout": "\n".join(layouts),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    paths = {name: str(folder / name) for name in files}
    before = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        scalesim(save_disk_space=True, verbose=False, **paths).run_scale(str(folder / "results"))
    return macs / (time.process_time() - before)


def inputs_for(model: Tflite, given: Path | None, count: int) -> NDArray[Any]:
    """They all differ: one array, shifted along by its place in the batch."""
    shape, dtype = model.input["shape"], model.input["dtype"]
    first = np.load(given) if given else np.random.default_rng(0).integers(0, 256, shape)
    return np.stack([np.roll(first.astype(dtype), shift) for shift in range(count)])


def compare(options: argparse.Namespace, folder: Path) -> None:
    reference = Tflite(options.model, Resolver.BUILTIN_REF)
    xnnpack = Tflite(options.model, Resolver.AUTO)
    run = (options.tilesim, "run", options.model, "-o", folder, "-i")
    one, many = folder / "one.npy", folder / "many.npy"
    np.save(one, inputs_for(reference, options.input, 1)[0])
    command_seconds(*run, one, "--json", folder / "report.json")
    report = json.loads((folder / "report.json").read_text())
    macs = sum(operator["macs"] for operator in report["operators"])
    batch = inputs_for(reference, options.input, options.batch)
    np.save(many, batch)

    # They take turns, so that a busy spell of the host slows them all.
    few = batch[:3]
    rivals: dict[str, Callable[[], float]] = {
        "reference kernels": lambda: reference.seconds_each(few),
        "XNNPACK": lambda: xnnpack.seconds_each(batch),
        "tilesim, cold": lambda: command_seconds(*run, one),
        "  with --sanitize": lambda: command_seconds(*run, one, "--sanitize"),
        "  with --trace": lambda: command_seconds(*run, one, "--trace", folder / "trace.json"),
        "tilesim, per input": lambda: command_seconds(*run, many) / len(batch),
    }
    rounds = [{name: take() for name, take in rivals.items()} for _ in range(options.repeats)]
    seconds = {name: statistics.median(one[name] for one in rounds) for name in rivals}
    last = np.load(folder / "output_0.npy")[-1]
    if not np.array_equal(last, reference.infer(batch[-1])):
        print("The last output differs from the reference kernels'.")
    if importlib.util.find_spec("scalesim"):
        seconds["SCALE-Sim, scaled"] = macs / scale_sim_rate(reference, folder)

    ours = seconds["tilesim, per input"]
    print(f"{options.model}: {macs:,} MACs, {report['cycles']:,} cycles")
    print(f"{'':20}{'ms':>12}{'M MACs/s':>12}{'/ per input':>13}")
    for name, taken in seconds.items():
        print(f"{name:20}{1000 * taken:12.2f}{macs / taken / 1e6:12.1f}{taken / ours:13.2f}")
    for over, under in (
        ("tilesim, per input", "XNNPACK"),
        ("tilesim, cold", "reference kernels"),
        ("  with --sanitize", "tilesim, cold"),
        ("  with --trace", "tilesim, cold"),
    ):
        print(f"{over.strip()} / {under}: {seconds[over] / seconds[under]:.2f}")
    print(
        f"peak: {peak_megabytes(*run, one):.0f} MB cold, {peak_megabytes(*run, many):.0f} MB batch"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path, help="with one input")
    parser.add_argument("input", type=Path, nargs="?", help="by default, random codes")
    parser.add_argument("--tilesim", type=Path, default=Path("build/bin/tilesim"))
    parser.add_argument("--batch", type=int, default=100, help="inputs of one `tilesim run`")
    parser.add_argument("--repeats", type=int, default=5, help="of which the median is taken")
    with tempfile.TemporaryDirectory() as folder:
        compare(parser.parse_args(), Path(folder))


if __name__ == "__main__":
    main()
