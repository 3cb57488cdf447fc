"""Planted bugs, each of which must be traced to the line that it was planted in."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from common import BUILD, EXAMPLES, MODEL, command

import tilesim

KERNELS = EXAMPLES / "kernels"
ABS = EXAMPLES / "tutorial/abs.onnx"
SOUND = [
    *(
        KERNELS / f"{name}.s"
        for name in ["conv", "long_product", "matmul", "pool", "residual", "softmax"]
    ),
    EXAMPLES / "dense/dense.s",
    EXAMPLES / "tutorial/abs.s",
]


def planted(name, *edits):
    """The file k.s, its model, and the line of the first edit."""
    [kernel] = [path for path in SOUND if path.stem == name]
    shutil.copytree(kernel.parent, ".", dirs_exist_ok=True)
    text = kernel.read_text()
    line = text[: text.index(edits[0][0])].count("\n") + 1
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    Path("k.s").write_text(text)
    return "k.s", kernel.with_suffix(".onnx"), line


def model_of(text):
    header = '<ir_version: 10, opset_import: ["" : 23]>'
    Path("m.onnx").write_bytes(onnx.parser.parse_model(header + text).SerializeToString())
    return "m.onnx"


def failing(*arguments):
    done = subprocess.run(
        [BUILD / "bin/tilesim", *map(str, arguments)], capture_output=True, text=True
    )
    assert done.returncode in (1, 2, 3)
    return done


@pytest.mark.parametrize("kernel", SOUND, ids=lambda path: path.stem)
def test_a_sound_kernel_has_no_finding(kernel):
    verdict = tilesim.check(kernel, against=kernel.with_suffix(".onnx"))
    assert verdict and verdict.findings == ()


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("abs", "src=x", "src=x, src_strides=[14, 1]", "src_strides=[15, 1] in place of [14, 1]"),
        ("abs", "src_zero=4", "src_zero=-4", "src_zero=4 in place of -4 in block 'rescale'"),
        ("abs", "scale=0.5, dst", "scale=2, dst", "scale=0.5 in place of 2"),
        ("dense", "r4, TILE * N", "r4, TILE * 32", "imm=2560 in place of 2048"),
        ("dense", "li r2, FULL", "li r2, FULL - 1", "imm=4 in place of 3"),
        ("dense", "shape=[REST, N]\n  halt", "shape=[REST - 1, N]\n  halt", "shape=[44, 40]"),
        ("matmul", "src=inputs + r4", "src=inputs", "src=inputs + r4 in place of inputs"),
        ("residual", "base, adding - filtering", "base, 0", "offset=64 in place of 0"),
        ("softmax", "vexp dst", "vsqrt dst", "vexp in place of vsqrt"),
        ("softmax", "kind=how,", "kind=how, window=[48],", "in macro 'along_rows' called at"),
    ],
)
def test_a_repair_names_the_line(name, old, new, said):
    kernel, model, line = planted(name, (old, new))
    first = tilesim.check(kernel, against=model).findings[0]
    assert (first.file, first.line) == ("k.s", line) and said in first.message


def test_the_chain_has_passes_blocks_and_the_elements_that_are_read():
    kernel, model, _ = planted("dense", ("r3, TILE * K", "r3, TILE * K - 8"))
    details = tilesim.check(kernel, against=model).details
    assert "k.s:35: mconv, in pass 2 of 4; p1 has block 'rescale', from k.s:27" in details
    assert "k.s:32: load of x[63, 92..99] and x[64, 0..91], in pass 2 of 4" in details
    assert "x[63, 92..99] and x[64, 0..91]; the model reads x[64, 0..99]" in details


def test_a_missing_parameter_load_is_found_at_the_instruction_that_it_spoils():
    kernel, model, line = planted(
        "residual", ("params=sum", "params=filter"), ("  pload.near sum", "#")
    )
    first = tilesim.check(kernel, against=model).findings[0]
    assert first.line == line and "block 'adding' in p1 in place of 'filtering'" in first.message


def test_a_block_that_would_fault_is_no_repair():
    # Read as a mean's block, 'other' has the divisor 0.
    kernel, model, _ = planted(
        "pool",
        ("summing, reduce,", "other, abs, multiplier=0\n.block summing, mean, divisor=2,"),
        ("scale=0.03125, dst_zero=-5", "scale=0.03125, dst_zero=9"),
        ("vreduce kind=sum,", "vmean"),
    )
    printed = failing("check", kernel, "--against", model).stdout
    assert "ReduceSum 'totals' is wrong" in printed and "repair " not in printed


def test_with_two_bugs_it_says_only_what_it_knows():
    stride, zero = ("src=x", "src=x, src_strides=[14, 1]"), ("dst_zero=-100", "dst_zero=-7")
    kernel, model, line = planted("abs", stride, ("dst=y", "dst=y, dst_strides=[1, 256]"))
    verdict = tilesim.check(kernel, against=model)
    assert "the model reads x[0, 1]" in verdict.details and "repair " not in verdict.details
    kernel, model, line = planted("abs", ("  vabs", "  vabs"), zero, ("src_zero=4", "src_zero=9"))
    assert tilesim.check(kernel, against=model).findings[0].line == line  # the only arithmetic
    kernel, model, _ = planted("softmax", ("vexp dst", "vsin dst"), ("sum, vdiv", "sum, vadd"))
    assert tilesim.check(kernel, against=model).findings[0].message.endswith("is unknown")


def test_a_race_and_a_deadlock_are_found_where_the_wait_is_missed():
    kernel, model, line = planted("conv", ("  wait from=load, to=matrix", ""))
    first = tilesim.check(kernel, against=model).findings[0]
    assert first.line == line + 1 and first.message.startswith("race")
    kernel, model, line = planted("conv", ("  signal from=load, to=matrix", ""))
    first = tilesim.check(kernel, against=model).findings[0]
    assert first.line == line + 1 and first.message.startswith("deadlock")


def test_a_compiled_program_is_traced_by_instruction_number():
    text = """m (int32[4, 6] x) => (int32[3, 6] y) <int64[1] a = {%d}, int64[1] b = {%d}>
        { s = Slice(x, a, b) y = Neg(s) }"""
    program = tilesim.compile(model_of(text % (0, 3)))
    verdict = tilesim.check(program, against=model_of(text % (1, 4)))
    assert "x[0, 0]; the model reads x[1, 0]" in verdict.details
    assert "#" in verdict.details and " at word " in verdict.details
    assert verdict.findings[0].line is None and verdict.findings[0].message.startswith("word ")


def test_cores_and_stored_answers_are_traced_without_a_model():
    x = np.random.default_rng(1).integers(-127, 128, (2, 1024), np.int8)
    text = (KERNELS / "cores.s").read_text()
    Path("k.s").write_text(text.replace("li r2, N", "li r2, N / 2"))
    verdict = tilesim.check("k.s", x, outputs=np.abs(x).max(axis=0))
    assert "on core 1: load of x[0, " in verdict.details
    assert verdict.findings[0].line == text.splitlines().index("  li r2, N") + 1


def test_a_gather_is_followed_through_its_indices():
    Path("k.s").write_text("""
        .input table, int8, [9, 4]
        .input ids, int32, [2], range=[0, 8]
        .output y, int8, [2, 4]
        .buffer picked, int32, [2]
        .buffer rows, int8, [2, 4]
        load picked, ids
        load.indexed rows, table, picked, src_strides=[3, 0, 1]
        sync load, store
        store y, rows
        halt""")
    model = model_of(
        "m (int8[9, 4] table, int32[2] ids) => (int8[2, 4] y) { y = Gather(table, ids) }"
    )
    inputs = [np.arange(36, dtype=np.int8).reshape(9, 4), np.array([2, 5], np.int32)]
    verdict = tilesim.check("k.s", inputs, against=model)
    assert "table[1, 2] and ids[0]; the model reads table[2, 0] and ids[0]" in verdict.details
    assert verdict.findings[0].line == 8


def test_a_float_sum_may_round_either_way_only_beside_a_tie():
    model = model_of("""m (int8[128, 200] x) => (int8[128, 200] y)
        <float s = {0.05}, int8 z = {0}, float t = {0.03}, float[1] g = {1}>
        { r = DequantizeLinear(x, s, z) n = RMSNormalization<epsilon = 1e-5>(r, g)
          y = QuantizeLinear(n, t, z) }""")
    text = """
        .input x, int8, [128, 200]
        .output y, int8, [128, 200]
        .data k, float32, [3]
        .values float32, [0.0000125, 1e-5, %s]
        .buffer c, float32, [3]
        .buffer codes, int8, [128, 200]
        .buffer f, float32, [128, 200]
        .buffer squares, float32, [128, 200]
        .buffer each, float32, [128, 1]
        load c, k
        load codes, x
        sync load, vector
        vconvert f, codes
        vmul squares, f, f
        vreduce sum, each, squares
        vmul each, each, c[0]
        vadd each, each, c[1]
        vsqrt each, each
        vdiv each, c[2], each
        vmul f, f, each
        vconvert codes, f
        sync vector, store
        store y, codes
        halt"""
    assert tilesim.check(tilesim.assemble(text % 1.66666667), against=model, runs=60)
    assert not tilesim.check(tilesim.assemble(text % 1.6668), against=model)


def test_findings_are_printed_for_editors_and_stored_as_json():
    kernel, model, line = planted("abs", ("src=x", "src=x, src_strides=[14, 1]"))
    Path("typo.s").write_text("nop\n  lod 0, 0, [1]")
    arguments = ["check", kernel, "typo.s", "abs.s", "--against", model, "--json"]
    lines = failing(*arguments, "out.json").stdout.splitlines()
    assert any(one.startswith(f"k.s:{line}: y[1, 0] is wrong; with") for one in lines)
    assert any(one.startswith("typo.s:2: unknown mnemonic") for one in lines)
    result = json.loads(Path("out.json").read_text())
    assert result == json.loads(failing(*arguments, "-").stdout)
    assert (result["passed"], result["failed"]) == (1, 2)
    assert [check["status"] for check in result["checks"]] == ["values", "input", "ok"]
    assert result["checks"][0]["findings"][0]["line"] == line
    assert result["checks"][2]["cycles"] == tilesim.run("abs.s").report.cycles
    assert f"k.s:{line}:" in failing("check", "tilesim-failures").stdout
    assert failing(*arguments, "abs.s").returncode == 2  # which it does not replace


def test_runs_and_seed_choose_the_inputs():
    kernel = EXAMPLES / "tutorial/abs.s"
    for runs in (1, 5, 40):
        assert f"in {runs} run" in tilesim.check(kernel, against=ABS, runs=runs).summary
    assert "in 3 runs" in command("check", MODEL, "--runs", "3", "--seed", "2")
    kernel, model, _ = planted("abs", ("params=p1", "params=p1, round=away"))
    counts = [tilesim.check(kernel, against=model, seed=seed).summary for seed in (5, 5, 6)]
    assert counts[0] == counts[1] != counts[2]
    with pytest.raises(tilesim.InputError, match="number of runs is '0'"):
        tilesim.check(kernel, against=model, runs=0)


def test_a_saved_failure_keeps_its_defines():
    kernel = EXAMPLES / "tutorial/pipelined.s"
    assert not tilesim.check(kernel, against=ABS, defines={"PARTS": 7}, save_to="case")
    assert not tilesim.check("case") and tilesim.check("case", defines={"PARTS": 4})
    with pytest.raises(tilesim.InputError, match="accepted with -D: assembly text"):
        tilesim.run(MODEL, defines={"N": 1})


def test_each_point_of_a_sweep_has_the_cycles_of_the_edited_file():
    text = (EXAMPLES / "tutorial/pipelined.s").read_text()
    Path("k.s").write_text(text)
    vary = {"define.PARTS": [1, 4, 16], "scratchpad.alignment": [16, 64]}
    for row in tilesim.sweep("k.s", vary).rows:
        Path("edited.s").write_text(text.replace("PARTS, 2", f"PARTS, {row['define.PARTS']}"))
        settings = {"scratchpad.alignment": row["scratchpad.alignment"]}
        assert row["cycles"] == tilesim.run("edited.s", settings=settings).report.cycles
    with pytest.raises(tilesim.InputError, match="no constant 'PRTS'"):
        tilesim.sweep("k.s", {"define.PRTS": [1]})


def test_only_right_points_count_also_on_workers_without_the_files():
    Path("a/b").mkdir(parents=True)
    shutil.copy(EXAMPLES / "tutorial/pipelined.s", "a/all.s")
    Path("a/b/k.s").write_text('.include "../all.s"')
    vary = {"define.PARTS": [0, 2, 7]}
    here = tilesim.sweep("a/b/k.s", vary, against=ABS)
    assert [row["status"].partition(":")[0] for row in here.rows] == ["does not fit", "ok", "wrong"]
    assert "define.PARTS=0: does not fit" in str(here) and "define.PARTS=7: wrong" in str(here)
    with ProcessPoolExecutor(1) as pool:
        there = tilesim.sweep("a/b/k.s", vary, against=ABS, executor=pool)
    assert [row["cycles"] for row in there.rows] == [row["cycles"] for row in here.rows]
    assert tilesim.sweep("a/b/k.s", vary).rows[2]["status"].startswith("fault: the sanitizer")
    with pytest.raises(tilesim.Error, match="wrong at every point"):
        tilesim.sweep("a/b/k.s", {"vector.lanes": [8]}, against=ABS, defines={"PARTS": 7})


def test_the_profile_has_conflicts_causes_and_distances():
    kernel, model = KERNELS / "softmax.s", KERNELS / "softmax.onnx"
    command("run", kernel, "--profile", "lines.txt", "--against", model, "--json", "r.json")
    heading, *rows, total, bound, compiled = (
        line.split() for line in Path("lines.txt").read_text().splitlines()
    )
    report = json.loads(Path("r.json").read_text())
    conflicts = report["units"]["vector"]["overhead_cycles"]["bank_conflicts"]
    assert int(total[heading.index("conflicts")]) == conflicts > 0
    assert "wait_store" in [row[heading.index("waits_for")] for row in rows]
    assert f"{report['lower_bound']['cycles']:,}" in bound
    assert f"{tilesim.run(model).report.cycles:,}" in compiled
    assert "as the kernel does" in failing("run", kernel, "--profile", "-", "--against", ABS).stderr


def test_the_mutation_tool_measures_and_can_fail():
    def measure(*more):
        script = EXAMPLES.parent / "scripts/mutate_kernels.py"
        return subprocess.run(
            [sys.executable, script, KERNELS / "conv.s", "--count", "12", *more],
            env=os.environ | {"TILESIM": str(BUILD / "bin/tilesim")},
            capture_output=True,
            text=True,
        )

    done = measure("--caught", "100")
    assert done.returncode == 0 and "12    100.0%" in done.stdout
    assert measure("--located", "101").returncode == 1


RELU = """
.input x, {0}, [64]{1}
.output y, {0}, [64]
.buffer a, {0}, [64]
.buffer b, {0}, [64]
.buffer limit, {0}, [1]
  load dst=a, src=x
  sync from=load, to=vector
  vfill dst=limit, value=0
  vmax dst=b, src=a, src2=limit
  vfill dst=limit, value=60
  vmin dst=b, src=b, src2=limit
  sync from=vector, to=store
  store dst=y, src=b
  halt
