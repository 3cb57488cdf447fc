// The language models. Each takes new tokens and the cache of those before, and gives the logits of
// the last.

#include <cmath>
#include <numbers>

#include "compiler/import/workload/architecture.h"

namespace tilesim::workload {
namespace {

/// The angle by which each pair of a head turns from one position to the next.
std::vector<float> rope_frequencies(Config& config, int64_t size) {
  const std::string scaling =
      config.keys("rope_parameters.").empty() ? "rope_scaling." : "rope_parameters.";
  const double theta = config.real(scaling + "rope_theta", config.real("rope_theta", 10000));
  enum Rule : uint8_t { plain, linear, llama3 };
  const bool has_new_key = config.has(scaling + "rope_type");
  if (has_new_key) config.without_effect({scaling + "type"});
  const size_t rule = config.choice(scaling + (has_new_key ? "rope_type" : "type"),
                                    {"default", "linear", "llama3"});
  std::vector<float> frequencies;
  for (int64_t pair = 0; pair < size / 2; ++pair) {
    const double frequency =
        std::pow(theta, -2 * static_cast<double>(pair) / static_cast<double>(size));
    double kept = rule == plain ? 1 : 0;  // the share that is not slowed down
    if (rule == llama3) {
      const double turns = config.real(scaling + "original_max_position_embeddings") * frequency /
                           (2 * std::numbers::pi);
      const double low = config.real(scaling + "low_freq_factor");
      const double high = config.real(scaling + "high_freq_factor");
      kept = turns >= high ? 1 : turns <= low ? 0 : (turns - low) / (high - low);
    }
    const double factor = rule == plain ? 1 : config.real(scaling + "factor");
    frequencies.push_back(static_cast<float>(frequency * (kept + (1 - kept) / factor)));
  }
  return frequencies;
}

struct Llama {
  explicit Llama(Config& config);

  void operator()(Layers& net) const;

  /// The cosines and the sines for the positions of the new tokens.
  [[nodiscard]] std::array<TensorId, 2> angles(Layers& net, int64_t tokens) const;
  TensorId self_attention(Layers& net, const std::string& name, int64_t layer, TensorId x,
                          std::array<TensorId, 2> turns) const;
  TensorId feed_forward(Layers& net, const std::string& name, TensorId x) const;

