#include "compiler/import/workload/layers.h"

#include <algorithm>

#include "isa/base/units.h"

namespace tilesim::workload {

Nonlinearity nonlinearity_of(Config& config, std::string_view key, std::string_view fallback) {
  using enum Nonlinearity;
  constexpr std::array<std::string_view, 7> kNames = {
      "gelu", "gelu_new", "gelu_fast", "gelu_pytorch_tanh", "silu", "swish", "relu"};
  constexpr std::array kFunctions = {gelu, tanh_gelu, tanh_gelu, tanh_gelu, silu, silu, relu};
  return kFunctions.at(index_of(config.text(key, fallback), kNames, key));
}

int64_t head_size(int64_t width, int64_t heads) {
  if (width % heads == 0) return width / heads;
  throw InputError("there are {} heads for a width of {}; accepted: a number that divides it",
                   heads, width);
}

std::string past_name(int64_t layer, std::string_view part) {
  return fmt::format("past_key_values.{}.{}", layer, part);
}

std::optional<TensorId> Layers::input(std::string_view name) const {
  const auto found = std::ranges::find_if(
      graph_.inputs, [&](TensorId id) { return graph_.tensors[id].name == name; });
  return found == graph_.inputs.end() ? std::nullopt : std::optional(*found);
}

TensorId Layers::constant(const std::string& name, DataType type, const Dims& shape,
                          const SharedBytes& bytes) {
  const auto [entry, is_new] = constants_.try_emplace(name, graph_.tensors.size());
  if (is_new) graph_.add({name, name, {type, shape}, graph_.keep(bytes)});
  return entry->second;
}

TensorId Layers::parameter(const std::string& name, const Dims& shape) {
  return constant(name, activations_, shape,
                  weights_.get({name, shape}, weight_format(name_of(activations_))).elements);
}

TensorId Layers::named(const std::string& name, TensorId id) {
  graph_.tensors[id].name = graph_.tensors[id].id = name;
  return id;
}

TensorId Layers::linear(const std::string& name, TensorId x, int64_t outputs, const Stored& stored,
                        std::optional<DataType> result) {
  const int64_t depth = shape(x).back();
  const std::string own = stored.weight.empty() ? name + ".weight" : stored.weight;
  const auto& [elements, scales, zeros] = weights_.get(
      {own, stored.transposed ? Dims{depth, outputs} : Dims{outputs, depth}, stored.transposed},
      format_);
  std::optional<TensorId> bias;
  if (stored.has_bias)
    bias = parameter(stored.bias.empty() ? name + ".bias" : stored.bias, {outputs});
  const TensorType type{result.value_or(activations_)};
  NodeBuilder nodes = row(name, "Linear");
  if (!format_.scale) {
    const TensorId weight = constant(own, format_.element, {outputs, depth}, elements);
    return named(name, nodes.infer(OpKind::fully_connected, {x, weight, bias}, type,
                                   FullyConnectedAttributes{.keep_dims = true}));
  }
  const int64_t block = format_.block_for(depth);
  const Dims blocks = {outputs, ceil_div(depth, block)};
  const DataType stored_as = is_packable(format_.element) ? DataType::uint8 : format_.element;
  NodeInputs inputs = {
      x, constant(own + ".codes", stored_as, {outputs, std::ssize(elements) / outputs}, elements),
      bias, constant(own + ".scales", *format_.scale, blocks, scales)};
  if (format_.has_zeros())
    inputs.emplace_back(constant(own + ".zeros", DataType::uint8, blocks, zeros));
  return named(name, nodes.infer(OpKind::scaled_matmul, inputs, type,
                                 ScaledMatMulAttributes{format_.element, block}));
}

TensorId Layers::embedding(const std::string& name, TensorId ids, const Dims& table) {
  return named(
      name,
      row(name, "Embedding").apply(OpKind::gather, {parameter(name + ".weight", table), ids}));
}

TensorId Layers::add_positions(const std::string& name, TensorId x, int64_t entries,
                               int64_t first) {
  const int64_t tokens = shape(x)[1];
  if (first + tokens > entries) {
    throw InputError("the sequence has {} tokens; accepted by {}: up to {}", first + tokens, name,
                     entries);
  }
  NodeBuilder nodes = row(name, "Embedding");
  const TensorId table = parameter(name + ".weight", {entries, shape(x)[2]});
  return named(name, nodes.apply(OpKind::add, {x, nodes.sliced(table, 0, first, tokens)}));
}

TensorId Layers::layer_norm(const std::string& name, TensorId x, double epsilon) {
  const Dims width = {shape(x).back()};
  return named(name,
               row(name, "LayerNorm")
                   .apply(OpKind::layer_normalization,
                          {x, parameter(name + ".weight", width), parameter(name + ".bias", width)},
                          NormalizationAttributes{-1, static_cast<float>(epsilon)}));
}

TensorId Layers::rms_norm(const std::string& name, TensorId x, double epsilon) {
  return named(name, row(name, "RMSNorm")
                         .apply(OpKind::rms_normalization,
                                {x, parameter(name + ".weight", {shape(x).back()})},
                                NormalizationAttributes{-1, static_cast<float>(epsilon)}));
}

TensorId Layers::activation(const std::string& name, TensorId x, Nonlinearity function) {
  NodeBuilder nodes = row(name, "Activation");
  switch (function) {
    case Nonlinearity::silu:
      return named(name, nodes.apply(OpKind::mul,
                                     {x, nodes.infer(OpKind::logistic, {x}, {DataType::float32})}));
    case Nonlinearity::relu: return named(name, nodes.clamped(x, {.min = 0}));
    case Nonlinearity::tanh: return named(name, nodes.apply(OpKind::tanh, {x}));
    default:
      return named(name, nodes.apply(OpKind::gelu, {x},
                                     GeluAttributes{function == Nonlinearity::tanh_gelu}));
  }
}

TensorId Layers::sum(const std::string& name, TensorId a, TensorId b) {
  return named(name, row(name, "Add").apply(OpKind::add, {a, b}));
}

TensorId Layers::token(const std::string& name, TensorId x, int64_t position) const {
  NodeBuilder nodes = row(name, "Slice");
  return nodes.reshaped(nodes.sliced(x, 1, position, 1), {shape(x)[0], shape(x)[2]});
}

TensorId Layers::attention(const std::string& name, const Attention& attention) {
  NodeBuilder nodes = row(name, "Attention");
  const TensorId result = attend(nodes, attention).result;
  const Dims sizes = shape(result);
  return named(name, nodes.reshaped(result, {sizes[0], sizes[1], sizes[2] * sizes[3]}));
}

TensorId Layers::causal_attention(const std::string& name, int64_t layer, Attention attention) {
  NodeBuilder nodes = row(name, "Attention");
  for (const auto& [part, own] : {std::pair{"key", &attention.key}, {"value", &attention.value}}) {
    const TensorId past = input(past_name(layer, part)).value();
    attention.offset = shape(past)[2];
    *own = presents_.emplace_back(
        named(fmt::format("present.{}.{}", layer, part), nodes.joined({past, *own}, 2)));
  }
  attention.after = 0;
  return this->attention(name, attention);
}

void Layers::choose_token(TensorId logits) {
  output("logits", logits);
  add_token_choice(graph_, logits);
  graph_.outputs.insert(graph_.outputs.end(), presents_.begin(), presents_.end());
}

}  // namespace tilesim::workload
