import inspect

import numpy as np
import pytest
from common import EXAMPLES

import tilesim


def hand_over(builder, source, target):
    builder.emit("signal", from_=source, to=target)
    builder.emit("wait", source, target)


def next_line():
    return inspect.currentframe().f_back.f_lineno + 1


def test_an_index_keeps_to_its_range_and_an_overlap_needs_an_alias():
    def copier(aliased):
        b = tilesim.Builder()
        x, y = b.input("x", np.int8, [64], range=[3, 5]), b.output("y", np.int8, [64])
        first, second = b.buffer("first", 64, address=0), b.buffer("second", 64, address=0)
        if aliased:
            b.alias("first", "second")
        b.emit("load", first, x, [64])
        b.emit("load", second, x, [64])
        hand_over(b, "load", "store")
        b.emit("store", y, first, [64])
        b.emit("halt")
        return b.finish()

    with pytest.raises(tilesim.FaultError, match="overlap"):
        tilesim.run(copier(aliased=False))
    assert set(tilesim.run(copier(aliased=True)).outputs[0].tolist()) == {3, 4, 5}


def test_it_builds_what_the_same_text_assembles_to():
    b = tilesim.Builder()
    x = b.input("x", np.int8, (16, 15), scale=np.float32(0.25), zero_point=5)
    y = b.output("y", "int8", (16, 15), scale=0.5)
    rescale = b.block("rescale", "abs", src_zero=5, scale=0.5)
    tile = b.buffer("tile", 16 * b.padded(15))
    b.emit("li", "r1", rescale)
    b.emit("pload.near", "p1", "r1", 0, bytes=24)
    b.emit("load", dst=tile, src=x, shape=[16, 15])
    hand_over(b, "load", "vector")
    b.emit("vabs", dst=tile, src=tile, shape=[16, 15], params="p1")
    hand_over(b, "vector", "store")
    b.emit("store", dst=y, src=tile, shape=np.array([16, 15]))
    b.emit("halt")

    def without_places(program):
        lines = program.disassemble().splitlines()
        return [line for line in lines if not line.strip().startswith((".line", ".source"))]

    written = tilesim.assemble(EXAMPLES / "kernels/abs.s")
    assert without_places(b.finish()) == without_places(written)


def test_loops_constants_scales_and_operators_compute_a_scaled_product():
    random = np.random.default_rng(1)
    weights = random.integers(-8, 8, (4, 8), np.int8)
    b = tilesim.Builder(settings={"scratchpad.alignment": 64})
    assert [b.padded(size) for size in (1, 64, 65)] == [64, 64, 128]
    x, y = b.input("x", np.int8, (5, 8)), b.output("y", np.int32, (5, 4))
    w, factors = b.data("w", np.asfortranarray(weights)), b.scales("factors", [1, 2, 3, 4])
    room = b.buffer("room", 1024)
    b.emit("load", dst=room, src=w, shape=(4, 8))
    b.emit("load", dst=room + 256, src=factors, shape=[4], type=np.int64)
    assert b.operator("rows/1", op="PRODUCT") == 1
    b.emit("li", "r1", 5)
    b.label("row")
    b.emit("load", dst=room + 512, src=x + "r2", shape=[8])
    hand_over(b, "load", "matrix")
    b.emit(
        "mconv",
        dst=room + 768,
        src=room + 512,
        weights=room,
        scales=room + 256,
        shape=[4],
        src_shape=[8],
        dst_type=np.dtype("int32"),
        finish=True,
    )
    hand_over(b, "matrix", "store")
    b.emit("store", dst=y + "r3", src=room + 768, shape=[4])
    hand_over(b, "store", "load")
    b.emit("addi", "r2", "r2", 8)
    b.emit("addi", "r3", "r3", "4 * 4")
    b.emit("loop", "r1", "row")
    b.emit("halt")

    values = random.integers(-128, 128, (5, 8), np.int8)
    result = tilesim.run(b.finish(), values, sanitize=True)
    assert result.outputs[0].tolist() == (values.astype(int) @ weights.T * [1, 2, 3, 4]).tolist()
    assert [row["name"] for row in result.report["operators"]] == ["main", "rows/1"]


def test_an_error_names_the_python_line():
    b = tilesim.Builder()
    line = next_line()
    b.emit("lii", "r1", 4)
    b.emit("halt")
    with pytest.raises(tilesim.InputError, match=rf"builder_test.py:{line}: .*did you mean 'li'"):
        b.finish()


def test_a_fault_names_the_python_line():
    b = tilesim.Builder()
    line = next_line()
    b.emit("wait", from_="load", to="vector")
    b.emit("halt")
    with pytest.raises(tilesim.FaultError, match=rf"(?s)deadlock.*builder_test.py:{line}\)"):
        tilesim.run(b.finish())


@pytest.mark.parametrize("operand", ["4 # 5", "8 // 2", "4; 5", "4\nhalt", "4, 5", "", None])
def test_an_operand_cannot_become_other_text(operand):
    with pytest.raises(tilesim.InputError, match="accepted"):
        tilesim.Builder().emit("li", "r1", operand)


def test_typed_buffers_and_views_give_shapes_and_strides():
    b = tilesim.Builder()
    x, y = b.input("x", np.int16, [6, 8]), b.output("y", np.int16, [2, 4])
    tiles = b.buffer("tiles", np.int16, [2, 2, 4])
    b.emit("load", dst=tiles[-1], src=x[1:3, ::-2])
    b.emit("sync", from_="load", to="store")
    b.emit("store", dst=y, src=tiles[1])
    b.emit("halt")
    values = np.arange(48, dtype=np.int16).reshape(6, 8)
    np.testing.assert_array_equal(tilesim.run(b.finish(), values).outputs[0], values[1:3, ::-2])


def test_a_type_that_numpy_lacks_goes_by_its_name():
    b = tilesim.Builder()
    b.input("x", "float8e5m2", [4])
    b.emit("halt")
    program = b.finish()
    assert "float8e5m2" in program.disassemble()
    assert program.inputs[0].dtype == np.float32
