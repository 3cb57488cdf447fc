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
struct IsolatedNode {
  IsolatedNode(const Graph& graph, const Node& node, const TensorValues& values,
               const Settings& machine);

  /// Compiles it and runs that program. Where its dialect does not let its types mix, it falls
  /// back on ONNX's wider one, with its own rounding. Throws an InputError or a Fault if it cannot
  /// be done.
  [[nodiscard]] Results run() const;

  [[nodiscard]] bool is(std::initializer_list<OpKind> kinds) const {
    return is_one_of(kind, kinds);
  }
  /// Throws an InputError if there is none.
  Operand& input(size_t i = 0);
  TensorType& output() { return outputs.at(0); }
  [[nodiscard]] Rounding rounding() const;

  Dialect dialect;
  OpKind kind;
  Attributes attributes;
  Activation activation;
  std::vector<std::optional<Operand>> inputs;
  std::vector<TensorType> outputs;
  Settings machine;
};

/// Throws an InputError unless an alteration makes sense for a node.
void require(bool applies);

/// Saturates them to the type.
Bytes encoded(DataType type, std::vector<int64_t> codes);

/// Axis i becomes what axis `order[i]` was.
void permute(Operand& operand, const Dims& order);

}  // namespace tilesim::diagnosis
