import json
import pickle
import resource
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from common import ENDLESS, EXAMPLES, MODEL, SHAPES, command

import tilesim

IMAGE = np.load(SHAPES / "input_0.npy")
ANSWER = np.load(SHAPES / "output_0.npy")
MATMUL = EXAMPLES / "kernels/matmul.s"


def copier(dtype: str) -> tilesim.Program:
    return tilesim.assemble(f"""
        .input x, {dtype}, [3, 5]
        .output y, {dtype}, [3, 5]
        .buffer tile, 1024
        load dst=tile, src=x, shape=[3, 5]
        signal from=load, to=store
        wait from=load, to=store
        store dst=y, src=tile, shape=[3, 5]
        halt""")


@pytest.mark.parametrize("load", [str, Path, Path.read_bytes, tilesim.compile])
def test_a_model_gives_tflites_output_from_a_path_bytes_or_a_program(load):
    (output,) = tilesim.run(load(MODEL), IMAGE).outputs
    np.testing.assert_array_equal(output, ANSWER, strict=True)


def test_a_loaded_npz_without_names_goes_in_order():
    np.savez("inputs.npz", IMAGE)
    with np.load("inputs.npz") as inputs:
        np.testing.assert_array_equal(tilesim.run(MODEL, inputs).outputs[0], ANSWER, strict=True)


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, []),
        ({"config": "nvdla-small", "fuse": False}, ["-c", "nvdla-small", "--no-fuse"]),
        ({"config": EXAMPLES / "small.toml"}, ["-c", EXAMPLES / "small.toml"]),
        ({"compact": False, "timing_only": True}, ["--no-compact", "--timing-only"]),
        ({"settings": {"matrix.depthwise": False}}, ["--set", "matrix.depthwise=false"]),
        (
            {"settings": {"numerics.accumulator_bits": np.int64(17)}},
            ["--set", "numerics.accumulator_bits=17"],
        ),
    ],
)
def test_the_report_is_that_of_the_command(options, flags):
    report = tilesim.run(MODEL, IMAGE, **options).report
    words = ["run", MODEL, "-i", SHAPES / "input_0.npy", *flags]
    assert report.to_json() == command(*words, "--json", "-")
    printed = [line for line in command(*words).splitlines() if not line.startswith("output 0:")]
    assert str(report).splitlines() == printed
    assert dict(report) == json.loads(report.to_json())


def test_a_program_that_cannot_be_saved_leaves_the_old_file_whole():
    old = tilesim.assemble("halt")
    old.save("old.tsp")
    program = tilesim.compile(MODEL)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(tilesim.InputError, match="cannot write it"):
            program.save("old.tsp")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.read_bytes() for path in Path().iterdir()] == [bytes(old)]


def test_inputs_go_by_order_or_by_name_and_may_be_batches():
    random = np.random.default_rng(0)
    x = random.integers(-128, 128, (3, 256, 64), np.int8)
    w = random.integers(-128, 128, (16, 64), np.int8)
    for inputs in ([x, w], (x, w), {"w": w, "x": x}):
        result = tilesim.run(MATMUL, inputs, sanitize=True)
        np.testing.assert_array_equal(result.outputs[0], x.astype(np.int32) @ w.T, strict=True)
        assert result.report["runs"] == 3


@pytest.mark.parametrize(
    "dtype", ["int8", "uint8", "int16", "int32", "int64", "float16", "float32", "bool"]
)
def test_arrays_of_any_layout_come_back_as_writable_ones(dtype):
    x = (np.arange(30).reshape(5, 6) % 7).astype(dtype)
    for view in (x.T[::-2], np.asfortranarray(x.T[:3]), x.T[:3].astype(x.dtype.newbyteorder(">"))):
        (y,) = tilesim.run(copier(dtype), view).outputs
        assert (y.dtype, y.tolist(), y.flags.writeable) == (x.dtype, view.tolist(), True)


def test_a_dump_has_the_commands_tensors_by_name():
    command("run", MODEL, "-i", SHAPES / "input_0.npy", "--dump", ".")
    index = json.loads(Path("index.json").read_text())["tensors"]
    tensors = tilesim.run(MODEL, IMAGE, dump=True).tensors
    assert len(tensors) == len(index) > 5
    for entry in index:
        np.testing.assert_array_equal(tensors[entry["name"]], np.load(entry["file"]), strict=True)


