#pragma once

// Functions of each element that the standard defines by other operators.

#include "compiler/import/blocks/term.h"

namespace tilesim::onnx {

struct Formula {
  /// An attribute, with its default. One without a name is not there.
  struct Parameter {
    std::string_view name;
    float usual = 0;
  };

  std::string_view name;
  Term (*of)(const Term& x, float first, float second);
  std::array<Parameter, 2> parameters{};
  /// Whether it is here only as an activation of the recurrent operators.
  bool is_only_recurrent = false;
};

std::span<const Formula> formula_table();
/// Whatever the case of its letters, as recurrent operators write them. Throws an InputError.
const Formula& formula_named(std::string_view name);

}  // namespace tilesim::onnx
