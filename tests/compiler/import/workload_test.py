"""Hugging Face configurations against models in NumPy, and SCALE-Sim topologies."""

import json

import ml_dtypes
import numpy as np
import pytest

import tilesim
from tests.support.common import BUILD, EXAMPLES, command, output_of
from tests.support.transformers import ENCODER, LLAMA, Model, save_tensors

RANDOM = np.random.default_rng(3)
IDS = RANDOM.integers(0, 50, (2, 37))
SCALING = {
    "rope_type": "llama3",
    "factor": 8,
    "low_freq_factor": 1,
    "high_freq_factor": 4,
    "original_max_position_embeddings": 64,
}
DECODERS = {
    "llama": LLAMA | {"rope_theta": 500.0, "rope_scaling": SCALING, "tie_word_embeddings": True},
    "mistral": LLAMA | {"model_type": "mistral", "sliding_window": 5},
    "qwen2": LLAMA | {"model_type": "qwen2"},
    "qwen3": LLAMA | {"model_type": "qwen3", "head_dim": 10},
    "gpt2": {
        "model_type": "gpt2",
        "n_embd": 24,
        "n_head": 4,
        "n_layer": 2,
        "n_positions": 60,
        "vocab_size": 50,
    },
}
BERT = ENCODER | {
    "model_type": "bert",
    "vocab_size": 50,
    "architectures": ["BertForSequenceClassification"],
}
VIT = ENCODER | {
    "model_type": "vit",
    "image_size": 12,
    "patch_size": 4,
    "architectures": ["ViTForImageClassification"],
}
BILLION = EXAMPLES / "llm/config.json"


def assert_near(found, wanted, bits=17):
    np.testing.assert_allclose(found, wanted, rtol=0, atol=2.0**-bits * abs(wanted).max())


@pytest.mark.parametrize("name", DECODERS)
def test_a_decoder_gives_the_logits_and_the_tokens_of_a_model_without_a_cache(name, tmp_path):
    model = Model(DECODERS[name])
    wanted = model(IDS)
    assert_near(tilesim.run(model.save(tmp_path), IDS, sanitize=True).outputs[0], wanted)
    ids = IDS
    for _ in range(6):
        ids = np.concatenate([ids, model(ids).argmax(-1)[:, None]], 1)
    np.testing.assert_array_equal(tilesim.run(tmp_path, IDS, generate=6).outputs[0], ids[:, -6:])


def test_bert_takes_a_mask_and_segments_or_neither(tmp_path):
    model, mask, segments = Model(BERT), (np.arange(37) < [[37], [20]]).astype(np.int64), IDS % 2
    wanted = model(IDS, mask, segments)
    assert_near(tilesim.run(model.save(tmp_path), [IDS, mask, segments]).outputs[0], wanted)
    assert_near(tilesim.run(tmp_path, IDS).outputs[0], model(IDS, mask * 0 + 1, segments * 0))


def test_a_vision_transformer_reads_shards(tmp_path):
    model, images = Model(VIT), RANDOM.standard_normal((2, 3, 12, 12)).astype(np.float32)
    wanted = model(images)
    (model.save(tmp_path) / "model.safetensors").unlink()
    shards = {name: f"part{i % 2}.safetensors" for i, name in enumerate(model.tensors)}
    for shard in set(shards.values()):
        save_tensors(
            tmp_path / shard,
            {name: one for name, one in model.tensors.items() if shards[name] == shard},
        )
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    assert_near(tilesim.run(tmp_path, images).outputs[0], wanted)


def rounded_to(weights):
    """The manual's rule for each format."""

    def block(w):
        w = w.astype(np.float32)
        low, high = np.minimum(w.min(1, keepdims=True), 0), np.maximum(w.max(1, keepdims=True), 0)
        extreme = np.where(-low > high, low, high)
        if weights == "mxfp4":
            scale = 2 ** (np.floor(np.log2(abs(extreme))) - 2)
            return np.clip(w / scale, -6, 6).astype(ml_dtypes.float4_e2m1fn).astype(float) * scale
        if weights == "float8e4m3fn":
            scale = abs(extreme) / 448
            return (
                np.clip(w / scale, -448, 448).astype(ml_dtypes.float8_e4m3fn).astype(float) * scale
            )
        ideal, ends = {
            "int8": (abs(extreme) / 127, (-128, 127)),
            "int4": (extreme / -8, (-8, 7)),
            "uint4": ((high - low) / 15, (0, 15)),
        }[weights]
        scale = ideal.astype(np.float16).astype(np.float32)
        zero = np.rint(-low / scale) if weights == "uint4" else 0
        return (np.clip(np.rint(w / scale) + zero, *ends) - zero) * scale

    size = 32 if weights.endswith("4") else 1000
    return lambda w: np.concatenate(
        [block(w[:, i : i + size]) for i in range(0, w.shape[1], size)], 1
    )


