"""Tiny transformers in NumPy's float64, whose weights are made up as they are first used."""

import json
import math

import numpy as np

ENCODER = {
    "hidden_size": 24,
    "intermediate_size": 40,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
}
LLAMA = ENCODER | {"model_type": "llama", "num_key_value_heads": 2, "vocab_size": 50}


def save_tensors(path, tensors):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, array in tensors.items():
        ends = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": "F32", "shape": array.shape, "data_offsets": ends}
        data += array.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)


def gelu(x):
    return x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


def attend(q, k, v, hidden):
    """Each has batch, tokens, heads and size."""
    k, v = (np.repeat(one, q.shape[2] // one.shape[2], 2) for one in (k, v))
    scores = np.einsum("bqhd,bkhd->bhqk", q, k) / math.sqrt(q.shape[3])
    weights = np.exp(np.where(hidden, -np.inf, scores))
    result = np.einsum("bhqk,bkhd->bqhd", weights / weights.sum(-1, keepdims=True), v)
    return result.reshape(*q.shape[:2], -1)


class Model:
    def __init__(self, config, rounded=lambda matrix: matrix):
        """`rounded` gives a linear layer's weights as the machine is to see them."""
        self.config, self.rounded, self.tensors = config, rounded, {}
        self.random = np.random.default_rng(1)
        self.width = config.get("hidden_size", config.get("n_embd"))
        self.heads = config.get("num_attention_heads", config.get("n_head"))

    def __call__(self, *inputs):
        kind = self.config["model_type"]
        return getattr(self, kind if kind in {"gpt2", "bert", "vit"} else "llama")(*inputs)

    def save(self, folder):
        (folder / "config.json").write_text(json.dumps(self.config))
        save_tensors(folder / "model.safetensors", self.tensors)
        return folder

    def w(self, name, *shape, size=1.0):
        if name not in self.tensors:
            self.tensors[name] = (self.random.standard_normal(shape) * size).astype(np.float32)
        return self.tensors[name].astype(np.float64)

    def linear(self, name, x, outputs, bias=True):
        weights = self.rounded(
            self.w(f"{name}.weight", outputs, x.shape[-1], size=x.shape[-1] ** -0.5)
        )
        return x @ weights.T + (self.w(f"{name}.bias", outputs) if bias else 0)

    def rms(self, name, x, epsilon=1e-6):
        return (
            x
            / np.sqrt((x * x).mean(-1, keepdims=True) + epsilon)
            * self.w(f"{name}.weight", x.shape[-1])
        )

    def norm(self, name, x, epsilon=1e-12):
        return self.rms(name, x - x.mean(-1, keepdims=True), epsilon) + self.w(
            f"{name}.bias", x.shape[-1]
        )

    def turned(self, x):
        half = x.shape[3] // 2
        rates = self.config.get("rope_theta", 10000.0) ** (-np.arange(half) / half)
        if scaling := self.config.get("rope_scaling"):
            turns = scaling["original_max_position_embeddings"] * rates / (2 * np.pi)
            ends = [scaling["low_freq_factor"], scaling["high_freq_factor"]]
            rates = rates * np.interp(turns, ends, [1 / scaling["factor"], 1])
        pairs = (x[..., :half] + 1j * x[..., half:]) * np.exp(
            1j * np.arange(x.shape[1])[:, None, None] * rates
        )
        return np.concatenate([pairs.real, pairs.imag], -1)

    def llama(self, ids):
        config, kind = self.config, self.config["model_type"]
        size, inner = config.get("head_dim", self.width // self.heads), config["intermediate_size"]
        table = self.w("model.embed_tokens.weight", config["vocab_size"], self.width)
        distance = np.subtract.outer(*[np.arange(ids.shape[1])] * 2)
        hidden = (distance < 0) | (distance >= config.get("sliding_window", 4096))
        x = table[ids]
        for layer in range(config["num_hidden_layers"]):
            name = f"model.layers.{layer}"
            y = self.rms(f"{name}.input_layernorm", x)
            q, k, v = (
                self.linear(
                    f"{name}.self_attn.{part}_proj", y, count * size, kind == "qwen2"
                ).reshape(*ids.shape, count, size)
                for part, count in zip(
                    "qkv", [self.heads, *[config["num_key_value_heads"]] * 2], strict=True
                )
            )
            if kind == "qwen3":
                q, k = (
                    self.rms(f"{name}.self_attn.q_norm", q),
                    self.rms(f"{name}.self_attn.k_norm", k),
                )
            y = attend(self.turned(q), self.turned(k), v, hidden)
            x = x + self.linear(f"{name}.self_attn.o_proj", y, self.width, False)
            y = self.rms(f"{name}.post_attention_layernorm", x)
            gate, up = (
                self.linear(f"{name}.mlp.{part}_proj", y, inner, False) for part in ("gate", "up")
            )
            x = x + self.linear(
                f"{name}.mlp.down_proj", gate / (1 + np.exp(-gate)) * up, self.width, False
            )
        x = self.rms("model.norm", x[:, -1])
        return (
            x @ table.T
            if config.get("tie_word_embeddings")
            else self.linear("lm_head", x, len(table), False)
        )

    def gpt2(self, ids):
        def linear(name, x, outputs):
            return x @ self.w(f"{name}.weight", x.shape[-1], outputs, size=0.2) + self.w(
                f"{name}.bias", outputs
            )

        table = self.w("wte.weight", self.config["vocab_size"], self.width)
        x = (
            table[ids]
            + self.w("wpe.weight", self.config["n_positions"], self.width)[: ids.shape[1]]
        )
        for layer in range(self.config["n_layer"]):
            name = f"h.{layer}"
            packed = linear(
                f"{name}.attn.c_attn", self.norm(f"{name}.ln_1", x, 1e-5), 3 * self.width
            )
            parts = np.split(packed.reshape(*ids.shape, 3 * self.heads, -1), 3, 2)
            x = x + linear(
                f"{name}.attn.c_proj", attend(*parts, ~np.tri(ids.shape[1], dtype=bool)), self.width
            )
            y = linear(f"{name}.mlp.c_fc", self.norm(f"{name}.ln_2", x, 1e-5), 4 * self.width)
            y = y * (1 + np.tanh(math.sqrt(2 / math.pi) * (y + 0.044715 * y**3))) / 2
            x = x + linear(f"{name}.mlp.c_proj", y, self.width)
        return self.norm("ln_f", x[:, -1], 1e-5) @ table.T

    def self_attention(self, name, part, x, hidden):
        qkv = (
            self.linear(f"{name}.attention.{part}.{one}", x, self.width).reshape(
                *x.shape[:2], self.heads, -1
            )
            for one in ("query", "key", "value")
        )
        return self.linear(f"{name}.attention.output.dense", attend(*qkv, hidden), self.width)

    def feed_forward(self, name, x):
        y = gelu(self.linear(f"{name}.intermediate.dense", x, self.config["intermediate_size"]))
        return self.linear(f"{name}.output.dense", y, self.width)

    def bert(self, ids, mask, segments):
        x = self.w("bert.embeddings.word_embeddings.weight", self.config["vocab_size"], self.width)[
            ids
        ]
        x = x + self.w("bert.embeddings.token_type_embeddings.weight", 2, self.width)[segments]
        x = (
            x
            + self.w("bert.embeddings.position_embeddings.weight", 512, self.width)[: ids.shape[1]]
        )
        x = self.norm("bert.embeddings.LayerNorm", x)
        for layer in range(self.config["num_hidden_layers"]):
            name = f"bert.encoder.layer.{layer}"
            y = self.self_attention(name, "self", x, mask[:, None, None] == 0)
            x = self.norm(f"{name}.attention.output.LayerNorm", x + y)
            x = self.norm(f"{name}.output.LayerNorm", x + self.feed_forward(name, x))
        return self.linear(
            "classifier", np.tanh(self.linear("bert.pooler.dense", x[:, 0], self.width)), 2
        )

    def vit(self, images):
        patch, name = self.config["patch_size"], "vit.embeddings"
        side = images.shape[2] // patch
        filters = self.w(
            f"{name}.patch_embeddings.projection.weight", self.width, 3, patch, patch, size=0.2
        )
        x = np.einsum("bcyixj,fcij->byxf", images.reshape(-1, 3, side, patch, side, patch), filters)
        x = x.reshape(len(images), -1, self.width) + self.w(
            f"{name}.patch_embeddings.projection.bias", self.width
        )
        x = np.concatenate([self.w(f"{name}.cls_token", 1, 1, self.width).repeat(len(x), 0), x], 1)
        x = x + self.w(f"{name}.position_embeddings", 1, *x.shape[1:])
        for layer in range(self.config["num_hidden_layers"]):
            name = f"vit.encoder.layer.{layer}"
            x = x + self.self_attention(
                name, "attention", self.norm(f"{name}.layernorm_before", x), False
            )
            x = x + self.feed_forward(name, self.norm(f"{name}.layernorm_after", x))
        return self.linear("classifier", self.norm("vit.layernorm", x)[:, 0], 2)
