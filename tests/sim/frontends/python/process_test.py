"""tilesim as a guest in a process: memory, threads, signals, forks and the exit."""

import contextlib
import ctypes
import gc
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from common import ENDLESS, EXAMPLES, MODEL, SHAPES, output_of

import tilesim

IMAGE = np.load(SHAPES / "input_0.npy")
ANSWER = np.load(SHAPES / "output_0.npy")
FOREVER = f"tilesim.run(tilesim.assemble({ENDLESS!r}), max_cycles=10**15)"


class MallInfo(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


def holdings():
    """Bytes that malloc has handed out, Python's blocks, mappings and open files."""
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallInfo
    counts = mallinfo().counts
    mapped, in_use = counts[4], counts[7]
    return np.array(
        [
            mapped + in_use,
            sys.getallocatedblocks(),
            len(Path("/proc/self/maps").read_text().splitlines()),
            len(list(Path("/proc/self/fd").iterdir())),
        ]
    )


def test_a_thousand_runs_and_faults_keep_nothing():
    stuck = tilesim.assemble("wait from=load, to=vector\nhalt")

    def work(times):
        for _ in range(times):
            assert (tilesim.run(MODEL, IMAGE).outputs[0] == ANSWER).all()
            with contextlib.suppress(tilesim.FaultError):
                tilesim.run(stuck)

    work(100)
    before = holdings()
    work(1000)
    # The least that could leak from each run is malloc's 32 bytes, or one of the others.
    assert (holdings() - before < [32_000, 1000, 1000, 1]).all()


def test_threads_get_the_results_that_they_would_get_alone():
    def work(index):
        settings = {"matrix.rows": 2 + index % 8}
        result = tilesim.run(MODEL, IMAGE, settings=settings)
        with pytest.raises(tilesim.FaultError, match=f"limit of {index + 1}\\b"):
            tilesim.run(MODEL, max_cycles=index + 1)
        return (
            result.outputs[0].tolist(),
            result.report.to_json(),
            tilesim.compile(MODEL, settings=settings),
            tilesim.sweep(EXAMPLES / "kernels/abs.s", {"vector.lanes": [index + 1]}).to_csv(),
            tilesim.check(SHAPES, settings=settings).passed,
        )

    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(work, range(48)))
    assert together == [work(index) for index in range(48)]
    assert all(result[0] == ANSWER.tolist() for result in together)


@pytest.mark.parametrize(
    "call",
    [
        lambda endless: tilesim.run(endless, max_cycles=10**15),
        lambda endless: tilesim.sweep(endless, {"matrix.rows": [4]}, max_cycles=10**15),
    ],
)
def test_ctrl_c_ends_an_endless_run_and_leaves_the_simulator_whole(call):
    endless = tilesim.assemble(ENDLESS)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    # That the timer's thread runs at all shows that the GIL is free.
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        call(endless)
    assert (tilesim.run(MODEL, IMAGE).outputs[0] == ANSWER).all()


def test_ctrl_c_ends_a_wait_for_another_thread_whose_run_does_not_hold_up_the_exit():
    script = f"""
import os, signal, threading, time, tilesim
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=lambda: {FOREVER}, daemon=True).start()
time.sleep(0.3)
try:
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    {FOREVER}
except KeyboardInterrupt:
    print("interrupted")
"""
    assert output_of(sys.executable, "-c", script) == "interrupted\n"


def test_a_child_that_is_forked_while_another_thread_runs_can_run():
    script = f"""
import os, threading, tilesim
def work():
    while True:
        tilesim.run({str(MODEL)!r})
threading.Thread(target=work, daemon=True).start()
for _ in range(10):
    if os.fork() == 0:
        os._exit(tilesim.run({str(MODEL)!r}).outputs[0].size)
    print(os.waitstatus_to_exitcode(os.wait()[1]), end="", flush=True)
"""
    assert output_of(sys.executable, "-c", script) == "4" * 10


def test_it_prints_nothing_and_imports_no_extra():
    script = f"""
import sys, tilesim
tilesim.sweep({str(MODEL)!r}, {{"matrix.rows": [4]}})._repr_html_()
sys.exit(bool({{"pandas", "dask"}} & sys.modules.keys()))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout + done.stderr == b""
