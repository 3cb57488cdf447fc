#include "compiler/import/workload/transformer.h"

#include <algorithm>

namespace tilesim::workload {
namespace {

constexpr std::array<std::pair<std::string_view, int64_t>, 3> kMostSizes = {
    {{"batch", 1 << 12}, {"tokens", 1 << 20}, {"context", 1 << 24}}};

struct Family {
  std::string_view model_type;
  Architecture (*read)(Config&);
};

constexpr auto kFamilies = std::to_array<Family>({{"bert", bert},
                                                  {"gpt2", gpt2},
                                                  {"llama", llama},
                                                  {"mistral", llama},
                                                  {"qwen2", llama},
                                                  {"qwen3", llama},
                                                  {"vit", vit}});

/// Whether a key is of a kind that concerns only training, sampling, tokenizing or the file itself.
bool is_harmless(std::string_view key) {
  key = key.substr(0, key.find('.'));
  const auto has = [&](std::string_view part) { return key.find(part) != std::string_view::npos; };
  return key.starts_with('_') || key.starts_with("summary_") || key.starts_with("output_") ||
         key.ends_with("_version") || has("_token_id") || has("dropout") || has("pdrop");
}

void refuse_unknown_keys(Config& config) {
  config.require("add_cross_attention", false);
  config.without_effect(
      {"id2label", "label2id", "initializer_range", "use_cache", "gradient_checkpointing",
       "task_specific_params", "transformers.js_config", "finetuning_task", "problem_type",
       "tokenizer_class", "return_dict", "do_sample", "max_length", "temperature", "top_k", "top_p",
       "attn_implementation", "sbert_ce_default_activation_function", "unsloth_fixed"});
  std::vector<std::string> unknown = config.unread();
  std::erase_if(unknown, is_harmless);
  if (unknown.empty()) return;
  unknown.resize(std::min<size_t>(unknown.size(), 8));
  throw InputError(
      "it has {}, which may change the result and is not understood for {}; if it has no effect, "
      "remove it from a copy",
      join(unknown, ", ",
           [](const std::string& key) { return fmt::format("'{}'", printable(key)); }),
      config.text("model_type"));
}

/// There is no context unless something gives one. With one, a step has one token.
GivenSizes with_defaults(GivenSizes dims, std::span<const Declared> inputs, GivenArrays given) {
  const auto is_given = [](const Array* array) { return array != nullptr; };
  if (std::ranges::none_of(given, is_given)) dims.try_emplace("batch", 1);
  if (!inputs.back().is_past() || std::ranges::any_of(given.subspan(1), is_given)) return dims;
  if (!dims.try_emplace("context", 0).second && given[0] == nullptr) dims.try_emplace("tokens", 1);
  return dims;
}

void check_sizes(std::span<const OpenSize> sizes) {
  for (const auto& [name, most] : kMostSizes) {
    const auto size = std::ranges::find(sizes, name, &OpenSize::name);
    const int64_t least = name == "context" ? 0 : 1;
    if (size == sizes.end() || Bounds{least, most}.contains(size->value)) continue;
    throw InputError("its size '{}' is {}; accepted: {} to {}", name, size->value, least, most);
  }
}

}  // namespace

Transformer::Transformer(std::string_view config, const std::optional<std::string>& folder) {
  Config keys(config);
  if (!keys.has("model_type"))
    throw InputError("model_type is missing; accepted as JSON: a Hugging Face config.json");
  const size_t family =
      index_of(keys.text("model_type"), names_of(kFamilies, &Family::model_type), "model_type");
  architecture_ = kFamilies.at(family).read(keys);
  constexpr std::array kStoredTypes = {DataType::float32, DataType::float16, DataType::bfloat16};
  for (const char* key : {"torch_dtype", "dtype"}) {
    if (keys.has(key))
      stored_type_ = kStoredTypes.at(keys.choice(key, {"float32", "float16", "bfloat16"}));
  }
  refuse_unknown_keys(keys);
  if (folder) weights_ = Weights(Safetensors(*folder));
}

const WeightFormat& Transformer::format_for(const ImportOptions& options) const {
  return weight_format(options.weights.value_or(std::string(name_of(stored_type_))));
}

/// A model that was trained in bfloat16 may need its range.
DataType Transformer::activations_for(const WeightFormat& format) const {
  if (!format.scale) return format.element;
  return stored_type_ == DataType::bfloat16 ? DataType::bfloat16 : DataType::float16;
}

std::vector<Declared> Transformer::inputs(const ImportOptions& options) const {
  std::vector<Declared> all = architecture_.inputs;
  for (Declared& input : all)
    input.element = input.element.value_or(activations_for(format_for(options)));
  return all;
}

Graph Transformer::import(GivenArrays given, const ImportOptions& options) {
  const std::vector<Declared> declared = inputs(options);
  const InputShapes settled =
      settle_input_shapes(declared, given, with_defaults(options.dims, declared, given));
  check_sizes(settled.open_sizes);
  Graph graph{.dialect = {.name = "workload", .reads_weights = false},
              .open_sizes = settled.open_sizes};
  for (size_t i = 0; i < declared.size(); ++i) {
    if (is_optional(i) && given[i] == nullptr) continue;
    const Declared& input = declared[i];
    graph.inputs.push_back(
        graph.add({.name = input.name,
                   .id = input.name,
                   .type = {*input.element, checked_input_shape(input, settled.shapes[i])},
                   .is_cache = input.is_past()}));
  }
  const WeightFormat& format = format_for(options);
  Layers layers(graph, weights_, format, activations_for(format));
  architecture_.build(layers);
  return graph;
}

}  // namespace tilesim::workload
