#pragma once

#include "compiler/backend/options.h"
#include "compiler/graph/graph.h"
#include "compiler/import/tflite/dialect.h"
#include "sim/verify/comparison/reference_comparison.h"
#include "tests/support/common.h"

namespace tilesim::test {

/// The importer whose dialect a model has.
enum class Format : uint8_t { tflite, onnx };
const Dialect& dialect_of(Format format);

/// By the name that reports show. It is `none` for a name that no operator has.
OpKind kind_named(std::string_view name);

/// As the importer of the format gives them.
inline ResizeAttributes resizing(Format format, Sampling sampling = {},
                                 bool channels_first = false) {
  sampling.rounded_step = format == Format::tflite;
  return {sampling, channels_first, format == Format::tflite};
}

/// A node's attributes, its activation, or both. Without attributes it has its operator's defaults.
struct NodeOptions {
  NodeOptions() = default;
  NodeOptions(Activation activation) : activation(activation) {}
  template <std::convertible_to<Attributes> Own>
  NodeOptions(const Own& attributes, Activation activation = {})
      : attributes(attributes), activation(activation) {}

  Attributes attributes;
  Activation activation;
};

/// A small graph, with random values for its inputs and constants.
class Model {
 public:
  TensorId input(const TensorType& type);
  TensorId input(const TensorType& type, Array values);
  TensorId constant(const TensorType& type, const Ints& values);
  TensorId constant(const TensorType& type);
  TensorId int32s(const Dims& shape, const Ints& values) {
    return constant({DataType::int32, shape}, values);
  }
  /// The last node's result is the model's output.
  TensorId node(const std::string& op, const std::vector<TensorId>& inputs,
                const TensorType& result, const NodeOptions& given = {});

  [[nodiscard]] const Ints& values(TensorId id) const { return values_.at(id); }
  [[nodiscard]] const TensorType& type(TensorId id) const { return graph.tensors.at(id).type; }

  [[nodiscard]] Program compile(const Changes& changes = {}) const;
  /// On the default machine, each result must also be within the bounds of the reference.
  [[nodiscard]] RunResult run(const Changes& changes = {}, const RunRequest& request = {}) const;
  [[nodiscard]] Ints output(const Changes& changes = {}) const {
    return values_of(run(changes).outputs.at(0));
  }
  /// A run beside the real-number reference.
  [[nodiscard]] ReferenceComparison comparison(const Changes& changes = {}) const;
  /// On machines that force every kind of tiling, with different bytes in the padding, and
  /// under the sanitizer.
  void expect_everywhere(const Ints& expected, const Changes& common = {}) const;

  Graph graph{.dialect = tflite::dialect()};
  CompileOptions options;

 private:
  TensorId add(const TensorType& type, Ints values);

  Random random_{11};
  std::vector<Ints> values_;
  std::vector<Array> inputs_;
};

inline TensorType quantized(DataType element, const Dims& shape, float scale = 1,
                            int64_t zero = 0) {
  return {element, shape, {{scale}, {zero}}};
}

/// TFLite's rescale, written from its definition and sharing nothing with the simulator.
int64_t tflite_rescale(int64_t value, double factor);

/// Adds the zero point, and clamps to the type.
int64_t to_code(int64_t steps, const TensorType& type);

}  // namespace tilesim::test