  std::string family;
  int64_t width;
  int64_t inner;
  int64_t layers;
  int64_t heads;
  int64_t key_heads;
  int64_t size;  // of a head
  int64_t vocabulary;
  double epsilon;
  Nonlinearity function;
  bool tied;
  std::vector<float> frequencies;
  bool projection_bias = false;
  bool output_bias = false;
  bool mlp_bias = false;
  std::optional<int64_t> window;
};

Llama::Llama(Config& config)
    : family(config.text("model_type")),
      width(config.integer("hidden_size", 1, kMostWidth)),
      inner(config.integer("intermediate_size", 1, kMostWidth)),
      layers(config.integer("num_hidden_layers", 1, kMostLayers)),
      heads(config.integer("num_attention_heads", 1, kMostHeads)),
      key_heads(config.integer("num_key_value_heads", 1, heads,
                               family == "llama" ? std::optional(heads) : std::nullopt)),
      size(config.integer("head_dim", 2, kMostWidth, family == "qwen3" ? 128 : width / heads)),
      vocabulary(config.integer("vocab_size", 1, kMostEntries)),
      epsilon(config.real("rms_norm_eps", 1e-6)),
      function(nonlinearity_of(config, "hidden_act", "silu")),
      tied(config.flag("tie_word_embeddings", false)),
      frequencies(rope_frequencies(config, size)) {
  if (heads % key_heads != 0) {
    throw InputError(
        "num_key_value_heads is {}; accepted: a number that divides num_attention_heads, {}",
        key_heads, heads);
  }
  if (size % 2 != 0) throw InputError("head_dim is {}; accepted: an even number", size);
  config.without_effect({"max_position_embeddings", "pretraining_tp", "is_llama_config"});
  config.require("rope_interleaved", false);
  if (family == "llama" || family == "qwen3")
    projection_bias = output_bias = config.flag("attention_bias", false);
  if (family == "llama") {
    config.choice("architectures.0", {"LlamaForCausalLM", "LLaMAForCausalLM"});
    mlp_bias = config.flag("mlp_bias", false);
  } else if (family == "mistral") {
    config.choice("architectures.0", {"MistralForCausalLM"});
    if (!config.is_null("sliding_window"))
      window = config.integer("sliding_window", 1, INT32_MAX, 4096);
  } else {
    config.choice("architectures.0", {family == "qwen2" ? "Qwen2ForCausalLM" : "Qwen3ForCausalLM"});
    projection_bias = projection_bias || family == "qwen2";
    config.require("use_sliding_window", false);
    config.require("use_mrope", false);
    config.without_effect({"sliding_window", "max_window_layers"});
    for (const std::string& key : config.keys("layer_types."))
      config.choice(key, {"full_attention"});
  }
}

std::array<TensorId, 2> Llama::angles(Layers& net, int64_t tokens) const {
  const int64_t first = net.shape(net.input(past_name(0, "key")).value())[2];
  const Dims shape = checked_shape(Dims{tokens, size / 2}, DataType::float32);
  std::vector<float> cosines;
  std::vector<float> sines;
  for (int64_t position = first; position < first + tokens; ++position) {
    for (const float frequency : frequencies) {
      const double angle = static_cast<float>(position) * frequency;
      cosines.push_back(static_cast<float>(std::cos(angle)));
      sines.push_back(static_cast<float>(std::sin(angle)));
    }
  }
  NodeBuilder nodes = net.row("model.rotary_emb", "Rotary");
  return {
      net.named("cos", nodes.constant(Array{DataType::float32, shape, copy_of(bytes_of(cosines))})),
      net.named("sin", nodes.constant(Array{DataType::float32, shape, copy_of(bytes_of(sines))}))};
}

TensorId Llama::self_attention(Layers& net, const std::string& name, int64_t layer, TensorId x,
                               std::array<TensorId, 2> turns) const {
  const auto projected = [&](const std::string& part, int64_t count) {
    const TensorId all = net.linear(name + part + "_proj", x, count * size, {projection_bias});
    NodeBuilder nodes = net.row(name + part + "_proj", "Linear");
    return split_heads(nodes, all, count, "projection");
  };
  const auto turned = [&](const std::string& part, int64_t count) {
    TensorId own = projected(part, count);
    if (family == "qwen3") own = net.rms_norm(name + part + "_norm", own, epsilon);
    NodeBuilder nodes = net.row(name + part + "_rotary", "Rotary");
    return rotated(nodes, own, turns[0], turns[1], /*interleaved=*/false);
  };
  Attention attention{turned(".q", heads), turned(".k", key_heads), projected(".v", key_heads)};
  if (window) attention.before = *window - 1;
  return net.linear(name + ".o_proj", net.causal_attention(name, layer, attention), width,
                    {output_bias});
}

TensorId Llama::feed_forward(Layers& net, const std::string& name, TensorId x) const {
  const TensorId gate = net.activation(
      name + ".act_fn", net.linear(name + ".gate_proj", x, inner, {mlp_bias}), function);
  const TensorId up = net.linear(name + ".up_proj", x, inner, {mlp_bias});
  const TensorId gated =
      net.named(name + ".gated", net.row(name + ".gated", "Mul").apply(OpKind::mul, {gate, up}));
  return net.linear(name + ".down_proj", gated, width, {mlp_bias});
}

void Llama::operator()(Layers& net) const {
  TensorId x =
      net.embedding("model.embed_tokens", net.input("input_ids").value(), {vocabulary, width});
  const int64_t tokens = net.shape(x)[1];
  const std::array turns = angles(net, tokens);
  for (int64_t layer = 0; layer < layers; ++layer) {
    const std::string name = fmt::format("model.layers.{}", layer);
    const TensorId before = net.rms_norm(name + ".input_layernorm", x, epsilon);
    x = net.sum(name + ".attention_sum", x,
                self_attention(net, name + ".self_attn", layer, before, turns));
    const TensorId between = net.rms_norm(name + ".post_attention_layernorm", x, epsilon);
    x = net.sum(name, x, feed_forward(net, name + ".mlp", between));
  }
  x = net.rms_norm("model.norm", net.token("last_token", x, tokens - 1), epsilon);
  net.choose_token(net.linear(
      "lm_head", x, vocabulary,
      {.has_bias = false, .weight = tied ? "model.embed_tokens.weight" : ""}, DataType::float32));
}

struct Gpt2 {
  explicit Gpt2(Config& config)
      : width(config.integer("n_embd", 1, kMostWidth)),
        inner(config.integer("n_inner", 1, 4 * kMostWidth, 4 * width)),
        layers(config.integer("n_layer", 1, kMostLayers)),
        heads(config.integer("n_head", 1, kMostHeads)),
        positions(config.integer("n_positions", 1, kMostEntries, 1024)),
        vocabulary(config.integer("vocab_size", 1, kMostEntries)),
        epsilon(config.real("layer_norm_epsilon", 1e-5)),
        function(nonlinearity_of(config, "activation_function", "gelu_new")),
        tied(config.flag("tie_word_embeddings", true)) {
    config.choice("architectures.0", {"GPT2LMHeadModel"});
    config.require("scale_attn_weights", true);
    config.require("scale_attn_by_inverse_layer_idx", false);
    config.without_effect(
        {"n_ctx", "n_special", "predict_special_tokens", "reorder_and_upcast_attn"});
  }

