#include "sim/reference/reference.h"

#include "isa/base/error.h"
#include "isa/data/elements.h"

namespace tilesim {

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

size_t channel_of(const TensorType& type, size_t element) {
  const size_t axis = type.quantization.axis;
  return element / type.shape.part(axis + 1, type.shape.size()).product() % type.shape[axis];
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
