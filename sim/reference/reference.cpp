#include "sim/reference/reference.h"

#include "isa/base/text.h"
#include "isa/data/elements.h"
#include "sim/reference/evaluation.h"

namespace tilesim {
namespace reference {

// Each is defined in the file of its family.
using Evaluate = Results(const Evaluation&);
Evaluate absolute, add, convolution, depthwise_convolution, dequantize, fake_quantize,
    layer_normalization, mean, multiply, prelu, quantize, reduce_max, reduce_min, sign,
    strided_slice, subtract, sum;

namespace {

struct Row {
  std::string_view op;
  Evaluate* evaluate;
};

constexpr auto kRows = std::to_array<Row>({
    {"ABS", absolute},
    {"ADD", add},
    {"CONV_2D", convolution},
    {"DEPTHWISE_CONV_2D", depthwise_convolution},
    {"DEQUANTIZE", dequantize},
    {"FAKE_QUANTIZE", fake_quantize},
    {"LAYER_NORMALIZATION", layer_normalization},
    {"MEAN", mean},
    {"MUL", multiply},
    {"PRELU", prelu},
    {"QUANTIZE", quantize},
    {"REDUCE_MAX", reduce_max},
    {"REDUCE_MIN", reduce_min},
    {"SIGN", sign},
    {"STRIDED_SLICE", strided_slice},
    {"SUB", subtract},
    {"SUM", sum},
});

}  // namespace
}  // namespace reference

namespace {

size_t channel_of(const TensorType& type, size_t element) {
  if (type.quantization.per_tensor()) return 0;
  const size_t axis = type.quantization.axis;
  return element / type.shape.part(axis + 1, type.shape.size()).product() % type.shape[axis];
}

}  // namespace

bool has_reference(const Graph& /*graph*/, const Node& node) {
  return std::ranges::count(reference::kRows, node.op, &reference::Row::op) != 0;
}

std::vector<Expectation> expect(const Graph& graph, const Node& node, const TensorValues& values,
                                const Settings::Numerics& numerics) {
  using reference::kRows;
  const size_t row =
      index_of(node.op, names_of(kRows, &reference::Row::op), "operator for the reference");
  reference::Results results = kRows.at(row).evaluate({graph, node, values, numerics});
  results.resize(node.outputs.size());
  return results;
}

Array array_in(const Graph& graph, TensorId id, const TensorValues& values) {
  const TensorType& type = graph.tensors[id].type;
  if (type.bytes() == 0) return {type.element, type.shape};
  const std::optional<ByteView>& constant = graph.data_of(id);
  return {type.element, type.shape,
          constant ? copy_of(*constant) : values.at(graph.stored_as(id)).data};
}

std::vector<Real> stored_values(const Array& array) {
  const auto widened = [](const auto& all) { return std::vector<Real>(all.begin(), all.end()); };
  return is_float(array.element) ? widened(decode_floats(array.element, array.data))
                                 : widened(decode_integers(array.element, array.data));
}

float scale_at(const TensorType& type, size_t element) {
  const std::vector<float>& scales = type.quantization.scales;
  return scales.empty() ? 1 : scales[channel_of(type, element)];
}

Real zero_at(const TensorType& type, size_t element) {
  const std::vector<int64_t>& zeros = type.quantization.zero_points;
  return zeros.empty() ? 0 : zeros[channel_of(type, element)];
}

Verdict judge(const Expectation& expected, std::span<const Real> stored) {
  if (expected.size() != stored.size()) {
    throw InputError("there are {} elements; accepted: {}", stored.size(), expected.size());
  }
  Verdict verdict;
  std::pair<bool, Real> worst;
  for (size_t i = 0; i < stored.size(); ++i) {
    const Real error = std::fabs(expected[i].error(stored[i]));
    const std::pair badness(!expected[i].admits(stored[i]),
                            std::isnan(error) ? kRealInfinity : error);
    verdict.failures += badness.first ? 1 : 0;
    verdict.saturated += expected[i].saturated ? 1 : 0;
    if (verdict.worst && badness <= worst) continue;
    verdict.worst = i;
    worst = badness;
  }
  return verdict;
}

}  // namespace tilesim