@pytest.mark.parametrize("weights", ["int8", "int4", "uint4", "mxfp4", "float8e4m3fn"])
def test_weights_are_rounded_by_the_stated_rule(weights, tmp_path):
    model = Model(LLAMA, rounded_to(weights))
    model(IDS)
    tensors = tilesim.run(model.save(tmp_path), IDS, weights=weights, dump=True).tensors
    name = "model.layers.1.mlp"
    wanted = model.linear(f"{name}.down_proj", tensors[f"{name}.gated"].astype(float), 24, False)
    assert_near(tensors[f"{name}.down_proj"], wanted, bits=9)  # the weights and the sum are float16


@pytest.mark.parametrize(
    "weights", ["float32", "bfloat16", "int8", "int4", "uint4", "mxfp4", "float8e5m2"]
)
@pytest.mark.parametrize(
    "settings",
    [{}, {"scratchpad.size": "8KiB", "memory.bytes_per_cycle": 3.3, "dma.burst_bytes": 16}],
)
def test_a_description_takes_exactly_the_cycles_of_the_full_run(weights, settings, tmp_path):
    model = Model(DECODERS["qwen2"])
    model(IDS)
    options = {"config": "edge-npu", "settings": settings, "weights": weights, "generate": 3}
    full = tilesim.run(model.save(tmp_path), IDS, **options)
    timed = tilesim.run(tmp_path / "config.json", dims={"batch": 2, "tokens": 37}, **options)
    assert timed.outputs == []
    for key in ("cycles", "token_steps", "operators", "units"):
        assert timed.report[key] == full.report[key]


def test_a_large_model_is_counted_from_its_shapes():
    report = tilesim.run(BILLION, config="edge-npu", weights="float32", dims={"context": 99}).report
    matrices = 16 * (2 * 2048 * (2048 + 512) + 3 * 2048 * 8192) + 128256 * 2048
    assert report["macs"] == matrices + 16 * 2 * 2048 * 100
    assert report["cache_bytes"] == 16 * 2 * 512 * 100 * 4
    assert (
        2**32
        < 4 * matrices
        < report["weight_bytes"]
        < report["bytes_read"]
        < 4.01 * matrices + report["cache_bytes"]
    )
    assert report["tokens_per_second"] == pytest.approx(1000 / report["latency_ms"])
    assert "time_to_first_token_ms" not in report


def test_rows_are_summed_by_layer_or_by_kind():
    def rows(grouping):
        lines = command(
            "run", BILLION, "-c", "edge-npu", "--dim", "context=9", "--group", grouping
        ).split("\n\n")[0]
        return {
            words[0]: int(words[2].replace(",", ""))
            for words in map(str.split, lines.splitlines()[1:])
        }

    layers, kinds = rows("layer"), rows("op")
    assert [name for name in layers if "layers" in name] == [f"model.layers.{i}" for i in range(16)]
    assert {"Linear", "Attention", "RMSNorm"} < kinds.keys()
    assert layers.pop("total") == kinds.pop("total") == sum(layers.values()) == sum(kinds.values())


def test_sizes_and_formats_are_axes_of_a_sweep(tmp_path):
    (path := tmp_path / "config.json").write_text(json.dumps(LLAMA))
    axes = {
        "weights": ["float16", "int4"],
        "dim.context": [0, 50],
        "dim.tokens": [1, 4],
        "dim.batch": [2],
    }
    words = [
        word
        for key, values in axes.items()
        for word in ("--vary", f"{key}={','.join(map(str, values))}")
    ]
    heading, *lines = (
        line.split(",") for line in command("sweep", path, *words, "--csv", "-").splitlines()
    )
    assert len(lines) == 8
    for row in (dict(zip(heading, line, strict=True)) for line in lines):
        dims = {name: int(row[f"dim.{name}"]) for name in ("context", "tokens", "batch")}
        report = tilesim.run(path, weights=row["weights"], dims=dims).report
        assert (int(row["cycles"]), float(row["tokens_per_second"])) == (
            report.cycles,
            report["tokens_per_second"],
        )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "mixtral"}, "model_type 'mixtral'"),
        ({"architectures": ["LlamaForSequenceClassification"]}, "architectures.0 is 'LlamaForSeq"),
        ({"rope_scaling": {"type": "yarn", "factor": 4}}, "rope_scaling.type is 'yarn'"),
        ({"quantization_config": {"bits": 4}}, "'quantization_config.bits', which may change"),
        ({"partial_rotary_factor": 0.5}, "'partial_rotary_factor', which may change"),
        ({"hidden_act": "xielu"}, "hidden_act 'xielu'"),
        ({"hidden_size": "24"}, "hidden_size is the text 24"),
        ({"num_hidden_layers": 10**9}, "num_hidden_layers is 1000000000; accepted: .* 1 to 256"),
        ({"num_key_value_heads": 3}, "num_key_value_heads is 3"),
        ({"vocab_size": None}, "vocab_size is missing"),
        ({"vocab_size": 4_000_000, "hidden_size": 4096}, "too large; accepted: up to 4 GiB"),
    ],
)
def test_what_is_not_understood_is_refused_by_name(change, message):
    with pytest.raises(tilesim.InputError, match=message):
        tilesim.run(json.dumps(LLAMA | change).encode(), dims={"tokens": 1})


