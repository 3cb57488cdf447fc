#pragma once

// The real-number reference: what each element of an operator's result should be, and how far the
// simulator may be from it. It shares no arithmetic with the simulator or the compiler. The pages
// in docs/operators derive the bounds, which all assume that no integer accumulator overflows.

#include <functional>
#include <map>

#include "compiler/graph/graph.h"
#include "isa/base/bytes.h"
#include "isa/config/settings.h"
#include "sim/verify/reference/expected.h"

namespace tilesim {

/// The arrays of a graph's tensors, apart from its constants.
using TensorValues = std::map<TensorId, Array>;

bool has_reference(OpKind kind);

/// Gets each element of each output once, in any order.
using ExpectedSink = std::function<void(size_t output, size_t element, const Expected&)>;

/// `node` must be one that compiles. If `values` has an LSTM's output, each step starts from the
/// one before it there.
void expect_each(const Graph& graph, const Node& node, const TensorValues& values,
                 const Settings::Numerics& numerics, const ExpectedSink& sink);

/// The same, collected for each output. An element then takes 64 bytes.
std::vector<Expectation> expect(const Graph& graph, const Node& node, const TensorValues& values,
                                const Settings::Numerics& numerics);

Array array_in(const Graph& graph, TensorId id, const TensorValues& values);

/// The codes or floats in bytes that lie elsewhere, as they are stored.
class StoredValues {
 public:
  StoredValues(DataType type, ByteView bytes) : type_(type), bytes_(bytes) {}
  StoredValues(const Graph& graph, TensorId id, const TensorValues& values);

  [[nodiscard]] size_t size() const { return bytes_.size() / size_of(type_); }
  Real operator[](size_t i) const {
    switch (type_) {
      case DataType::int8: return at<int8_t>(i);
      case DataType::int32: return at<int32_t>(i);
      case DataType::int64: return at<int64_t>(i);
      case DataType::float32: return at<float>(i);
      default: return values_of(type_)[size_of(type_) == 1 ? at<uint8_t>(i) : at<uint16_t>(i)];
    }
  }

 private:
  template <class Stored>
  [[nodiscard]] Stored at(size_t i) const {
    return load_as<Stored>(&bytes_[i * sizeof(Stored)]);
  }
  /// The value of each bit pattern of a type of one or two bytes.
  static const std::vector<float>& values_of(DataType type);

  DataType type_;
  ByteView bytes_;
};

/// All of them at once.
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

class Verdict {
 public:
  void add(size_t element, const Expected& expected, Real stored);

  int64_t failures = 0;
  int64_t saturated = 0;
  /// The first element with the largest error, among those that fail if any does.
  std::optional<size_t> worst;
  Expected at_worst;

 private:
  std::pair<bool, Real> badness_;
};

}  // namespace tilesim