  TensorId block(Layers& net, int64_t layer, TensorId x) const {
    const std::string name = fmt::format("transformer.h.{}", layer);
    const Layers::Stored stored{.transposed = true};
    const TensorId packed = net.linear(
        name + ".attn.c_attn", net.layer_norm(name + ".ln_1", x, epsilon), 3 * width, stored);
    NodeBuilder nodes = net.row(name + ".attn", "Attention");
    const auto part = [&](int64_t i) {
      return split_heads(nodes, nodes.sliced(packed, 2, i * width, width), heads, "projection");
    };
    const TensorId attended =
        net.causal_attention(name + ".attn", layer, {part(0), part(1), part(2)});
    x = net.sum(name + ".attention_sum", x,
                net.linear(name + ".attn.c_proj", attended, width, stored));
    const TensorId hidden =
        net.linear(name + ".mlp.c_fc", net.layer_norm(name + ".ln_2", x, epsilon), inner, stored);
    return net.sum(name, x,
                   net.linear(name + ".mlp.c_proj",
                              net.activation(name + ".mlp.act", hidden, function), width, stored));
  }

  void operator()(Layers& net) const {
    TensorId x =
        net.embedding("transformer.wte", net.input("input_ids").value(), {vocabulary, width});
    x = net.add_positions("transformer.wpe", x, positions,
                          net.shape(net.input(past_name(0, "key")).value())[2]);
    for (int64_t layer = 0; layer < layers; ++layer) x = block(net, layer, x);
    x = net.layer_norm("transformer.ln_f", net.token("last_token", x, net.shape(x)[1] - 1),
                       epsilon);
    net.choose_token(net.linear("lm_head", x, vocabulary,
                                {.has_bias = false, .weight = tied ? "transformer.wte.weight" : ""},
                                DataType::float32));
  }

  int64_t width;
  int64_t inner;
  int64_t layers;
  int64_t heads;
  int64_t positions;
  int64_t vocabulary;
  double epsilon;
  Nonlinearity function;
  bool tied;
};

}  // namespace

Declared token_input(std::string name) {
  return {std::move(name), DataType::int64, {{{.symbol = "batch"}, {.symbol = "tokens"}}}};
}

std::vector<Declared> decoder_inputs(int64_t layers, int64_t heads, int64_t head_size) {
  std::vector<Declared> inputs = {token_input("input_ids")};
  const std::vector<Declared::Size> shape = {
      {.symbol = "batch"}, {heads}, {.symbol = "context"}, {head_size}};
  for (int64_t layer = 0; layer < layers; ++layer) {
    for (const char* part : {"key", "value"}) inputs.push_back({past_name(layer, part), {}, shape});
  }
  return inputs;
}

Architecture llama(Config& config) {
  const Llama model(config);
  return {decoder_inputs(model.layers, model.key_heads, model.size), 0, model};
}

Architecture gpt2(Config& config) {
  const Gpt2 model(config);
  return {decoder_inputs(model.layers, model.heads, head_size(model.width, model.heads)), 0, model};
}

}  // namespace tilesim::workload
