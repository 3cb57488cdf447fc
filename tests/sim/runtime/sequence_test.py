"""State between steps: --stream and --generate, against a loop around onnxruntime."""

import json

import numpy as np
import pytest

import tilesim
from tests.support.common import BUILD, command, output_of
from tests.support.onnx_models import by_onnxruntime, model_of, node

RANDOM = np.random.default_rng(5)
PROMPT = np.array([[3, 17, 8], [5, 5, 1]])
PASTS = ("past_key_values.0.key", "past_key_values.0.value")


def f(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


WEIGHTS = {
    "table": f(40, 32),
    "qkv": f(32, 64) / 4,
    "head": f(32, 40),
    "cos": f(30, 8),
    "sin": f(30, 8),
}


def language_model(capacity="past"):
    """One layer, as onnxruntime's model builder writes it."""
    nodes = [
        node("Gather", "table,input_ids", "x"),
        node("MatMul", "x,qkv", "packed"),
        node("ReduceSum", "attention_mask,one", "count", keepdims=0),
        node("Sub", "count,one", "before"),
        node("Cast", "before", "last", to=6),
        node("Shape", "attention_mask", "length", start=1),
        node("Cast", "length", "total", to=6),
        node(
            "com.microsoft.GroupQueryAttention",
            f"packed,,,{','.join(PASTS)},last,total,cos,sin",
            "y,present.0.key,present.0.value",
            num_heads=2,
            kv_num_heads=1,
            do_rotary=1,
        ),
        node("MatMul", "y,head", "logits"),
    ]
    inputs = {"input_ids": PROMPT, "attention_mask": PROMPT} | {name: f(1) for name in PASTS}
    shapes = {"input_ids": ["batch", "tokens"], "attention_mask": ["batch", "total"]}
    shapes |= {name: ["batch", 1, capacity, 16] for name in PASTS}
    outputs = ["logits", "present.0.key", "present.0.value"]
    return model_of(nodes, inputs, WEIGHTS | {"one": np.array([1])}, outputs, shapes=shapes)


def greedy(count):
    model, ids, chosen = language_model(), PROMPT, []
    caches = [np.zeros((2, 1, 0, 16), np.float32)] * 2
    for _ in range(count):
        mask = np.ones((2, caches[0].shape[2] + ids.shape[1]), np.int64)
        given = {"input_ids": ids, "attention_mask": mask} | dict(zip(PASTS, caches, strict=True))
        logits, *caches = by_onnxruntime(model, given)
        chosen.append(ids := logits[:, -1:].argmax(-1))
    return np.concatenate(chosen, 1)


@pytest.mark.parametrize("capacity", ["past", 24])
def test_generates_the_tokens_of_onnxruntime(capacity):
    result = tilesim.run(language_model(capacity), PROMPT, generate=12, sanitize=True)
    np.testing.assert_array_equal(result.outputs, [greedy(12)])
    report = result.report
    steps = report["token_steps"]
    assert [(one["tokens"], one["context"]) for one in steps] == [(3, 0)] + [
        (1, 3 + i) for i in range(11)
    ]
    assert (
        sum(one["cycles"] for one in steps)
        == report.cycles
        == sum(row["cycles"] for row in report["operators"])
    )
    hertz = report["settings"]["clock_mhz"] * 1e6
    assert report["time_to_first_token_ms"] == pytest.approx(1000 * steps[0]["cycles"] / hertz)
    assert report["tokens_per_second"] == pytest.approx(
        2 * 11 * hertz / (report.cycles - steps[0]["cycles"])
    )
    assert report["cache_bytes"] == 2 * 2 * (14 if capacity == "past" else 24) * 16 * 4
    timed = tilesim.run(language_model(capacity), PROMPT, generate=12, timing_only=True)
    assert timed.report["token_steps"] == steps


def test_a_step_writes_as_much_whatever_the_cache_holds():
    def written(past):
        dims = {"batch": 1, "tokens": 1, "past": past, "total": past + 1}
        return tilesim.run(language_model(), dims=dims, timing_only=True).report["bytes_written"]

    assert written(20) == written(2)


def test_a_stream_of_tokens_gives_the_logits_of_them_all_at_once():
    empty = dict.fromkeys(PASTS, np.zeros((2, 1, 0, 16), np.float32))
    wanted = by_onnxruntime(
        language_model(), {"input_ids": PROMPT, "attention_mask": np.ones_like(PROMPT)} | empty
    )
    logits, keys, _ = tilesim.run(language_model(), PROMPT.T[:, :, None], stream=True).outputs
    np.testing.assert_allclose(logits[:, :, 0].swapaxes(0, 1), wanted[0], atol=1e-4)
    np.testing.assert_allclose(keys, wanted[1], atol=1e-5)


def test_a_compiled_program_keeps_its_state_only_in_a_stream():
    rows, places = f(3, 1, 4), np.array([[4], [0], [2]])
    inputs = {"cache": f(1, 5, 4), "row": rows[:1], "at": places[0]}
    program = tilesim.compile(model_of([node("TensorScatter", "cache,row,at")], inputs))
    wanted = np.zeros((1, 5, 4), np.float32)
    wanted[0, places[:, 0]] = rows[:, 0]
    np.testing.assert_array_equal(
        tilesim.run(program, {"row": rows, "at": places}, stream=True).outputs, [wanted]
    )
    apart = tilesim.run(program, {"cache": wanted * 0, "row": rows[:, None], "at": places}).outputs[
        0
    ]
    assert np.count_nonzero(apart.any(-1)) == 3
    with pytest.raises(tilesim.InputError, match="input 'at' is missing, and is no state"):
        tilesim.run(program, {"row": rows}, stream=True)


def test_the_command_writes_the_new_tokens_alone(tmp_path):
    (tmp_path / "m.onnx").write_bytes(language_model())
    np.save(tmp_path / "prompt.npy", PROMPT)
    words = ["run", tmp_path / "m.onnx", "--generate", 4, "-i", tmp_path / "prompt.npy"]
    text = command(
        *words, "-o", tmp_path / "out", "--json", tmp_path / "r.json", "--html", tmp_path / "r.html"
    )
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["output_0.npy"]
    np.testing.assert_array_equal(np.load(tmp_path / "out/output_0.npy"), greedy(4))
    assert "for all 4 steps" in text
    assert json.loads((tmp_path / "r.json").read_text())["steps"] == 4

    def refusal(*arguments):
        return output_of(BUILD / "bin/tilesim", *arguments, status=2)

    assert "input 'input_ids' is missing" in refusal(*words[:4])
    assert "the caches of the 5 earlier tokens" in refusal(*words, "--dim", "past=5")
    assert "found --stream and --generate" in refusal(*words, "--stream")
