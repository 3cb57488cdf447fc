#pragma once

#include "compiler/operators/support/context.h"

namespace tilesim {

struct Operator {
  std::string_view name;
  void (*lower)(OperatorContext&);
  size_t most_inputs;
  /// An input that decides a shape, and so must be known when compiling.
  std::optional<size_t> shape_input;
};

std::span<const Operator> operator_table();

/// Null if there is no such operator.
const Operator* find_operator(std::string_view name);

}  // namespace tilesim
