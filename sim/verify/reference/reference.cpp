#include "sim/verify/reference/reference.h"

#include <numeric>

#include "isa/base/error.h"
#include "isa/types/elements.h"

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

const std::vector<float>& StoredValues::values_of(DataType type) {
  thread_local std::array<std::vector<float>, kTypes.size()> known;
  std::vector<float>& values = known.at(static_cast<size_t>(type));
  if (values.empty()) {
    std::vector<int64_t> patterns(size_t{1} << (8 * size_of(type)));
    std::iota(patterns.begin(), patterns.end(), 0);
    Array every{type, {std::ssize(patterns)}, Bytes(patterns.size() * size_of(type))};
    encode_integers(integer_like(type), patterns, every.data);
    for (const Real value : stored_values(every)) values.push_back(static_cast<float>(value));
  }
  return values;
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
