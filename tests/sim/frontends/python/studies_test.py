"""The studies other than sweeps give what their commands give."""

from pathlib import Path

import numpy as np
import pytest
from common import EXAMPLES, MODEL, command

import tilesim

KERNEL = EXAMPLES / "kernels/matmul.s"


@pytest.fixture
def table():
    """A load of n bytes takes 5 + latency + n / bandwidth cycles. Here those are 70 and 4."""
    sizes = [64, 1024, 8192]
    for size in sizes:
        Path(f"{size}.s").write_text(f".input x, int8, [8KiB]\nload 0, x, [{size}]\nhalt")
    Path("t.csv").write_text("model,cycles\n" + "".join(f"{n}.s,{75 + n // 4}\n" for n in sizes))
    return Path("t.csv")


def test_a_calibration_finds_the_machine_and_its_values_serve_as_settings(table):
    vary = {"memory.latency": range(10, 101, 2), "memory.bytes_per_cycle": "1..12:1"}
    fit = tilesim.calibrate(table, vary)
    assert fit["fitted"] == {"memory.latency": "70", "memory.bytes_per_cycle": "4"}
    assert tilesim.run("64.s", settings=fit["fitted"]).report.cycles == 91

    flags = ["--vary", "memory.latency=10..100:2", "--vary", "memory.bytes_per_cycle=1..12:1"]
    assert fit.to_json() == command("calibrate", table, *flags, "--json", "-")
    assert str(fit) == command("calibrate", table, *flags).rstrip()


def test_a_calibration_refuses_bad_arguments(table):
    with pytest.raises(tilesim.InputError, match="`folds` is '0'"):
        tilesim.calibrate(table, folds=0)
    with pytest.raises(tilesim.InputError, match="vary is a list"):
        tilesim.calibrate(table, ["memory.latency=1,2"])
    with pytest.raises(tilesim.InputError, match=r"absent\.csv"):
        tilesim.calibrate("absent.csv")


def test_traffic_is_that_of_the_command():
    streams = ["R:0:256:4096:100:16", "W:65536:64:64:50:4"]
    result = tilesim.traffic(streams, settings={"memory.device": "hbm2"})
    assert result["bytes"] == 256 * 100 + 64 * 50
    words = ["traffic", "--stream", streams[0], "--stream", streams[1], "--set"]
    assert result.to_json() == command(*words, "memory.device=hbm2", "--json", "-")
    assert str(result) == command(*words, "memory.device=hbm2").rstrip()
    with pytest.raises(tilesim.InputError, match="no stream"):
        tilesim.traffic([])


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"accuracy": True}, ["--accuracy"]),
        ({"what_if": True}, ["--what-if"]),
        ({"what_if": True, "timing_only": True}, ["--what-if", "--timing-only"]),
    ],
)
def test_a_run_adds_the_studies_of_the_flags(options, flags):
    report = tilesim.run(MODEL, **options).report
    assert report.to_json() == command("run", MODEL, *flags, "--json", "-")
    assert set(str(report).splitlines()) <= set(command("run", MODEL, *flags).splitlines())


@pytest.mark.parametrize("bits", [32, 17])
def test_labels_give_the_accuracy_of_the_outputs(bits):
    pictures, classes = MODEL.with_name("pictures.npy"), MODEL.with_name("labels.txt")
    labels, settings = np.loadtxt(classes, int), {"numerics.accumulator_bits": bits}
    result = tilesim.run(MODEL, np.load(pictures), labels=labels, settings=settings, page=True)
    right = result.outputs[0].argmax(axis=1) == labels
    assert result.report["quality"]["top1_percent"] == 100 * right.mean()
    assert '"top1_percent"' in result.report.page
    flags = ["-i", pictures, "--labels", classes, "--set", f"numerics.accumulator_bits={bits}"]
    assert result.report.to_json() == command("run", MODEL, *flags, "--json", "-")


def test_the_profile_is_that_of_the_command():
    command("run", KERNEL, "--profile", "profile.txt")
    assert tilesim.run(KERNEL, profile=True).profile == Path("profile.txt").read_text()
    assert tilesim.run(KERNEL).profile is None


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (KERNEL, {"accuracy": True}, "this is a program"),
        (EXAMPLES / "llm/layers.csv", {"accuracy": True}, "without its weights"),
        (MODEL, {"what_if": True, "stream": True}, "found stream and what_if"),
        (MODEL, {"labels": [0]}, "labels need inputs"),
        (MODEL, {"labels": [0], "timing_only": True}, "found timing_only and labels"),
        (EXAMPLES / "llm/layers.csv", {"labels": [0]}, "labels need values"),
    ],
)
def test_a_study_that_cannot_be_made_is_refused(source, options, message):
    with pytest.raises(tilesim.InputError, match=message):
        tilesim.run(source, **options)


def test_a_cache_that_only_misses_leaves_the_memory_as_the_limit():
    """64 KiB come once through 4 bytes a cycle, however fast the cache's port is."""
    kernel = tilesim.assemble(".input x, int8, [64KiB]\nload 0, x, [64KiB]\nhalt")
    settings = {"memory.bytes_per_cycle": 4, "cache.size": "4KiB"}
    report = tilesim.run(kernel, settings=settings).report
    assert (report["lower_bound"]["bandwidth"], report["limited_by"]) == (16384, "bandwidth")


def test_on_several_cores_a_busy_row_has_a_bound_within_its_cycles():
    for row in tilesim.run(MODEL, settings={"cores": 4}).report["operators"]:
        assert row["lower_bound"]["cycles"] <= row["cycles"]
        assert row["lower_bound"]["cycles"] > 0 or row["compute_cycles"] < 200


def test_a_list_of_mappings_keeps_each_whole():
    mappings = ["row,bank,column,group,channel", "row,column,bank,group,channel"]
    result = tilesim.sweep(MODEL, {"memory.mapping": mappings}, settings={"memory.device": "hbm2"})
    assert [row["status"] for row in result.rows] == ["ok", "ok"]
