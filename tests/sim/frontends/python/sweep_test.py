import multiprocessing
import os
import shutil
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from common import EXAMPLES, MODEL, SHAPES, command

import tilesim

ROWS = {"matrix.rows": [4, 8, 16]}


class Elsewhere(Executor):
    """Runs each task in an empty folder, where relative paths lead nowhere."""

    def __init__(self):
        Path("empty").mkdir()
        context = multiprocessing.get_context("spawn")
        self.pool = ProcessPoolExecutor(1, context, os.chdir, ("empty",))

    def submit(self, function, /, *args):
        return self.pool.submit(function, *args)

    def shutdown(self, wait=True):
        self.pool.shutdown(wait)


@pytest.fixture(params=["none", "threads", "processes"])
def executor(request):
    if request.param == "none":
        yield None
        return
    with ThreadPoolExecutor(3) if request.param == "threads" else Elsewhere() as made:
        yield made


def test_rows_with_labels_and_numerics_are_those_of_the_command(executor):
    labels = np.loadtxt(SHAPES / "labels.txt", int)
    vary = {"scratchpad.size": "256,16KiB", "numerics.accumulator_bits": range(17, 21)}
    result = tilesim.sweep(
        MODEL,
        vary | {"numerics.overflow": ["wrap", "fault"]},
        np.load(SHAPES / "pictures.npy"),
        labels=labels,
        executor=executor,
    )
    words = ["sweep", MODEL, "-i", SHAPES / "pictures.npy", "--labels", SHAPES / "labels.txt"]
    words += ["--vary", "scratchpad.size=256,16KiB", "--vary", "numerics.accumulator_bits=17..20"]
    words += ["--vary", "numerics.overflow=wrap,fault"]
    assert result.to_csv() == command(*words, "--csv", "-")
    assert f"{result}\n" == command(*words)
    assert {"ok", "overflow"} <= {row["status"].split(":")[0] for row in result.rows}


def test_workers_need_no_model_settings_file_or_included_file(executor):
    shutil.copy(MODEL, "model.tflite")
    Path("mine.toml").write_text('extends = "ethos-u55-256"\n[vector]\nlanes = 8\n')
    Path("data.bin").write_bytes(bytes(64))
    Path("kernel.s").write_text('.data table\n.incbin "data.bin"\nhalt\n')
    write_model_with_external_data(Path("onnx"))
    files = ["model.tflite", "kernel.s", "onnx/add.onnx"]
    result = tilesim.sweep(files, ROWS, config="mine.toml", executor=executor, chunksize=2)
    assert result.to_csv() == command(
        "sweep", *files, "--vary", "matrix.rows=4,8,16", "-c", "mine.toml", "--csv", "-"
    )
    assert [row["status"] for row in result.rows] == ["ok"] * 9


def write_model_with_external_data(folder):
    """y = x + w for four floats, in Protobuf's wire format with the field numbers of onnx.proto."""

    def message(*fields):
        return b"".join(
            bytes([number << 3, value])
            if isinstance(value, int)
            else bytes([number << 3 | 2, len(value)]) + value
            for number, value in fields
        )

    floats = message((1, message((1, 1), (2, message((1, message((1, 4))))))))
    location = message((1, b"location"), (2, b"data/w"))
    graph = message(
        (1, message((1, b"x"), (1, b"w"), (2, b"y"), (4, b"Add"))),
        (5, message((1, 4), (2, 1), (8, b"w"), (13, location), (14, 1))),
        (11, message((1, b"x"), (2, floats))),
        (12, message((1, b"y"), (2, floats))),
    )
    (folder / "data").mkdir(parents=True)
    (folder / "data/w").write_bytes(np.arange(4, dtype=np.float32).tobytes())
    (folder / "add.onnx").write_bytes(message((1, 8), (7, graph), (8, message((2, 13)))))


def test_rows_have_typed_values_and_make_a_data_frame():
    program = tilesim.assemble(EXAMPLES / "kernels/abs.s")
    vary = {("vector.lanes", "scratchpad.alignment"): [(8, 16), (16, 64)], "clock_mhz": [0.5]}
    result = tilesim.sweep(program, vary | {"matrix.depthwise": [True]})
    first, second = result.rows
    alone = tilesim.run(program, settings={"vector.lanes": 8, "clock_mhz": 0.5}).report
    assert list(first.values())[:7] == [
        *(8, 16, 0.5, True),
        *("<Program>", alone.cycles, alone["latency_ms"]),
    ]
    assert second["status"].startswith("does not fit") and second["cycles"] is None
    frame = result.to_pandas()
    assert list(frame.columns) == list(first) and list(frame["pareto"]) == [True, False]
    assert "<iframe" in result._repr_html_() and "<canvas" in result.page


def test_an_interrupted_sweep_resumes_in_python_or_in_the_command():
    def stop_at_two(done, _):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tilesim.sweep(MODEL, ROWS, csv="rows.csv", progress=stop_at_two)
    shutil.copy("rows.csv", "theirs.csv")
    seen = []
    result = tilesim.sweep(MODEL, ROWS, csv="rows.csv", progress=lambda *both: seen.append(both))
    command("sweep", MODEL, "--vary", "matrix.rows=4,8,16", "--csv", "theirs.csv")
    assert seen == [(3, 3)]
    assert result.to_csv() == Path("rows.csv").read_text() == Path("theirs.csv").read_text()


def test_an_executors_failure_is_raised_and_cancels_the_other_tasks():
    futures = []

    class Failing(Executor):
        def submit(self, *_):
            futures.append(Future())
            if len(futures) == 2:
                futures[-1].set_exception(OSError("a worker is lost"))
            return futures[-1]

    with pytest.raises(OSError, match="a worker is lost"):
        tilesim.sweep(MODEL, ROWS, executor=Failing())
    assert [future.cancelled() for future in futures] == [True, False, True]


@pytest.mark.parametrize(
    ("source", "vary", "message"),
    [
        (MODEL, {"matrix.rows": [0]}, "^vary matrix.rows=0: "),
        (MODEL, {"matrix.rows": 4}, "accepted: a string, or some values"),
        (MODEL, {("matrix.rows", "matrix.cols"): [4, 8]}, "accepted: a value for each key"),
        ([MODEL, MODEL], ROWS, "has one twice"),
    ],
)
def test_a_bad_sweep_is_refused_before_it_starts(source, vary, message):
    with pytest.raises(tilesim.InputError, match=message):
        tilesim.sweep(source, vary)
