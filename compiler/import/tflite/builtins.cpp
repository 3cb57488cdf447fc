#include "compiler/import/tflite/builtins.h"

#include "compiler/import/tflite/hybrid.h"

namespace tilesim::tflite {
namespace {

bool has_signed_codes(const OpView& op) {
  const TensorType& input = op.input_type(0);
  return (encoding_of(input) & kQuantized) != 0 && is_signed_integer(input.element);
}

constexpr bool kHybrid = true;
constexpr std::string_view kDecided = "A condition that depends on data";

// clang-format off
constexpr auto kExpansions = std::to_array<ExpansionDef>({
    {{"ADD_N", 1}, add_all, kPlain},
    {{"ASSIGN_VARIABLE", 1, "A value of another shape than the variable's"}, assign_resource, kUniform},
    {{"BATCH_MATMUL"}, hybrid_matmul, kFloat, 0, is_hybrid, kHybrid},
    {{"BROADCAST_ARGS", 1}, broadcast_arguments, 0, 0b11},
    {{"CALL_ONCE", 1}, call_once},
    {{"CONV_2D"}, hybrid_convolution, kFloat, 0, is_hybrid, kHybrid},
    {{"CUMSUM", 1}, cumulative_sum, kPlain, 0b10},
    {{"DENSIFY", 1}, densify},
    {{"DEPTHWISE_CONV_2D"}, hybrid_convolution, kFloat, 0, is_hybrid, kHybrid},
    {{"DYNAMIC_UPDATE_SLICE", 6}, update_slice, kUniform},
    {{"EMBEDDING_LOOKUP", 6}, embedding_lookup, kEveryEncoding},
    {{"FILL", 5}, fill_with, kUniform, 0b1},
    {{"FLOOR_DIV"}, on_bare_codes, kQuantized, 0, has_signed_codes},
    {{"FLOOR_MOD"}, on_bare_codes, kQuantized, 0, has_signed_codes},
    {{"FULLY_CONNECTED"}, hybrid_fully_connected, kFloat, 0, is_hybrid, kHybrid},
    {{"IF", 1, kDecided}, branch, 0, 0b1},
    {{"LSTM", 4, "The basic kernel"}, single_lstm, kFloat, 0, nullptr, kHybrid},
    {{"NEG"}, on_bare_codes, kQuantized, 0, has_signed_codes},
    {{"ONE_HOT", 1}, one_hot_of, kInteger, 0b10},
    {{"RANGE", 2}, range_of, 0, 0b111},
    {{"RANK", 1}, rank_of},
    {{"READ_VARIABLE", 1}, read_resource, kUniform},
    {{"REDUCE_ALL", 1}, reduce_truth, kInteger, 0b10},
    {{"REDUCE_ANY", 1}, reduce_truth, kInteger, 0b10},
    {{"REDUCE_PROD", 2}, reduce_product, kPlain, 0b10},
    {{"RNN", 3}, single_rnn, kFloat, 0, nullptr, kHybrid},
    {{"SHAPE", 1}, shape_of},
    {{"SQRT"}, truncated_root, kQuantized, 0, has_signed_codes},
    {{"SVDF", 4}, svdf, kQuantized8 | kFloat, 0, nullptr, kHybrid},
    {{"TOPK_V2", 3}, top_k_of, kUniform, 0b10},
    {{"TRANSPOSE_CONV"}, hybrid_convolution, kFloat, 0, is_hybrid, kHybrid},
    {{"UNIDIRECTIONAL_SEQUENCE_LSTM", 0, "Diagonal recurrent weights. With integers: an activation other than tanh, `proj_clip`, and layer normalization"}, sequence_lstm, kFloat, 0, nullptr, kHybrid},
    {{"UNIDIRECTIONAL_SEQUENCE_RNN", 3}, sequence_rnn, kFloat, 0, nullptr, kHybrid},
    {{"VAR_HANDLE", 1}, variable_handle},
    {{"WHILE", 1, kDecided}, loop},
    {{"ZEROS_LIKE", 1}, zeros_like},
});
// clang-format on

}  // namespace

std::span<const ExpansionDef> expansion_table() { return kExpansions; }

const OpDef* find_builtin(std::string_view name) {
  const auto found = std::ranges::find(
      operator_table(), name, [](const OpDef& definition) { return definition.tflite.builtin; });
  return name.empty() || found == operator_table().end() ? nullptr : &*found;
}

const ExpansionDef* find_expansion(std::string_view name) {
  const auto* found = std::ranges::find(kExpansions, name,
                                        [](const ExpansionDef& row) { return row.name.builtin; });
  return found == kExpansions.end() ? nullptr : found;
}

std::optional<int32_t> newest_version(std::string_view name) {
  if (const OpDef* definition = find_builtin(name)) return definition->tflite.version;
  const ExpansionDef* expansion = find_expansion(name);
  return expansion == nullptr ? std::nullopt : std::optional(expansion->name.version);
}

bool decides_shape(const Node& node, size_t input) {
  if (node.kind != OpKind::none) return definition_of(node.kind).decides_shape(input);
  const ExpansionDef* expansion = find_expansion(node.source_op);
  return expansion != nullptr && has_bit(expansion->shape_inputs, input);
}

bool decides_shape(const Graph& graph, TensorId id) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == id && decides_shape(node, i)) return true;
    }
    return false;
  });
}

}  // namespace tilesim::tflite
