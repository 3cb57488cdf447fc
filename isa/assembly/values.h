#pragma once

// The values of operands: lists, names and real numbers.

#include <map>

#include "isa/assembly/statement.h"
#include "isa/base/text.h"

namespace tilesim::assembly {

/// The items of "[a, b]". Anything without brackets is a list of one.
std::vector<Tokens> list_items(Tokens tokens);

/// The tokens run together, or the contents of a string.
std::string text_of(Tokens tokens);

/// Defined for float and double.
template <class Real>
Real real_of(Tokens tokens);

/// The token, if it is a name that stands alone.
const Token& name_in(Tokens tokens);

/// The position of the name among `choices`, in any letter case.
size_t choice_of(Tokens tokens, Names choices, std::string_view what);

/// A statement's operands by name. Those without a key take the first names in turn.
class Operands {
 public:
  Operands(const Statement& statement, Names names);

  [[nodiscard]] std::optional<Tokens> find(std::string_view name) const;
  /// Throws if the operand is missing.
  [[nodiscard]] Tokens operator[](std::string_view name) const;

 private:
  const Statement& statement_;
  std::map<std::string_view, Tokens> given_;
};

}  // namespace tilesim::assembly
