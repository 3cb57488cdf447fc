#pragma once

// What the importer knows of each of TFLite's operators, apart from its options.

#include "compiler/graph/graph.h"
#include "compiler/graph/movement_shapes.h"

namespace tilesim::tflite {

inline bool is_size_type(DataType type) {
  return type == DataType::int32 || type == DataType::int64;
}

/// A node as a shape rule sees it. Each function throws an InputError if the node lacks the thing.
struct Operands {
  const Graph& graph;
  const Node& node;
  /// The list among its options.
  Numbers list;

  [[nodiscard]] const TensorType& type(size_t i) const;
  [[nodiscard]] const Dims& shape(size_t i) const { return type(i).shape; }
  [[nodiscard]] const Dims& shape(size_t i, size_t rank) const;
  /// The value of an input that decides a shape.
  [[nodiscard]] std::vector<int64_t> numbers(size_t i) const;
  [[nodiscard]] int64_t number(size_t i) const;
  /// The shape that the file stores for the first result.
  [[nodiscard]] const Dims& hint() const;
  [[nodiscard]] StridedSlice strided_slice() const;
};

/// Which positions an operator mixes or reorders. An axis whose size does not reach the result, as
/// in a sum or a product, needs no mention.
enum class Mixing : uint8_t {
  none,
  last_axis,
  /// Those within an image.
  image,
  /// It keeps the order of the elements, whatever their axes; or that of its weights' rows.
  reshapes,
  weighs_rows,
  /// Those that its other inputs name.
  reverses,
  slices,
  gathers,
  any,
};

struct Builtin {
  std::string_view name;
  /// The newest that LiteRT 2.4 runs. Up to there, what a version adds is a type or an option, and
  /// each of those is checked.
  int32_t version;
  std::vector<Dims> (*shapes)(const Operands&);
  Mixing mixing = Mixing::none;
};

/// Null for an operator that is not supported.
const Builtin* find_builtin(std::string_view name);

}  // namespace tilesim::tflite
