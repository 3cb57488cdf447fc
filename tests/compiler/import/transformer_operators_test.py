"""The operators of transformers against onnxruntime, and against the reference's own bounds."""

import ml_dtypes
import numpy as np
import pytest

import tilesim
from tests.support.common import command
from tests.support.onnx_models import by_onnxruntime, model_of, node

RANDOM = np.random.default_rng(21)
MS = "com.microsoft."
# Two lengths, so that tiles cut blocks and bytes in the middle.
SMALL = [{"scratchpad.size": "4KiB", "matrix.rows": 3}, {"scratchpad.size": "24KiB"}]


def f(*shape, dtype=np.float32):
    return RANDOM.standard_normal(shape).astype(dtype)


def codes(low, high, *shape, dtype=np.uint8):
    return RANDOM.integers(low, high, shape).astype(dtype)


def i32(*values):
    return np.array(values, np.int32)


def i64(*values):
    return np.array(values, np.int64)


def steps(*shape):
    return (RANDOM.random(shape) * 0.05 + 0.01).astype(np.float32)


ANGLES = {"cos": f(200, 4), "sin": f(200, 4)}
GQA = MS + "GroupQueryAttention"

# Each has nodes, inputs and constants.
CASES = {
    "causal bands": (
        [node("Attention", "q,k,v,,pk,pv", "y,k2,v2", is_causal=1)],
        {
            "q": f(2, 4, 70, 8),
            "k": f(2, 2, 70, 8),
            "v": f(2, 2, 70, 6),
            "pk": f(2, 2, 5, 8),
            "pv": f(2, 2, 5, 6),
        },
        {},
    ),
    "mask for each head, capped": (
        [node("Attention", "q,k,v,m", q_num_heads=4, kv_num_heads=2, is_causal=1, softcap=2.0)],
        {"q": f(2, 40, 32), "k": f(2, 40, 16), "v": f(2, 40, 16), "m": f(1, 4, 40, 40)},
        {},
    ),
    "a row that sees nothing": (
        [node("Attention", "q,k,v,m")],
        {
            "q": f(1, 1, 3, 4),
            "k": f(1, 1, 3, 4),
            "v": f(1, 1, 3, 4),
            "m": np.tri(3, k=-1, dtype=bool),
        },
        {},
    ),
    "scattered cache": (
        [node("TensorScatter", "c,u,at", "k", mode="circular"), node("Attention", "q,k,k,,,,n")],
        {
            "c": f(2, 2, 9, 4),
            "u": f(2, 2, 3, 4),
            "at": i64(7, 1),
            "q": f(2, 2, 3, 4),
            "n": i64(9, 4),
        },
        {},
    ),
    "window in bands": (
        [
            node(
                GQA,
                "q,,,,,last,total,cos,sin",
                "y,k,v",
                num_heads=2,
                kv_num_heads=1,
                do_rotary=1,
                local_window_size=9,
            )
        ],
        {"q": f(1, 100, 64), "last": i32(99)},
        {"total": i32(100), "cos": f(200, 8), "sin": f(200, 8)},
    ),
    "ragged batch in a growing cache": (
        [
            node(
                GQA,
                "q,k,v,pk,pv,last,total",
                "y,k2,v2",
                num_heads=2,
                kv_num_heads=1,
                local_window_size=4,
            )
        ],
        {"q": f(2, 1, 16), "k": f(2, 1, 8), "v": f(2, 1, 8), "last": i32(7, 5)}
        | {
            name: f(2, 1, 7, 8) * (np.arange(7) < i32(7, 5)[:, None])[:, None, :, None]
            for name in ("pk", "pv")
        },
        {"total": i32(8)},
    ),
    "padding by ends and starts": (
        [node(MS + "Attention", "x,w,b,m", num_heads=2, qkv_hidden_sizes=[8, 8, 12])],
        {"x": f(2, 9, 10), "m": i32(9, 6, 2, 0)},
        {"w": f(10, 28) / 3, "b": f(28)},
    ),
    "keys that have heads": (
        [node(MS + "MultiHeadAttention", "q,k,v,,m", num_heads=2)],
        {
            "q": f(2, 3, 8),
            "k": f(2, 2, 5, 4),
            "v": f(2, 2, 5, 4),
            "m": i32([1, 1, 0, 1, 0], [0, 1, 1, 1, 1]),
        },
        {},
    ),
    "rotary": (
        [
            node(
                "RotaryEmbedding",
                "x,cos,sin,at",
                interleaved=1,
                rotary_embedding_dim=8,
                num_heads=3,
            )
        ],
        {"x": f(2, 5, 36), "at": codes(0, 200, 2, 5, dtype=np.int64)},
        ANGLES,
    ),
    "rotary from an offset": (
        [node(MS + "RotaryEmbedding", "x,at,cos,sin")],
        {"x": f(2, 5, 24), "at": i64(11)},
        ANGLES,
    ),
    "4 bits with zero points": (
        [node(MS + "MatMulNBits", "x,w,s,z,,b", K=1100, N=37, bits=4, block_size=16)],
        {"x": f(3, 1100)},
        {"w": codes(0, 256, 37, 69, 8), "s": steps(37, 69), "z": codes(0, 256, 37, 35), "b": f(37)},
    ),
    "4 bits that are inputs": (
        [node(MS + "MatMulNBits", "x,w,s,z", K=75, N=5, bits=4, block_size=32)],
        {"x": f(2, 2, 75), "w": codes(0, 256, 5, 3, 16), "s": steps(5, 3), "z": f(5, 3) + 8},
        {},
    ),
    "odd blocks of int4": (
        [node("DequantizeLinear", "w,s,z", "v", axis=0, block_size=7), node("MatMul", "x,v")],
        {"x": f(9, 901)},
        {
            "w": codes(-8, 8, 901, 21, dtype=ml_dtypes.int4),
            "s": steps(129, 21),
            "z": codes(-8, 8, 129, 21, dtype=ml_dtypes.int4),
        },
    ),
    "int4 filters": (
        [node("DequantizeLinear", "w,s", "v", axis=0), node("Conv", "x,v", group=2, pads=[1] * 4)],
        {"x": f(1, 10, 6, 6)},
        {"w": codes(-8, 8, 4, 5, 3, 3, dtype=ml_dtypes.int4), "s": steps(4)},
    ),
    "8-bit floats, by column": (
        [
            node("QuantizeLinear", "x,t,z", "c"),
            node("DequantizeLinear", "c,t,z", "u"),
            node("DequantizeLinear", "w,s", "v"),
            node("Gemm", "u,v,b"),
        ],
        {"x": f(5, 40)},
        {
            "t": np.float32(0.004),
            "z": np.zeros((), ml_dtypes.float8_e4m3fn),
            "w": f(40, 9, dtype=ml_dtypes.float8_e5m2),
            "s": steps(9),
            "b": f(9),
        },
    ),
    "table with zero points": (
        [node(MS + "GatherBlockQuantized", "w,at,s,z", block_size=16)],
        {"at": i64([3, -1], [0, 3])},
        {"w": codes(0, 256, 6, 24), "s": steps(6, 3), "z": codes(0, 256, 6, 2)},
    ),
    "table gathered along its blocks": (
        [node(MS + "GatherBlockQuantized", "w,at,s", block_size=16, quantize_axis=0)],
        {"at": i64(17, 2)},
        {"w": codes(-8, 8, 20, 6, dtype=ml_dtypes.int4), "s": steps(2, 6)},
    ),
    "transposed batch": (
        [node(MS + "FusedMatMul", "a,b", transBatchA=1, transBatchB=1, transB=1, alpha=0.5)],
        {"a": f(4, 2, 3, 5), "b": f(6, 2, 3, 5)},
        {},
    ),
    "embedding at positions": (
        [node(MS + "EmbedLayerNormalization", "ids,,w,p,,g,b,m,at", "y,n,sum")],
        {"ids": i32([1, 4, 2]), "m": i32([1, 1, 0]), "at": i32([2, 0, 1])},
        {"w": f(5, 8), "p": f(4, 8), "g": f(8), "b": f(8)},
    ),
    "three terms": (
        [node("Einsum", "a,b,c", equation="...ij,jk,kl->l...i")],
        {"a": f(2, 3, 4), "b": f(4, 5), "c": f(5, 2)},
        {},
    ),
    "diagonal and outer product": (
        [node("Einsum", "a,b", equation="iij,k")],
        {"a": f(3, 3, 2), "b": f(4)},
        {},
    ),
    "integers": (
        [node("Einsum", "a,b", equation="bi,bi->b")],
        {name: codes(-9, 9, 3, 5, dtype=np.int32) for name in "ab"},
        {},
    ),
    "running sums": (
        [node("CumSum", "x,axis", exclusive=1)],
        {"x": f(3, 33)},
        {"axis": np.int64(-1)},
    ),
    "triangle by data": (
        [node("Trilu", "x,k", upper=0)],
        {"x": codes(1, 9, 2, 5, 7, dtype=np.int64), "k": np.array(-1)},
        {},
    ),
    "smallest with ties": (
        [node("TopK", "x,k", "y,at", axis=1, largest=0)],
        {"x": codes(-3, 3, 2, 300, 3, dtype=np.float32)},
        {"k": i64(7)},
    ),
    "largest integers": (
        [node("TopK", "x,k", "y,at")],
        {"x": i64([-(2**63), 5, 2**63 - 1, 5, -(2**63)])},
        {"k": i64(5)},
    ),
    "large angles": (
        [node("Sin", "x", "s"), node("Cos", "x", "c"), node("Add", "s,c")],
        {"x": f(50) * 1000},
        {},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_onnxruntime_whatever_the_tiles(name, tmp_path):
    nodes, inputs, constants = CASES[name]
    model = model_of(nodes, inputs, constants)
    outputs = tilesim.run(model, inputs, sanitize=True).outputs
    for found, wanted in zip(outputs, by_onnxruntime(model, inputs), strict=True):
        assert found.dtype == wanted.dtype
        # Sums in another order differ by a few roundings of the largest term.
        exact = wanted.dtype.kind != "f"
        np.testing.assert_allclose(
            found, wanted, rtol=0, atol=0 if exact else 2.0**-18 * abs(wanted).max()
        )
    for settings in SMALL:
        again = tilesim.run(model, inputs, settings=settings, sanitize=True).outputs
        assert [one.tobytes() for one in again] == [one.tobytes() for one in outputs]

    (tmp_path / "model.onnx").write_bytes(model)
    np.savez(tmp_path / "inputs.npz", **inputs)
    command("check", tmp_path / "model.onnx", "-i", tmp_path / "inputs.npz")


def test_a_causal_mask_skips_what_it_hides():
    inputs = {name: f(1, 2, 512, 16) for name in "qkv"}
    macs = [
        tilesim.run(
            model_of([node("Attention", "q,k,v", is_causal=causal)], inputs), timing_only=True
        ).report["macs"]
        for causal in (0, 1)
    ]
    # Band b of 8 meets b eighths of the keys.
    assert macs == [2 * 2 * 512 * 512 * 16, 2 * 2 * 512 * 512 * 16 * 36 // 64]


def test_narrow_weights_stay_narrow_on_the_bus():
    constants = {
        "w": codes(-8, 8, 256, 64, dtype=ml_dtypes.int4),
        "s": steps(8, 64).astype(np.float16),
    }
    nodes = [node("DequantizeLinear", "w,s", "v", axis=0, block_size=32), node("MatMul", "x,v")]
    report = tilesim.run(model_of(nodes, {"x": f(1, 256, dtype=np.float16)}, constants)).report
    assert report["bytes_read"] == 256 * 64 // 2 + 8 * 64 * 2 + 256 * 2


def test_int4_weights_meet_8_bit_codes_as_integers():
    x, w = codes(0, 256, 6, 51), codes(-8, 8, 51, 7, dtype=np.int8)
    constants = {
        "w": w.astype(ml_dtypes.int4),
        "s": np.float32(0.25),
        "z": np.uint8(128),
        "t": np.float32(4),
    }
    nodes = [
        node("DequantizeLinear", "x,s,z", "u"),
        node("DequantizeLinear", "w,s", "v"),
        node("MatMul", "u,v", "p"),
        node("QuantizeLinear", "p,t,z"),
    ]
    wanted = np.clip(np.rint((x.astype(int) - 128) @ w / 64) + 128, 0, 255)
    for settings in [{}, *SMALL]:
        result = tilesim.run(
            model_of(nodes, {"x": x}, constants), x, settings=settings, sanitize=True
        )
        np.testing.assert_array_equal(result.outputs[0], wanted)
        assert [row["op"] for row in result.report["operators"]] == ["MatMul"]


@pytest.mark.parametrize(
    ("code", "dtype", "wide"),
    [
        (16, ml_dtypes.bfloat16, np.float32),
        (17, ml_dtypes.float8_e4m3fn, np.float32),
        (22, ml_dtypes.int4, np.int8),
        (21, ml_dtypes.uint4, np.uint8),
    ],
)
def test_an_output_that_numpy_lacks_is_widened_exactly(code, dtype, wide):
    x = f(40) * 9 if wide == np.float32 else np.arange(-20, 20, dtype=np.int32)
    found = tilesim.run(model_of([node("Cast", "x", to=code)], {"x": x}), x).outputs[0]
    assert found.dtype == wide
    np.testing.assert_array_equal(found, x.astype(dtype).astype(wide))


def test_a_float_is_rounded_to_a_4_bit_integer_and_wraps():
    x = np.float32([1.6, -1.6, 2.5, 3.5, 9, -9])
    found = tilesim.run(model_of([node("Cast", "x", to=22)], {"x": x}), x).outputs[0]
    assert found.tolist() == [2, -2, 2, 4, -7, 7]