def test_weights_that_do_not_match_are_refused(tmp_path):
    model = Model(LLAMA)
    model(IDS)
    model.config = LLAMA | {"intermediate_size": 41}
    with pytest.raises(tilesim.InputError, match=r"gate_proj.weight' is F32\[40, 24\]"):
        tilesim.run(model.save(tmp_path), IDS)
    file = tmp_path / "model.safetensors"
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(tilesim.InputError, match="cut short"):
        tilesim.run(tmp_path, IDS)


def test_a_case_keeps_its_weight_format(tmp_path):
    model = Model(LLAMA)
    model(IDS)  # which makes its weights
    model = model.save(tmp_path)
    assert "1 passed" in command("check", model, "--dim", "tokens=3", "--weights", "uint4")
    command("record", model, "--dim", "tokens=3", "--weights", "bfloat16", "-o", "case")
    assert "1 passed" in command("check", "case")


def test_without_weights_only_cycles_can_be_checked():
    layers, program = EXAMPLES / "llm/layers.csv", BUILD / "bin/tilesim"
    assert "only be timed" in output_of(program, "record", layers, "-o", "case", status=2)
    output_of(program, "check", layers, status=2)
    command("check", layers, "--baseline", "cycles.json", "--update")
    output_of(program, "check", layers, "--baseline", "cycles.json", "--dim", "batch=2", status=4)


def macs_of(topology, **options):
    report = tilesim.run(topology.encode(), **options).report
    return {row["name"]: row["macs"] for row in report["operators"]}


def test_a_topology_has_the_products_that_scale_sim_counts():
    assert macs_of(
        "Layer, M, N, K,\nfirst, 10, 20, 30,\n\n=b, 1, 2, 3, 1:1,\n", dims={"batch": 2}
    ) == {"first": 12000, "=b": 12}
    heading = (
        "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, "
        "Channels, Num Filter, Strides,\r\n"
    )
    found = macs_of(
        heading
        + "c, 9, 7, 3, 3, 4, 5, 2,\r\nDP1, 5, 5, 3, 3, 6, 1, 1,#dw\r\nhangs, 6, 6, 3, 3, 2, 2, 2",
        weights="int4",
    )
    assert found == {"c": 4 * 3 * 9 * 4 * 5, "DP1": 3 * 3 * 9 * 6, "hangs": 3 * 3 * 9 * 2 * 2}


def test_a_topology_may_have_a_spreadsheets_titles_and_notes():
    assert macs_of("Layer,M,N,K,,area\n,,,,,\nEncoder,,,,,\na,2,3,4,,6\n") == {"a": 24}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("a.csv", "Layer,K,N,M\na,1,2,3", "no heading"), ("a.json", "// mine\n{}", "does not start")],
)
def test_a_description_is_not_taken_for_assembly(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(tilesim.InputError, match=message):
        tilesim.run(tmp_path / name)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a, 1, 2, 3, 2:4,", "line 2: the sparsity is 2:4"),
        ("a, 1, 0, 3,", "line 2: N is '0'; accepted: 1 to"),
        ("a;1;2;3", "line 2: found 1 field"),
        ("a, 1, 2", "line 2: found 3 fields"),
        ("a, 9999999, 2, 9999999", "line 2: .* is too large"),
        ("", "it has no layers"),
    ],
)
def test_a_bad_topology_is_refused_by_line(line, message):
    with pytest.raises(tilesim.InputError, match=message):
        macs_of(f"Layer,M,N,K,\n{line}\n")
