#pragma once

#include "isa/assembly/symbols.h"

namespace tilesim::assembly {

struct Evaluated {
  /// A register counts as 0.
  int64_t value = 0;
  std::optional<Register> base;
  std::vector<Mention> mentions;
};

/// Integers, symbols, indexed names and functions, with C's operators.
Evaluated evaluate(Tokens tokens, const Symbols& symbols, bool may_add_register);

TextError misplaced_register(const Token& name);

}  // namespace tilesim::assembly
