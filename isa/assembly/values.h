#pragma once

// The values of operands: expressions, lists and names.

#include <map>

#include "isa/assembly/statement.h"
#include "isa/base/text.h"
#include "isa/instructions/instruction.h"

namespace tilesim::assembly {

/// "r7" gives 7 for the prefix 'r'.
std::optional<int64_t> register_number(std::string_view name, char prefix);

/// The bytes that a declared name stands for. A tensor also has a type.
struct Region {
  Space space;
  AddressRange range;
  std::optional<DataType> type;
};

/// The labels, constants and declared names of one text.
class Symbols {
 public:
  explicit Symbols(int64_t alignment = 1) : alignment_(alignment) {}

  /// Throws unless the name can be defined.
  void check_new(const Token& name) const;
  void define(const Token& name, int64_t value, std::optional<Region> region = {});

  /// An expression of numbers and symbols with + - * /, parentheses and padded().
  [[nodiscard]] int64_t integer(Tokens tokens) const;
  [[nodiscard]] int64_t integer(Tokens tokens, Bounds bounds, std::string_view what) const;
  /// The same with at most one register added in.
  [[nodiscard]] Pointer pointer(Tokens tokens) const;
  [[nodiscard]] std::vector<int64_t> integers(Tokens list) const;

  /// One element as it is stored. For a float type, hexadecimal gives the bits themselves.
  void append_element(Tokens tokens, DataType type, Bytes& bytes) const;

  [[nodiscard]] int64_t value_of(const Token& name) const;
  [[nodiscard]] int64_t alignment() const { return alignment_; }
  /// The declared name that an address is based on, if it mentions exactly one.
  [[nodiscard]] std::optional<std::pair<Token, Region>> region_in(Tokens address) const;

 private:
  int64_t alignment_;
  std::map<std::string_view, int64_t> values_;
  std::map<std::string_view, Region> regions_;
};

/// The items of "[a, b]". Anything without brackets is a list of one.
std::vector<Tokens> list_items(Tokens tokens);

/// The tokens run together, or the contents of a string.
std::string text_of(Tokens tokens);

/// Defined for float and double.
template <class Real>
Real real_of(Tokens tokens);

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
