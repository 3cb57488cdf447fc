// BERT and the vision transformer, in which every token sees all the others.

#include <cfloat>

#include "compiler/import/workload/architecture.h"

namespace tilesim::workload {
namespace {

struct Encoder {
  explicit Encoder(Config& config)
      : width(config.integer("hidden_size", 1, kMostWidth)),
        inner(config.integer("intermediate_size", 1, kMostWidth)),
        layers(config.integer("num_hidden_layers", 1, kMostLayers)),
        heads(config.integer("num_attention_heads", 1, kMostHeads)),
        epsilon(config.real("layer_norm_eps", 1e-12)),
        function(nonlinearity_of(config, "hidden_act", "gelu")) {
    head_size(width, heads);
    const int64_t named = std::ssize(config.keys("id2label."));
    classes = config.integer("num_labels", 1, kMostEntries, named > 0 ? named : 2);
  }

  TensorId self_attention(Layers& net, const std::string& name, TensorId x, bool has_bias,
                          std::vector<TensorId> masks = {}) const {
    const auto projected = [&](const std::string& part) {
      const TensorId all = net.linear(name + part, x, width, {has_bias});
      NodeBuilder nodes = net.row(name + part, "Linear");
      return split_heads(nodes, all, heads, "projection");
    };
    return net.attention(name, {.query = projected(".query"),
                                .key = projected(".key"),
                                .value = projected(".value"),
                                .masks = std::move(masks)});
  }

  TensorId feed_forward(Layers& net, const std::string& name, TensorId x) const {
    const TensorId hidden = net.linear(name + ".intermediate.dense", x, inner);
    return net.linear(name + ".output.dense",
                      net.activation(name + ".intermediate", hidden, function), width);
  }

  TensorId pooled(Layers& net, const std::string& name, TensorId x) const {
    return net.activation(name, net.linear(name + ".dense", net.token("first_token", x, 0), width),
                          Nonlinearity::tanh);
  }

  void classify(Layers& net, TensorId x) const {
    net.output("logits", net.linear("classifier", x, classes, {true}, DataType::float32));
  }

  int64_t width;
  int64_t inner;
  int64_t layers;
  int64_t heads;
  double epsilon;
  Nonlinearity function;
  int64_t classes;
};

struct Bert : Encoder {
  enum Head : uint8_t { kNone, kMaskedWords, kSequenceClasses, kTokenClasses };

  explicit Bert(Config& config)
      : Encoder(config),
        head(config.choice("architectures.0",
                           {"BertModel", "BertForMaskedLM", "BertForSequenceClassification",
                            "BertForTokenClassification"})),
        vocabulary(config.integer("vocab_size", 1, kMostEntries)),
        positions(config.integer("max_position_embeddings", 1, kMostEntries, 512)),
        segments(config.integer("type_vocab_size", 1, kMostEntries, 2)) {
    config.choice("position_embedding_type", {"absolute"});
    config.require("is_decoder", false);
    config.require("tie_word_embeddings", true);
    // Only the original code has read these.
    config.without_effect({"directionality", "pooler_fc_size", "pooler_num_attention_heads",
                           "pooler_num_fc_layers", "pooler_size_per_head", "pooler_type"});
  }

  TensorId embeddings(Layers& net) const {
    const std::string name = "bert.embeddings.";
    TensorId x = net.embedding(name + "word_embeddings", net.input("input_ids").value(),
                               {vocabulary, width});
    if (const std::optional<TensorId> ids = net.input("token_type_ids")) {
      x = net.sum(name + "sum", x,
                  net.embedding(name + "token_type_embeddings", *ids, {segments, width}));
    } else {
      NodeBuilder nodes = net.row(name + "sum", "Add");
      x = net.sum(
          name + "sum", x,
          nodes.sliced(net.parameter(name + "token_type_embeddings.weight", {segments, width}), 0,
                       0, 1));
    }
    return net.layer_norm(name + "LayerNorm",
                          net.add_positions(name + "position_embeddings", x, positions, 0),
                          epsilon);
  }

  /// Padding gets the lowest score.
  static std::vector<TensorId> masks(Layers& net) {
    const std::optional<TensorId> mask = net.input("attention_mask");
    if (!mask) return {};
    NodeBuilder nodes = net.row("attention_mask", "Mask");
    const TensorId rows = nodes.reshaped(*mask, {net.shape(*mask)[0], 1, 1, net.shape(*mask)[1]});
    return {nodes.selected(nodes.cast(rows, DataType::boolean), nodes.scalar(0, DataType::float32),
                           nodes.scalar(-FLT_MAX, DataType::float32))};
  }

