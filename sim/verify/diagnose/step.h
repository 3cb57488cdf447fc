#pragma once

#include "sim/verify/reference/reference.h"

namespace tilesim::diagnosis {

struct Operand {
  TensorType type;
  Bytes data;
  bool constant = false;
};

/// The elements of each output.
using Results = std::vector<Bytes>;

/// One node with the values of its inputs. It stands alone, so it can be altered and run again.
struct Step {
  Step(const Graph& graph, const Node& node, const TensorValues& values, const Settings& machine);

  /// Compiles it and runs that program. Where TFLite has no kernel for its types, it goes by ONNX's
  /// wider rules with TFLite's rounding. Throws an InputError or a Fault if it cannot be done.
  [[nodiscard]] Results run() const;

  [[nodiscard]] bool is(std::initializer_list<std::string_view> ops) const;
  /// Throws an InputError if there is none.
  Operand& input(size_t i = 0);
  TensorType& output() { return outputs.at(0); }
  [[nodiscard]] Rounding rounding() const;

  Format format;
  std::string op;
  Attributes attributes;
  std::vector<std::optional<Operand>> inputs;
  std::vector<TensorType> outputs;
  Settings machine;
};

/// Throws an InputError unless an alteration makes sense for a step.
void require(bool applies);

/// Saturates them to the type.
Bytes encoded(DataType type, std::vector<int64_t> codes);

/// Axis i becomes what axis `order[i]` was.
void permute(Operand& operand, const Dims& order);

}  // namespace tilesim::diagnosis
