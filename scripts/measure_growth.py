"""Show how tilesim's CPU time and memory grow with ten times the work, of several kinds.

pip install onnx
python scripts/measure_growth.py

It also needs GNU time.
"""

import argparse
import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx

Words = list[str | Path]
CHANNELS = 16
CONFIG = Path(__file__).parent.parent / "examples/llm/config.json"


def network(folder: Path, layers: int, height: int, width: int) -> Words:
    """Quantized 3 x 3 convolutions and residual sums, in turn."""
    node, constant = onnx.helper.make_node, onnx.numpy_helper.from_array
    random = np.random.default_rng(0)
    constants = [
        constant(np.array(0.05, np.float32), "scale"),
        constant(np.array(0.002, np.float32), "weight_scale"),
        constant(np.array(0, np.int8), "zero"),
    ]
    nodes = []
    for i in range(layers):
        nodes.append(node("DequantizeLinear", [f"q{i}", "scale", "zero"], [f"x{i}"]))
        if i % 2 == 0:
            weights = random.integers(-127, 128, (CHANNELS, CHANNELS, 3, 3), dtype=np.int8)
            constants.append(constant(weights, f"c{i}"))
            nodes.append(node("DequantizeLinear", [f"c{i}", "weight_scale", "zero"], [f"w{i}"]))
            nodes.append(node("Conv", [f"x{i}", f"w{i}"], [f"y{i}"], pads=[1] * 4))
        else:
            nodes.append(node("Add", [f"x{i}", f"x{i - 1}"], [f"y{i}"]))
        nodes.append(node("QuantizeLinear", [f"y{i}", "scale", "zero"], [f"q{i + 1}"]))
    first, last = (
        onnx.helper.make_tensor_value_info(
            name, onnx.TensorProto.INT8, [1, CHANNELS, height, width]
        )
        for name in ("q0", f"q{layers}")
    )
    graph = onnx.helper.make_graph(nodes, "chain", [first], [last], constants)
    path = folder / "model.onnx"
    onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)]), path)
    return ["run", path, "-o", folder]


def batch(folder: Path, runs: int) -> Words:
    np.save(folder / "batch.npy", np.ones((runs, CHANNELS, 32, 32), np.int8))
    return [*network(folder, 4, 32, 32), "-i", folder / "batch.npy"]


def assembly(folder: Path, lines: int) -> Words:
    path = folder / "kernel.s"
    path.write_text(
        "".join(f"vadd {i % 64 * 64}, 8192, 16384, [64]\n" for i in range(lines)) + "halt\n"
    )
    return ["run", path, "--no-sanitize"]  # it reads bytes that nothing wrote


def sweep(folder: Path, points: int) -> Words:
    model = network(folder, 4, 32, 32)[1]
    return ["sweep", model, "-j", "1", "--vary", f"memory.latency=1..{points}"]


def cores(folder: Path, count: int) -> Words:
    """Each core has the same work."""
    return [*network(folder, 8, 64 * count, 256), "--set", f"cores={count}"]


def tokens(folder: Path, count: int) -> Words:
    return ["run", CONFIG, "--dim", "tokens=1", "--generate", str(count)]


KINDS: dict[str, tuple[int, Callable[[Path, int], Words]]] = {
    "layers": (1_000, lambda folder, size: network(folder, size, 16, 16)),
    "rows of a tensor": (1_000, lambda folder, size: network(folder, 4, size, 256)),
    "inputs of a batch": (1_000, batch),
    "lines of assembly": (50_000, assembly),
    "points of a sweep": (50, sweep),
    "cores": (4, cores),
    "generated tokens": (4, tokens),
}


def measure(command: Words) -> tuple[float, float]:
    """Seconds and megabytes, the least of three runs."""
    found = []
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)  # GNU time has only hundredths
        done = subprocess.run(["time", "-f", "%M", *command], check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        found.append((seconds, int(done.stderr.split()[-1]) * 1024 / 1e6))
    return min(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tilesim", type=Path, default=Path("build/bin/tilesim"))
    tilesim = parser.parse_args().tilesim
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind, (size, make) in KINDS.items():
            (seconds, memory), (more_seconds, more_memory) = (
                measure([tilesim, *make(folder, size * times)]) for times in (1, 10)
            )
            print(
                f"{size:,} {kind}: {seconds:.3f} s, {memory:.0f} MB; ten times as many: "
                f"{more_seconds:.2f} s ({more_seconds / seconds:.1f}x), "
                f"{more_memory:.0f} MB ({more_memory / memory:.1f}x)"
            )


if __name__ == "__main__":
    main()