  void operator()(Layers& net) const {
    const std::vector<TensorId> padding = masks(net);
    TensorId x = embeddings(net);
    const auto add_and_norm = [&](const std::string& name, TensorId branch) {
      x = net.layer_norm(name + ".LayerNorm", net.sum(name, branch, x), epsilon);
    };
    for (int64_t layer = 0; layer < layers; ++layer) {
      const std::string name = fmt::format("bert.encoder.layer.{}", layer);
      const TensorId attended = self_attention(net, name + ".attention.self", x, true, padding);
      add_and_norm(name + ".attention.output",
                   net.linear(name + ".attention.output.dense", attended, width));
      add_and_norm(name + ".output", feed_forward(net, name, x));
    }
    if (head == kTokenClasses) return classify(net, x);
    if (head == kSequenceClasses) return classify(net, pooled(net, "bert.pooler", x));
    if (head == kNone) {
      net.output("last_hidden_state", x);
      return net.output("pooler_output", pooled(net, "bert.pooler", x));
    }
    const std::string name = "cls.predictions.transform";
    x = net.layer_norm(name + ".LayerNorm",
                       net.activation(name, net.linear(name + ".dense", x, width), function),
                       epsilon);
    const Layers::Stored tied{.weight = "bert.embeddings.word_embeddings.weight",
                              .bias = "cls.predictions.bias"};
    net.output("logits",
               net.linear("cls.predictions.decoder", x, vocabulary, tied, DataType::float32));
  }

  size_t head;
  int64_t vocabulary;
  int64_t positions;
  int64_t segments;
};

struct Vit : Encoder {
  explicit Vit(Config& config)
      : Encoder(config),
        classifies(config.choice("architectures.0", {"ViTModel", "ViTForImageClassification"}) ==
                   1),
        side(config.integer("image_size", 1, 1 << 13, 224)),
        patch(config.integer("patch_size", 1, side, 16)),
        channels(config.integer("num_channels", 1, 1 << 10, 3)),
        has_bias(config.flag("qkv_bias", true)) {
    config.without_effect({"encoder_stride"});
    config.choice("pooler_act", {"tanh"});
    config.integer("pooler_output_size", width, width, width);
  }

  TensorId embeddings(Layers& net) const {
    const std::string name = "vit.embeddings.patch_embeddings.projection";
    const TensorId image = net.input("pixel_values").value();
    const int64_t batch = net.shape(image)[0];
    const int64_t patches = (side / patch) * (side / patch);
    NodeBuilder nodes = net.row(name, "Conv");
    TensorId x =
        nodes.apply(OpKind::conv_2d,
                    {image, net.parameter(name + ".weight", {width, channels, patch, patch}),
                     net.parameter(name + ".bias", {width})},
                    ConvAttributes{{.step = {patch, patch}, .channels_first = true}});
    x = nodes.reshaped(nodes.transposed(x, Dims{0, 2, 3, 1}), {batch, patches, width});
    NodeBuilder sums = net.row("vit.embeddings", "Add");
    x = sums.joined({sums.broadcast(net.parameter("vit.embeddings.cls_token", {1, 1, width}),
                                    {batch, 1, width}),
                     x},
                    1);
    return net.sum("vit.embeddings", x,
                   net.parameter("vit.embeddings.position_embeddings", {1, patches + 1, width}));
  }

  void operator()(Layers& net) const {
    TensorId x = embeddings(net);
    for (int64_t layer = 0; layer < layers; ++layer) {
      const std::string name = fmt::format("vit.encoder.layer.{}", layer);
      const TensorId attended =
          self_attention(net, name + ".attention.attention",
                         net.layer_norm(name + ".layernorm_before", x, epsilon), has_bias);
      x = net.sum(name + ".attention", x,
                  net.linear(name + ".attention.output.dense", attended, width));
      x = net.sum(name, x,
                  feed_forward(net, name, net.layer_norm(name + ".layernorm_after", x, epsilon)));
    }
    x = net.layer_norm("vit.layernorm", x, epsilon);
    if (classifies) return classify(net, net.token("first_token", x, 0));
    net.output("last_hidden_state", x);
    net.output("pooler_output", pooled(net, "vit.pooler", x));
  }

  bool classifies;
  int64_t side;
  int64_t patch;
  int64_t channels;
  bool has_bias;
};

}  // namespace

Architecture bert(Config& config) {
  return {{token_input("input_ids"), token_input("attention_mask"), token_input("token_type_ids")},
          2,
          Bert(config)};
}

Architecture vit(Config& config) {
  const Vit model(config);
  const std::vector<Declared::Size> image = {
      {.symbol = "batch"}, {model.channels}, {model.side}, {model.side}};
  return {{{"pixel_values", {}, image}}, 0, model};
}

}  // namespace tilesim::workload