"""


def test_a_repair_of_floats_spoils_no_run_that_was_right():
    """Storing `a` mends a run of large values, and spoils all that have a negative one."""
    Path("k.s").write_text(RELU.format("float32", ""))
    model = model_of("relu (float[64] x) => (float[64] y) { y = Relu(x) }")
    verdict = tilesim.check("k.s", against=model)
    assert not verdict
    assert "src=a in place of b" not in verdict.details


def test_a_verdict_names_the_range_that_has_narrowed_it():
    model = model_of("relu (int8[64] x) => (int8[64] y) { y = Relu(x) }")
    Path("k.s").write_text(RELU.format("int8", ", range=[-9, 9]"))
    assert tilesim.check("k.s", against=model).summary.endswith("with 'x' only from -9 to 9")
    Path("k.s").write_text(RELU.format("int8", ""))
    assert not tilesim.check("k.s", against=model)


def test_a_case_that_misspells_its_constants_is_refused():
    Path("case").mkdir()
    case = {"model": str(SOUND[-1]), "against": str(ABS), "define": {"ROWS": 7}}
    Path("case/case.json").write_text(json.dumps(case))
    assert "found the key 'define'; accepted: 'defines'" in failing("check", "case").stdout


def test_a_sweep_meets_the_fault_of_a_later_input():
    Path("k.s").write_text("""
      .input x, int32, [4]
      .buffer a, int32, [4]
        load dst=a, src=x
        sync from=load, to=vector
        vdiv dst=a, src=a, src2=a
        halt""")
    np.save("x.npy", np.array([[1, 2, 3, 4], [1, 2, 0, 4]], np.int32))
    done = failing("sweep", "k.s", "-i", "x.npy", "--vary", "vector.lanes=16,32")
    assert done.returncode == 3 and "zero" in done.stderr
    assert "define.ROWS" in failing("sweep", "k.s", "--vary", "ROWS=1,2").stderr