def test_a_program_is_the_commands_and_survives_files_text_and_pickles():
    command("compile", MODEL, "-o", "theirs.tsp", "--set", "scratchpad.size=16KiB")
    program = tilesim.compile(MODEL, settings={"scratchpad.size": "16KiB"})
    program.save("ours.tsp")
    assert Path("ours.tsp").read_bytes() == Path("theirs.tsp").read_bytes() == bytes(program)
    assert tilesim.Program("ours.tsp") == program != tilesim.compile(MODEL)
    assert tilesim.assemble(program.disassemble()) == program
    assert pickle.loads(pickle.dumps(program)) == program


def test_a_program_describes_its_inputs_and_outputs():
    program = tilesim.assemble(EXAMPLES / "kernels/abs.s")
    assert program.inputs == (tilesim.Tensor("x", np.dtype("int8"), (16, 15), (0.25,), (5,), 0),)
    assert repr(program) == "<Program (x: int8[16, 15]) -> (y: int8[16, 15])>"


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("none.tflite", {}, "none.tflite: cannot read it"),
        ("halt\n", {}, "call `assemble` first"),
        (b"\0\1\2", {}, "<bytes>: the file is damaged"),
        (7, {}, "found int; accepted: a path"),
        (MODEL, {"inputs": IMAGE.astype(np.uint8)}, r"inputs\[0\], .* found uint8"),
        (MODEL, {"inputs": IMAGE.astype(float)}, "float64"),
        (MODEL, {"inputs": "input.npy"}, "found str; accepted: an array"),
        (MODEL, {"settings": ["matrix.rows=8"]}, "settings is a list; accepted: a dict"),
        (MODEL, {"inputs": [None]}, "found NoneType; accepted: an array"),
        (MODEL, {"inputs": [IMAGE, IMAGE]}, "2 inputs are given; accepted: 1"),
        (MATMUL, {"inputs": {"z": IMAGE}}, "unknown input 'z'"),
        (MODEL, {"settings": {"matrix.row": 4}}, "^settings: .*did you mean 'matrix.rows'"),
        (MODEL, {"settings": {"matrix.rows": [4]}}, "accepted: a number, a bool or a string"),
        (MODEL, {"config": "nvdla"}, "unknown preset"),
        (MODEL, {"max_cycles": 0}, "^max_cycles is '0'"),
        (MODEL, {"timing_only": True, "dump": True}, "found timing_only and dump"),
    ],
)
def test_bad_input_is_an_input_error_that_says_why(source, options, message):
    with pytest.raises(tilesim.InputError, match=message):
        tilesim.run(source, **options)


def test_faults_and_findings_are_fault_errors():
    with pytest.raises(tilesim.FaultError, match="cycle limit of 1000") as caught:
        tilesim.run(tilesim.assemble(ENDLESS), max_cycles=1000)
    assert type(pickle.loads(pickle.dumps(caught.value))) is tilesim.FaultError
    racy = tilesim.assemble(MATMUL.read_text().replace("wait from=load, to=matrix", ""))
    tilesim.run(racy, sanitize=False)
    with pytest.raises(tilesim.FaultError, match="race"):
        tilesim.run(racy)


def test_a_report_is_a_data_frame_of_operators():
    report = tilesim.run(MODEL).report
    frame = report.to_pandas()
    assert frame["cycles"].sum() == report.cycles
    assert list(frame["op"])[:2] == ["CONV_2D", "MAX_POOL_2D"]
    assert frame["lower_bound.cycles"][0] == report["operators"][0]["lower_bound"]["cycles"]


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = {}, []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags[tag] = dict(attrs)

    def handle_data(self, data):
        self.texts.append(data)


def test_a_notebook_shows_a_table_in_which_no_name_is_markup_and_the_page():
    program = tilesim.assemble('.operator "<script>"\nhalt')
    plain = tilesim.run(program)
    shown = Elements(plain._repr_html_())
    assert "<script>" in shown.texts and "total" in shown.texts
    assert not {"script", "iframe"} & shown.tags.keys() and plain.report.page is None

    report = tilesim.run(program, page=True).report
    assert Elements(report._repr_html_()).tags["iframe"]["srcdoc"] == report.page
    assert "canvas" in Elements(report.page).tags
