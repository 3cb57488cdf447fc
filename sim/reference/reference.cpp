#include "sim/reference/reference.h"

#include <numeric>

#include "isa/base/error.h"
#include "isa/data/elements.h"

namespace tilesim {

namespace {

ByteView bytes_in(const Graph& graph, TensorId id, const TensorValues& values) {
  const int64_t size = graph.tensors[id].type.bytes();
  if (size == 0) return {};
  const std::optional<ByteView>& constant = graph.data_of(id);
  const ByteView bytes = constant ? *constant : ByteView(values.at(graph.stored_as(id)).data);
  if (std::ssize(bytes) != size) {
    throw InputError("there are {} bytes; accepted: {}", bytes.size(), size);
  }
  return bytes;
}

}  // namespace

Array array_in(const Graph& graph, TensorId id, const TensorValues& values) {
  const TensorType& type = graph.tensors[id].type;
  return {type.element, type.shape, copy_of(bytes_in(graph, id, values))};
}

StoredValues::StoredValues(const Graph& graph, TensorId id, const TensorValues& values)
    : StoredValues(graph.tensors[id].type.element, bytes_in(graph, id, values)) {}

float StoredValues::half_value(uint16_t bits) {
  static const std::vector<float> kAll = [] {
    std::vector<uint16_t> every(UINT16_MAX + 1);
    std::iota(every.begin(), every.end(), 0);
    return decode_floats(DataType::float16, bytes_of(every));
  }();
  return kAll[bits];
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

void Verdict::add(size_t element, const Expected& expected, Real stored) {
  const Real error = std::fabs(expected.error(stored));
  const std::pair badness(!expected.admits(stored), std::isnan(error) ? kRealInfinity : error);
  failures += badness.first ? 1 : 0;
  saturated += expected.saturated ? 1 : 0;
  if (worst && (badness < badness_ || (badness == badness_ && element > *worst))) return;
  worst = element;
  at_worst = expected;
  badness_ = badness;
}

}  // namespace tilesim
