#pragma once

// Models of one node, given and read back as numbers.

#include <cmath>

#include "isa/types/elements.h"
#include "tests/support/model.h"

namespace tilesim::test::one_node {

using Reals = std::vector<double>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
/// The relative error of one rounding to float32.
inline constexpr double kRounding = 0x1p-24;

/// A tensor's type and what it stores: floats, codes or plain integers.
struct Given {
  TensorType type;
  Reals stored;
  bool constant = false;
};

inline Given row_of(DataType element, const Reals& stored) {
  return {{element, {std::ssize(stored)}}, stored};
}

inline Given every_code(DataType element, float scale, int64_t zero, int64_t from = INT64_MIN) {
  Reals codes;
  const Bounds bounds = bounds_of(element);
  for (int64_t code = std::max(from, bounds.min); code <= bounds.max; ++code) {
    codes.push_back(static_cast<double>(code));
  }
  return {quantized(element, {std::ssize(codes)}, scale, zero), codes};
}

inline Model model_of(Format format, const std::string& op, const std::vector<Given>& inputs,
                      const TensorType& result, const NodeOptions& options = {}) {
  Model model;
  model.graph.dialect = dialect_of(format);
  std::vector<TensorId> ids;
  for (const auto& [type, stored, constant] : inputs) {
    Array array{type.element, type.shape, Bytes(type.bytes())};
    if (is_float(type.element)) {
      encode_floats(type.element, std::vector<float>(stored.begin(), stored.end()), array.data);
    } else {
      encode_integers(type.element, Ints(stored.begin(), stored.end()), array.data);
    }
    ids.push_back(constant ? model.constant(type, values_of(array)) : model.input(type, array));
  }
  model.node(op, ids, result, options);
  return model;
}

/// What the output stores. A small scratchpad full of other bytes has to give the same.
inline Reals results_of(const Model& model, Changes changes = {}) {
  const Array array = model.run(changes).outputs.at(0);
  changes.emplace_back("scratchpad.size=3KiB");
  EXPECT_TRUE(
      model.run(changes, {.options = {.scratchpad_fill = 0xA5}, .sanitize = true}).outputs.at(0) ==
      array);
  if (is_float(array.element)) {
    const std::vector<float> floats = decode_floats(array.element, array.data);
    return {floats.begin(), floats.end()};
  }
  const Ints integers = values_of(array);
  return {integers.begin(), integers.end()};
}

inline Reals in_tflite(const std::string& op, const std::vector<Given>& inputs,
                       const TensorType& result, const NodeOptions& options = {}) {
  return results_of(model_of(Format::tflite, op, inputs, result, options));
}

inline Reals in_onnx(const std::string& op, const std::vector<Given>& inputs,
                     const TensorType& result, const NodeOptions& options = {}) {
  return results_of(model_of(Format::onnx, op, inputs, result, options));
}

/// Whether `found` is within `bound` of `exact`, or is the same infinity or NaN as a float32.
inline ::testing::AssertionResult is_close(double found, double exact, double bound) {
  const bool same = found == static_cast<float>(exact) || (std::isnan(found) && std::isnan(exact));
  if (same || (std::isfinite(exact) && std::fabs(found - exact) <= bound)) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << found << " is not within " << bound << " of " << exact;
}

}  // namespace tilesim::test::one_node
