import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from common import BUILD, EXAMPLES, MODEL, SHAPES, command, output_of

import tilesim

IMAGE = np.load(SHAPES / "input_0.npy")
ANSWER = np.load(SHAPES / "output_0.npy")
ABS = EXAMPLES / "tutorial/abs.onnx"
RIGHT = (EXAMPLES / "tutorial/abs.s").read_text()
WRONG = RIGHT.replace("src_zero=4", "src_zero=0")


def test_a_case_a_model_and_a_kernel_pass_as_in_the_command():
    assert tilesim.check(SHAPES).report.cycles == tilesim.run(MODEL).report.cycles
    assert tilesim.check(MODEL.read_bytes(), IMAGE).summary in command("check", MODEL)
    verdict = tilesim.check(tilesim.assemble(RIGHT), against=ABS.read_bytes(), sanitize=True)
    assert verdict.passed and verdict.summary.startswith("equal to the model")


def test_a_tolerance_holds_against_a_model_and_in_the_saved_case():
    kernel = tilesim.assemble(RIGHT.replace("dst_zero=-100", "dst_zero=-98"))
    assert tilesim.check(kernel, against=ABS, lsb=2)
    assert not tilesim.check(kernel, against=ABS, lsb=1, save_to="failure")
    assert '"lsb": 1' in Path("failure/case.json").read_text()


def test_a_kernel_is_sanitized_unless_that_is_turned_off():
    late = "li r2, 2000\nagain: loop r2, again"
    racy = tilesim.assemble(RIGHT.replace("sync from=vector, to=store", late))
    assert not tilesim.check(racy, against=ABS)
    assert tilesim.check(racy, against=ABS, sanitize=False)
    for call in (tilesim.run, partial(tilesim.sweep, vary={"memory.latency": [10]})):
        with pytest.raises(tilesim.FaultError, match="race"):
            call(racy)
        call(racy, sanitize=False)


def test_a_wrong_kernel_gets_the_commands_diagnosis_and_leaves_no_files():
    verdict = tilesim.check(tilesim.assemble(WRONG), against=ABS)
    assert not verdict and "mistake" in verdict.details and not list(Path().iterdir())
    Path("wrong.s").write_text(WRONG)
    verdict = tilesim.check("wrong.s", against=ABS)
    printed = output_of("sh", "-c", f"'{BUILD}/bin/tilesim' check wrong.s --against '{ABS}'; true")
    assert all(line.strip() in printed for line in str(verdict).splitlines())


def test_the_first_failure_of_a_kernel_in_memory_is_kept_as_a_case():
    assert tilesim.check(tilesim.assemble(RIGHT), against=ABS, save_to="kept")
    assert not Path("kept").exists()
    assert not tilesim.check(tilesim.assemble(WRONG), against=ABS, save_to="kept")
    assert not tilesim.check("kept")
    tilesim.assemble(RIGHT).save("kept/kernel")
    assert tilesim.check("kept")


def test_outputs_are_compared_within_a_tolerance():
    name = tilesim.compile(MODEL).inputs[0].name
    off_by_two = ANSWER + np.array([2, 0, 0, 0], np.int8)
    assert tilesim.check(MODEL, {name: IMAGE}, outputs=ANSWER)
    assert tilesim.check(MODEL, IMAGE, outputs=[off_by_two], lsb=np.int64(2))
    assert "1 of 4 elements" in tilesim.check(MODEL, IMAGE, outputs=off_by_two, lsb=1).summary


def test_a_tree_of_cases_names_those_that_fail():
    for name in ("good", "wrong", "broken"):
        shutil.copytree(SHAPES, f"cases/{name}")
    np.save("cases/wrong/output_0.npy", ~ANSWER)
    Path("cases/broken/model.tflite").unlink()
    verdict = tilesim.check("cases")
    assert (verdict.passed, verdict.summary) == (False, "1 passed, 2 failed")
    assert "cases/wrong: output 0" in verdict.details and "cases/broken: " in verdict.details


def test_a_fault_fails_the_check():
    stuck = tilesim.assemble(RIGHT.replace("sync from=load", "wait from=load"))
    assert "deadlock" in tilesim.check(stuck, against=ABS).summary
    assert "deadlock" in tilesim.check(stuck, outputs=np.zeros((16, 15), np.int8)).summary


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "^source: a kernel has no answers of its own; accepted: against=MODEL"),
        ({"lsb": 1}, "accepted: with outputs"),
        ({"save_to": "kept"}, "accepted: with against"),
        ({"outputs": []}, "outputs is empty"),
        ({"outputs": ANSWER, "atol": -1}, "'atol' is -1"),
    ],
)
def test_a_check_that_cannot_be_made_is_an_input_error(options, message):
    with pytest.raises(tilesim.InputError, match=message):
        tilesim.check(tilesim.assemble(RIGHT), **options)


def test_pytest_shows_the_diagnosis_at_the_callers_line():
    tilesim.assert_passes(SHAPES)
    Path("wrong.s").write_text(WRONG)
    Path("user_test.py").write_text(
        f"import tilesim\ndef test():\n    tilesim.assert_passes('wrong.s', against='{ABS}')\n"
    )
    printed = output_of("sh", "-c", f"'{sys.executable}' -m pytest user_test.py; true")
    assert "tilesim.MismatchError: Abs 'magnitude' is wrong" in printed and "mistake" in printed
    assert "user_test.py:3: MismatchError" in printed and "_check.py" not in printed
