"""Tensors as NumPy saves them, given to the command."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from common import BUILD, EXAMPLES, MODEL, SHAPES, command, output_of

import tilesim

IMAGE = np.load(SHAPES / "input_0.npy")
ANSWER = (SHAPES / "output_0.npy").read_bytes()
(INPUT,) = tilesim.compile(MODEL).inputs
REALS = (IMAGE.astype(np.float64) - INPUT.zero_points[0]) * INPUT.scales[0]
MATMUL = EXAMPLES / "kernels/matmul.s"


def npy(array, version=None, name="données 1.npy"):
    with Path(name).open("wb") as file:
        np.lib.format.write_array(file, np.asanyarray(array), version)
    return name


def npz(*arrays, save=np.savez, **named):
    save("données 1.npz", *arrays, **named)
    return "données 1.npz"


def raw(contents, name="données 1.bin"):
    Path(name).write_bytes(contents)
    return name


def run(model, *inputs, status=0):
    """What it says on standard error. The outputs go to `out`."""
    words = [word for path in inputs for word in ("-i", path)]
    shell = ["sh", "-c", '"$@" 2>&1 >/dev/null' if status == 0 else '"$@"', "sh"]
    return output_of(
        *shell, BUILD / "bin/tilesim", "run", model, *words, "-o", "out", status=status
    )


def copier(dtype, operands=""):
    Path("copy.s").write_text(f"""
        .input x, {dtype}, [2, 3] {operands}
        .output y, {dtype}, [2, 3]
        load 0, x, [2, 3]
        signal load, store
        wait load, store
        store y, 0, [2, 3]
        halt""")
    return "copy.s"


EXACT = {
    **{f"version {n}": lambda n=n: npy(IMAGE, (n, 0)) for n in (1, 2, 3)},
    **{
        code: lambda code=code: npy(IMAGE.astype(code))
        for code in ("<i2", ">i2", "<i4", ">i4", "<i8", ">i8")
    },
    "Fortran order": lambda: npy(np.asfortranarray(IMAGE)),
    "no batch axis": lambda: npy(IMAGE[0]),
    "all of those": lambda: npy(np.asfortranarray(IMAGE[0].astype(">i8")), (3, 0)),
    "npy by another name": lambda: npy(IMAGE, name="image.bin"),
    "npz by place": lambda: npz(IMAGE),
    "npz by any name": lambda: npz(image=IMAGE),
    "npz among others": lambda: npz(labels=np.arange(3), **{INPUT.name: IMAGE}),
    "npz compressed": lambda: npz(IMAGE, save=np.savez_compressed),
    "npz by another name": lambda: Path(npz(IMAGE)).rename("image.npy"),
    "bin": lambda: raw(IMAGE.tobytes()),
    "RAW": lambda: raw(IMAGE.tobytes(), "IMAGE.RAW"),
}


@pytest.mark.parametrize("variant", EXACT)
def test_each_way_to_save_the_codes_gives_tflites_bytes_without_a_word(variant):
    assert run(MODEL, EXACT[variant]()) == ""
    assert Path("out/output_0.npy").read_bytes() == ANSWER


@pytest.mark.parametrize("code", ["<f4", ">f4", "<f8", ">f8"])
def test_real_values_are_quantized_with_a_notice(code):
    assert "is taken as real values, and quantized to int8" in run(MODEL, npy(REALS.astype(code)))
    assert Path("out/output_0.npy").read_bytes() == ANSWER


def test_quantizing_rounds_ties_to_even_and_counts_what_saturates():
    reals = np.array([[0.25, 0.75, -0.25], [63.0, 64.0, -np.inf]])
    assert "2 of 6 are out of range" in run(copier("int8", ", scale=0.5, zero_point=1"), npy(reals))
    assert np.load("out/output_0.npy").tolist() == [[1, 3, 1], [127, 127, -128]]


def test_quantizing_takes_each_channels_own_scale():
    kernel = copier("int8", ", scale=[1, 0.5], zero_point=[0, 10], axis=0")
    run(kernel, npy(np.array([[1.0, 2, 3], [1, 2, 3]])))
    assert np.load("out/output_0.npy").tolist() == [[1, 2, 3], [12, 14, 16]]


@pytest.mark.parametrize(
    ("dtype", "saved"),
    [
        ("uint8", ">u2"),
        ("int16", "<u4"),
        ("int32", ">u8"),
        ("int64", "i1"),
        ("bool", "<i8"),
        ("float32", ">f8"),
        ("float32", "<f2"),
        ("float16", "<f4"),
    ],
)
def test_other_types_become_what_numpy_makes_of_them(dtype, saved):
    values = (np.arange(6).reshape(2, 3) % (2 if dtype == "bool" else 7) * 1.1).astype(saved)
    run(copier(dtype), npy(values))
    np.testing.assert_array_equal(np.load("out/output_0.npy"), values.astype(dtype), strict=True)


def test_an_archive_serves_several_inputs_by_name_or_by_place():
    random = np.random.default_rng(0)
    x, w = random.integers(-128, 128, (256, 64)), random.integers(-128, 128, (16, 64))
    for save in (lambda: npz(w=w, x=x), lambda: npz(x, w)):
        run(MATMUL, save())
        np.testing.assert_array_equal(np.load("out/output_0.npy"), x @ w.T)


@pytest.mark.parametrize("dtype", [">i2", "<f8"])
def test_a_batch_too_large_to_hold_is_converted_as_it_is_read(dtype):
    codes = np.random.default_rng(0).integers(-128, 128, (400, *IMAGE.shape), np.int8)
    run(MODEL, npy(codes))
    clean = Path("out/output_0.npy").read_bytes()
    reals = (codes.astype(np.float64) - INPUT.zero_points[0]) * INPUT.scales[0]
    run(MODEL, npy((reals if dtype == "<f8" else codes).astype(dtype)))
    assert Path("out/output_0.npy").read_bytes() == clean


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_large_archive_is_read_in_parts_by_each_process(save):
    codes = np.random.default_rng(0).integers(-128, 128, (1000, *IMAGE.shape), np.int8)
    command("run", MODEL, "-i", npz(codes, save=save), "-j", "2", "-o", "out")
    np.testing.assert_array_equal(np.load("out/output_0.npy"), tilesim.run(MODEL, codes).outputs[0])


def test_an_archive_of_over_two_gibibytes_runs_in_little_memory():
    runs, size = 33, 1 << 26
    Path("last.s").write_text(f"""
        .input x, uint8, [{size}]
        .output y, uint8, [1]
        load 0, x + {size - 1}, [1]
        signal load, store
        wait load, store
        store y, 0, [1]
        halt""")
    with (
        zipfile.ZipFile("large.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("x.npy", "w", force_zip64=True) as member,
    ):
        header = {"descr": "|u1", "fortran_order": False, "shape": (runs, size)}
        np.lib.format.write_array_header_1_0(member, header)
        for number in range(runs):
            member.write(bytes(size - 1) + bytes([number]))
    words = [BUILD / "bin/tilesim", "run", "last.s", "-i", "large.npz", "-o", "out"]
    output_of("sh", "-c", 'ulimit -v 1500000 && "$@"', "sh", *words)
    assert np.load("out/output_0.npy").ravel().tolist() == list(range(runs))


def test_real_values_of_another_range_are_refused_even_if_most_are_zero():
    kernel = copier("int8", f", scale={1 / 256}, zero_point=-128")
    message = run(kernel, npy(np.array([[0.0, 0, 0], [0, 90, 255]])), status=2)
    assert "from 0 to 255" in message
    assert "accepted: real values from 0 to 0.9961" in message
    run(kernel, npy(np.array([[0.0, 1, 1], [1, 1, 1]])))
    assert np.load("out/output_0.npy").tolist() == [[-128, 127, 127], [127, 127, 127]]


def test_a_folder_of_raw_files_is_a_batch_and_is_recorded_as_one():
    Path("images").mkdir()
    for name in "ab":
        raw(IMAGE.tobytes(), f"images/{name}.bin")
    command("record", MODEL, "-i", "images", "-o", "case")
    np.testing.assert_array_equal(np.load("case/input_0.npy"), np.stack([IMAGE] * 2), strict=True)
    assert np.load("case/output_0.npy").tolist() == [np.load(SHAPES / "output_0.npy").tolist()] * 2
    assert json.loads(Path("case/case.json").read_text())["model"] == "model.tflite"


def with_one(value, dtype):
    changed = IMAGE.astype(dtype)
    changed[0, 1, 2, 0] = value
    return npy(changed)


REFUSED = {
    "found int8[1, 3, 24, 24]; accepted: int8[1, 24, 24, 3], or a batch of them; it looks like "
    "NCHW, and the input is NHWC": lambda: npy(IMAGE.transpose(0, 3, 1, 2).copy()),
    "its axes look transposed": lambda: npy(IMAGE.transpose(1, 3, 0, 2).copy()),
    "element [0, 1, 2, 0] is 128; accepted for int8: -128 to 127": lambda: with_one(128, np.int64),
    "element [0, 1, 2, 0] is NaN": lambda: with_one(np.nan, np.float32),
    "found uint8[1, 24, 24, 3]; accepted: int8": lambda: npy(IMAGE.view(np.uint8)),
    "found 1,727 raw bytes; accepted: 1,728": lambda: raw(IMAGE.tobytes()[1:]),
    "it has 2 arrays (a, b); accepted: a single": lambda: npz(a=IMAGE, b=IMAGE),
    "its type is '<c8'": lambda: npy(IMAGE.astype(np.complex64)),
    "this is a PNG image": lambda: EXAMPLES / "../docs/images/report.png",
    "the archive is damaged": lambda: raw(Path(npz(IMAGE)).read_bytes()[:-30], "cut.npz"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_ambiguous_is_refused_with_the_cause(cause):
    assert cause in run(MODEL, REFUSED[cause](), status=2)
    assert not Path("out").exists()


def test_compile_warns_of_an_array_that_the_program_would_not_take():
    def notices(path):
        words = [BUILD / "bin/tilesim", "compile", MODEL, "-i", path, "-o", "model.tsp"]
        return output_of("sh", "-c", '"$@" 2>&1', "sh", *words)

    assert notices(npy(REALS)) == ""
    assert "it looks like NCHW" in notices(npy(IMAGE.transpose(0, 3, 1, 2).copy()))


def test_python_changes_widths_but_never_rounds():
    assert tilesim.run(MODEL, IMAGE.astype(np.int64)).outputs[0].tobytes() == ANSWER[-4:]
    with pytest.raises(tilesim.InputError, match="converting would round"):
        tilesim.run(MODEL, REALS.astype(np.float32))
