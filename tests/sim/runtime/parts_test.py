"""Cutting a model at named tensors, and the command that a refusal gives."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest

import tilesim
from tests.support.common import BUILD, command, finished
from tests.support.onnx_models import model_of, node
from tests.support.tflite_models import LiteRT, Model, options

IMAGE = np.random.default_rng(3).integers(-128, 128, (1, 8, 8, 3), np.int8)


def detector(postprocessing=True, names=("it's boxes;1", "scores")):
    """A trunk with two heads, as an SSD has."""
    random = np.random.default_rng(4)
    model = Model()

    def layer(x, depth, channels, name):
        filters = model.constant(
            random.integers(-127, 128, (channels, 3, 3, depth), np.int8), scale=0.004
        )
        inputs = [x, filters, model.constant([0] * channels, scale=0.0004)]
        result = model.tensor("int8", (1, 8, 8, channels), 0.1, name=name)
        return model.op("CONV_2D", inputs, result, options("Conv2D", strideH=1, strideW=1))

    trunk = layer(model.input("int8", IMAGE.shape, 0.1, name="image"), 3, 8, "trunk")
    model.graph.outputs = [layer(trunk, 8, 4, name) for name in names]
    if postprocessing:
        inputs = [*model.graph.outputs, model.constant(np.ones((64, 4), np.float32))]
        model.op("NEG", [model.op("TFLite_Detection_PostProcess", inputs)])
    return model


def pasted(*words):
    """Runs the command with which these are refused."""
    done = finished(BUILD / "bin/tilesim", *words, status=2)
    refusal = done.stdout + done.stderr
    (advice,) = [line for line in refusal.splitlines() if line.strip().startswith("tilesim ")]
    return refusal, command(*shlex.split(advice)[1:])


@pytest.mark.parametrize("names", [("it's boxes;1", "scores"), ("-same", "-same"), ("-a", "$b")])
def test_the_command_of_a_refusal_runs_the_rest_exactly(names):
    np.save("my image.npy", IMAGE)
    path = detector(names=names).save()
    refusal, table = pasted("run", path, "-i", "my image.npy", "-o", "out", "--json=report.json")
    assert "CUSTOM TFLite_Detection_PostProcess" in refusal
    assert "has 3 of the 5 operators" in refusal
    assert "only a part of the model: from its inputs to" in table
    assert len(json.loads(Path("report.json").read_text())["part"]["to"]) == 2
    for i, wanted in enumerate(LiteRT(detector(False).save("heads.tflite"))(IMAGE)):
        np.testing.assert_array_equal(np.load(f"out/output_{i}.npy"), wanted)


@pytest.mark.parametrize(
    "words",
    [
        ["check"],
        ["record", "-o", "case"],
        ["compile", "--emit", "kernels"],
        ["sweep", "--vary", "vector.lanes=8,16"],
    ],
)
def test_every_command_takes_a_part(words):
    assert "--to scores" in pasted(words[0], detector().save(), *words[1:])[0]


def test_a_case_and_a_program_remember_that_they_are_a_part():
    path = detector().save()
    command("record", path, "--to", "trunk", "-o", "case")
    assert "1 passed" in command("check", "case")
    program = tilesim.compile(path, from_="trunk", to=["scores"])
    Path("part.s").write_text(program.disassemble())
    for source in (program, "part.s"):
        assert "from 'trunk' to 'scores'" in str(tilesim.run(source).report)


def test_two_parts_in_turn_give_what_the_whole_does():
    path = detector(False).save()
    middle = tilesim.run(path, IMAGE, to="trunk").outputs
    found = tilesim.run(path, middle, from_="trunk").outputs
    np.testing.assert_array_equal(found, LiteRT(path)(IMAGE))


def between_two_unknown():
    steps = [
        ("own.Front", "x", "a"),
        ("Abs", "a", "b"),
        ("Add", "b,k", "c"),
        ("own.Back", "c", "d"),
        ("Neg", "d", "y"),
    ]
    inputs = {"x": np.float32([1, -2])}
    Path("model.onnx").write_bytes(
        model_of([node(*step) for step in steps], inputs, {"k": inputs["x"]})
    )
    return "model.onnx"


def test_the_largest_part_may_lie_in_the_middle():
    path = between_two_unknown()
    with pytest.raises(
        tilesim.InputError, match=r'inputs of its own:\n  from_=\["a"\], to=\["c"\]'
    ):
        tilesim.run(path)
    found = tilesim.run(path, np.float32([-3, 4]), from_="a", to="c").outputs
    np.testing.assert_array_equal(found, [[4, 2]])


def test_a_tensor_that_the_file_does_not_declare_has_the_type_of_its_node():
    nodes = [node("Cast", "x", "a", to=6), node("Neg", "a")]
    Path("model.onnx").write_bytes(model_of(nodes, {"x": np.float32([1, -2])}))
    result = tilesim.run("model.onnx", from_="a").outputs[0]
    assert (result.dtype, result.shape) == (np.int32, (2,))


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        ({"to": "trunc"}, "no tensor 'trunc' \\(did you mean 'trunk'"),
        ({"to": "#99"}, "no tensor '#99'"),
        ({"to": ["trunk", "trunk"]}, "named twice"),
        ({"from_": "scores", "to": "trunk"}, "begins at 'scores', which no output needs"),
        ({"to": 3}, "accepted: a name or a list"),
    ],
)
def test_a_bad_cut(cut, message):
    with pytest.raises(tilesim.InputError, match=message):
        tilesim.run(detector().save(), **cut)


def test_a_program_cannot_be_cut():
    with pytest.raises(tilesim.InputError, match="it cannot be cut"):
        tilesim.run(tilesim.compile(detector(False).save()), to="trunk")


def test_a_tensor_goes_by_the_first_of_its_joined_names():
    path = detector(False, names=("boxes;bias;conv", "scores")).save()
    [boxes] = tilesim.run(path, IMAGE, to="boxes").outputs
    np.testing.assert_array_equal(boxes, LiteRT(path)(IMAGE)[0])
