"""A command replaces its own earlier results, and nothing else."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from common import BUILD, EXAMPLES, MODEL, SHAPES, command, output_of

import tilesim

KERNEL = EXAMPLES / "tutorial/abs.s"
ABS = EXAMPLES / "tutorial/abs.onnx"
PICTURES = np.load(SHAPES / "pictures.npy").reshape(-1, 1, 24, 24, 3)
SWEEP = ["sweep", ABS, "--vary", "vector.lanes=8,16"]
WRITERS = {
    "run.json": ["run", KERNEL, "--json"],
    "run.log": ["run", KERNEL, "--log"],
    "run.profile": ["run", KERNEL, "--profile"],
    "trace.json": ["run", KERNEL, "--trace"],
    "trace.vcd": ["run", KERNEL, "--trace"],
    "run.html": ["run", KERNEL, "--html"],
    "out/output_0.npy": ["run", KERNEL, "-o"],
    "dump/index.json": ["run", KERNEL, "--dump"],
    "dump/tensor_y.npy": ["run", KERNEL, "--dump"],
    "vectors/program.hex": ["run", KERNEL, "--vectors"],
    "op.json": ["op", "abs", "--x", "1", "--json"],
    "op.s": ["op", "add", "--x", "1", "--w", "2", "-c", "ethos-u55-256", "--save-kernel"],
    "op/output_0.npy": ["op", "abs", "--x", "1", "-o"],
    "model.tsp": ["compile", ABS, "-o"],
    "kernel.tsp": ["asm", KERNEL, "-o"],
    "text.s": ["disasm", EXAMPLES / "../tests/fixtures/format1/shapes.tsp", "-o"],
    "results.xml": ["check", ABS, "--junit"],
    "cycles.json": ["check", ABS, "--update", "--baseline"],
    "rows.csv": [*SWEEP, "--csv"],
    "sweep.html": [*SWEEP, "--html"],
    "best.toml": [*SWEEP, "--save-best"],
    "case/abs.onnx": ["record", ABS, "-o"],
    "case/output_0.npy": ["record", ABS, "-o"],
}


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refusal(*arguments):
    """The message of a command that changes no file."""
    before = everything()
    message = output_of(BUILD / "bin/tilesim", *arguments, status=2)
    assert everything() == before
    return message


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


@pytest.mark.parametrize("name", WRITERS)
def test_each_result_replaces_only_its_own_kind(name):
    path = Path(name)
    arguments = [*WRITERS[name], path.parts[0]]
    path.parent.mkdir(exist_ok=True)
    for foreign in (KERNEL, EXAMPLES / "small.toml", SHAPES / "case.json", MODEL):
        shutil.copy(foreign, path)
        assert name in refusal(*arguments)
    path.unlink()
    command(*arguments)
    command(*arguments)


def test_python_saves_a_program_only_over_another():
    program = tilesim.assemble(KERNEL)
    shutil.copy(KERNEL, "mine.s")
    with pytest.raises(tilesim.InputError, match="would be lost"):
        program.save("mine.s")
    assert Path("mine.s").read_bytes() == KERNEL.read_bytes()


def test_a_run_leaves_a_cases_answers_alone():
    shutil.copytree(SHAPES, "case")
    assert "this is a case" in refusal("run", MODEL, "-o", "case")
    assert "this is a case" in refusal("op", "abs", "--x", "1", "-o", "case")
    Path("case/case.json").unlink()
    assert "answers would be lost" in refusal("run", MODEL, "-o", "case")


def test_a_case_against_a_model_stays_one():
    Path("cases/abs").mkdir(parents=True)
    Path("wrong.s").write_text(KERNEL.read_text().replace("src_zero=4", "src_zero=0"))
    Path("cases/abs/case.json").write_text(
        json.dumps({"model": "../../wrong.s", "against": str(ABS)})
    )
    assert "against a model" in refusal("record", "wrong.s", "-o", "cases/abs")
    before = everything()
    output_of(BUILD / "bin/tilesim", "check", "cases", "-o", "cases", status=1)
    assert everything() == before


def test_a_saved_failure_keeps_no_tolerance_of_an_earlier_one():
    for zero, lsb in ((-98, 1), (-99, 0)):
        Path("k.s").write_text(KERNEL.read_text().replace("dst_zero=-100", f"dst_zero={zero}"))
        assert not tilesim.check("k.s", against=ABS, lsb=lsb, save_to="failure")
        assert not tilesim.check("failure")


def test_recording_again_runs_the_cases_own_inputs():
    command("record", MODEL, "-i", SHAPES / "input_0.npy", "-o", "case")
    Path("case/output_0.npy").unlink()
    command("record", MODEL, "-o", "case")
    for name in ("input_0.npy", "output_0.npy"):
        assert Path("case", name).read_bytes() == (SHAPES / name).read_bytes()


def test_another_oracles_answers_are_not_recorded_over():
    shutil.copytree(SHAPES, "case")
    assert "would be lost" in refusal("record", MODEL, "-i", SHAPES / "pictures.npy", "-o", "case")
    narrow = ["--set", "numerics.accumulator_bits=12"]
    assert "output_0.npy" in refusal("record", MODEL, "-o", "case", *narrow)
    command("record", MODEL, "-o", "case")
    assert Path("case/case.json").read_bytes() == (SHAPES / "case.json").read_bytes()
    Path("case/case.json").write_text('{"model": "model.tflite"}')
    assert "output_0.npy" in refusal("record", MODEL, "-o", "case", *narrow)


def test_a_folder_holds_the_results_of_one_run():
    Path("two.s").write_text(
        ".input a, int8, [4]\n.output b, int8, [4]\n.output c, int8, [4]\nhalt"
    )
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    Path("out/runs.csv").write_text("row,column\n1,2\n")
    mine = ["notes.txt", "runs.csv"]
    command("run", MODEL, "--dump", "out")
    command("run", "two.s", "--no-sanitize", "-o", "out")
    assert names_in("out") == sorted([*mine, "output_0.npy", "output_1.npy"])
    command("run", ABS, "--dump", "out")
    command("run", ABS, "-o", "out")
    assert names_in("out") == sorted([*mine, "index.json", "output_0.npy", "tensor_y.npy"])
    command("run", MODEL, "--dump", "out")
    assert not {"output_0.npy", "tensor_y.npy"} & set(names_in("out"))

    command("record", EXAMPLES / "kernels/matmul.s", "-o", "case")
    command("record", MODEL, "-i", SHAPES / "input_0.npy", "-o", "case")
    assert names_in("case") == ["case.json", "input_0.npy", "model.tflite", "output_0.npy"]


def test_tensors_from_elsewhere_are_no_earlier_dump():
    Path("board").mkdir()
    np.save("board/tensor_7.npy", PICTURES[0])
    assert "tensor_7.npy" in refusal("run", ABS, "--dump", "board")


def test_a_list_beside_the_outputs_says_which_file_each_row_is_of():
    Path("in").mkdir()
    pictures = {"in/img2.npy": PICTURES[0], "in/img10.npy": PICTURES[1], 'in/a,"b.npy': PICTURES[2]}
    for name, picture in pictures.items():
        np.save(name, picture)
    for verb in ("run", "record"):
        command(verb, MODEL, "-i", "in", "-o", verb)
        _, *rows = csv.reader(Path(verb, "runs.csv").read_text().splitlines())
        assert sorted(name for _, name in rows) == sorted(pictures)
        for row, name in rows:
            alone = tilesim.run(MODEL, pictures[name]).outputs[0]
            np.testing.assert_array_equal(np.load(f"{verb}/output_0.npy")[int(row)], alone)
    command("run", MODEL, "-o", "run")
    assert names_in("run") == ["output_0.npy"]


def test_a_folder_of_two_kinds_of_file_is_refused():
    Path("in").mkdir()
    np.save("in/a.npy", PICTURES[0])
    PICTURES[1].tofile("in/b.bin")
    assert "both in/a.npy and in/b.bin" in refusal("run", MODEL, "-i", "in")
