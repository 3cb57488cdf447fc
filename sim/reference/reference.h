#pragma once

// The real-number reference: what each element of an operator's result should be, and how far the
// simulator may be from it. It shares no arithmetic with the simulator or the compiler. The pages
// in docs/operators derive the bounds, which all assume that no integer accumulator overflows.

#include <map>

#include "compiler/graph/graph.h"
#include "isa/settings/settings.h"
#include "sim/reference/expected.h"

namespace tilesim {

/// The arrays of a graph's tensors, apart from its constants.
using TensorValues = std::map<TensorId, Array>;

bool has_reference(const Graph& graph, const Node& node);

/// One for each output of `node`, which must be one that compiles. If `values` has an LSTM's
/// output, each step starts from the one before it there.
std::vector<Expectation> expect(const Graph& graph, const Node& node, const TensorValues& values,
                                const Settings::Numerics& numerics);

Array array_in(const Graph& graph, TensorId id, const TensorValues& values);

/// The codes or floats, as they are stored.
std::vector<Real> stored_values(const Array& array);

/// The position of an element, which counts in row-major order, on the axis that has the scales.
size_t channel_of(const TensorType& type, size_t element);

/// They are 1 and 0 without a quantization.
inline float scale_at(const TensorType& type, size_t element) {
  const std::vector<float>& scales = type.quantization.scales;
  return scales.empty() ? 1 : scales[scales.size() == 1 ? 0 : channel_of(type, element)];
}

inline Real zero_at(const TensorType& type, size_t element) {
  const std::vector<int64_t>& zeros = type.quantization.zero_points;
  return zeros.empty() ? 0 : zeros[zeros.size() == 1 ? 0 : channel_of(type, element)];
}

struct Verdict {
  int64_t failures = 0;
  int64_t saturated = 0;
  /// The element with the largest error, among those that fail if any does.
  std::optional<size_t> worst;
};

Verdict judge(const Expectation& expected, std::span<const Real> stored);

}  // namespace tilesim
