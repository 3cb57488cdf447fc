#include "compiler/graph/printer.h"

#include <utility>

#include "isa/base/text.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

constexpr size_t kMostShown = 8;

template <class Number>
std::string abridged(const std::vector<Number>& values) {
  if (values.size() == 1) return fmt::format("{}", values[0]);
  if (values.size() <= kMostShown) return bracketed(values);
  return fmt::format("[{}, ... {} in all]", join(std::span(values).first(2)), values.size());
}

std::string quantization_text(const Quantization& quantization) {
  if (quantization.scales.empty()) return "";
  return fmt::format(" {{scale {}, zero {}{}}}", abridged(quantization.scales),
                     abridged(quantization.zero_points),
                     quantization.per_tensor() ? "" : fmt::format(", axis {}", quantization.axis));
}

std::string constant_text(const TensorType& type, ByteView data) {
  if (is_absent(data) || std::cmp_greater(type.shape.product(), kMostShown)) return " = constant";
  return " = " + (is_float(type.element) ? bracketed(decode_floats(type.element, data))
                                         : bracketed(decode_integers(type.element, data)));
}

std::string tensor_text(const Graph& graph, TensorId id) {
  const TensorId stored = graph.stored_as(id);
  const std::string& label = graph.tensors[stored].id;
  const TensorType& type = graph.tensors[id].type;
  const std::optional<ByteView>& data = graph.data_of(id);
  return fmt::format("{}: {}{}{}",
                     label.empty() ? fmt::format("#{}", stored) : '%' + printable(label),
                     describe(type.element, type.shape), quantization_text(type.quantization),
                     data ? constant_text(type, *data) : "");
}

/// A flag is shown only if it is set.
std::string flag(std::string_view name, bool set) { return set ? fmt::format(" {}", name) : ""; }

template <class Value>
std::string field(std::string_view name, const Value& value) {
  return fmt::format(" {}={}", name, value);
}

template <class Enum>
std::string choice(std::string_view name, Enum value, std::initializer_list<const char*> words) {
  return field(name, std::data(words)[static_cast<size_t>(value)]);
}

std::string text_of(std::monostate /*none*/) { return ""; }
std::string text_of(const AddAttributes& own) { return flag("shifts_only", own.shifts_only); }
std::string text_of(const AlphaAttributes& own) { return field("alpha", own.alpha); }
std::string text_of(const AxisAttributes& own) { return field("axis", own.axis); }
std::string text_of(const BlockAttributes& own) { return field("block_size", own.block_size); }
std::string text_of(const GeluAttributes& own) { return flag("approximate", own.approximate); }
std::string text_of(const ReduceAttributes& own) { return flag("keep_dims", own.keep_dims); }

std::string text_of(const ArgExtremeAttributes& own) {
  return flag("keep_dims", own.keep_dims) + flag("last_index", own.last_index);
}

std::string sliding_text(const Sliding& own) {
  return field("step", bracketed(own.step)) + field("dilation", bracketed(own.dilation)) +
         flag("same_padding", own.same_padding) + field("pad_before", bracketed(own.pad_before)) +
         field("pad_after", bracketed(own.pad_after)) + flag("ceil_mode", own.ceil_mode) +
         flag("channels_first", own.channels_first);
}

std::string text_of(const ConvAttributes& own) {
  return sliding_text(own.sliding) + flag("int32_sums", own.int32_sums);
}

std::string text_of(const FakeQuantizeAttributes& own) {
  return field("axis", own.axis) +
         field("levels", bracketed(std::array{own.levels.min, own.levels.max}));
}

std::string text_of(const FullyConnectedAttributes& own) {
  return flag("keep_dims", own.keep_dims) + flag("int32_sums", own.int32_sums);
}

std::string text_of(const GatherAttributes& own) {
  return field("axis", own.axis) + field("batch_axes", own.batch_axes) +
         flag("negative_indices", own.negative_indices);
}

std::string text_of(const HardSigmoidAttributes& own) {
  return field("alpha", own.alpha) + field("beta", own.beta);
}

std::string text_of(const LstmAttributes& own) {
  return flag("time_major", own.time_major) + field("cell_clip", own.cell_clip);
}

std::string text_of(const MatMulAttributes& own) {
  return field("transposed", bracketed(own.transposed));
}

std::string text_of(const NormalizationAttributes& own) {
  return field("axis", own.axis) + field("epsilon", own.epsilon);
}

std::string text_of(const PadAttributes& own) {
  return choice("mode", own.mode, {"constant", "reflect", "symmetric", "edge", "wrap"});
}

std::string text_of(const PoolAttributes& own) {
  return field("window", bracketed(own.window)) + sliding_text(own.sliding) +
         flag("count_padding", own.count_padding) + flag("column_major", own.column_major);
}

std::string text_of(const QuantizeAttributes& own) {
  return field("axis", own.axis) + field("block_size", own.block_size);
}

std::string text_of(const ResizeAttributes& own) {
  const auto& [grid, nearest, factors, rounded_step] = own.sampling;
  return choice("grid", grid, {"asymmetric", "half_pixel", "pytorch_half_pixel", "align_corners"}) +
         choice("nearest", nearest, {"floor", "ceil", "ties_down", "ties_up"}) +
         field("factors", bracketed(factors)) + flag("rounded_step", rounded_step) +
         flag("channels_first", own.channels_first) + flag("sums_corners", own.sums_corners);
}

std::string text_of(const SliceMasks& own) {
  return field("begin_mask", own.begin) + field("end_mask", own.end) +
         field("ellipsis_mask", own.ellipsis) + field("new_axis_mask", own.new_axis) +
         field("shrink_mask", own.shrink);
}

std::string text_of(const SoftmaxAttributes& own) {
  return field("axis", own.axis) + field("beta", own.beta) +
         flag("allows_empty_rows", own.allows_empty_rows);
}

std::string text_of(const BandAttributes& own) { return field("fill", own.fill); }

std::string text_of(const ScaledMatMulAttributes& own) {
  return field("codes", name_of(own.codes)) + field("block_size", own.block_size) +
         field("zero", own.zero);
}

std::string text_of(const ScatterAttributes& own) {
  return field("axis", own.axis) + field("length", own.length);
}

std::string text_of(const TopKAttributes& own) {
  return field("axis", own.axis) + field("count", own.count) + flag("largest", own.largest);
}

std::string node_text(const Graph& graph, const Node& node) {
  const auto operand = [&](std::optional<TensorId> id) {
    return id ? tensor_text(graph, *id) : "none";
  };
  std::string text = fmt::format(
      "{} = {}({}){}", join(node.outputs, ", ", operand),
      node.kind == OpKind::none ? printable(node.source_op) : std::string(name_of(node.kind)),
      join(node.inputs, ", ", operand),
      std::visit([](const auto& own) { return text_of(own); }, node.attributes));
  if (node.activation != Activation()) {
    text += field("activation", bracketed(std::array{node.activation.min, node.activation.max}));
  }
  if (!node.problem.empty()) text += "  // refused: " + printable(node.problem);
  return text;
}

}  // namespace

std::string to_text(const Graph& graph) {
  std::string text = fmt::format("dialect {}\n", graph.dialect.name);
  for (const TensorId id : graph.inputs) text += "input " + tensor_text(graph, id) + '\n';
  for (const Node& node : graph.nodes) text += node_text(graph, node) + '\n';
  for (const TensorId id : graph.outputs) text += "output " + tensor_text(graph, id) + '\n';
  return text;
}

}  // namespace tilesim
