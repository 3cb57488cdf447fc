#pragma once

// The names that a text defines, and the values of expressions over them.

#include "isa/assembly/values.h"
#include "isa/instructions/instruction.h"

namespace tilesim::assembly {

/// The bytes that a declared name stands for.
struct Region {
  Space space;
  AddressRange range;
  /// Its elements, if it has a type and a shape.
  std::optional<Tile> tile;
  /// Whether an instruction that names it means all of `tile`, as with a typed buffer. A tensor is
  /// more often worked on part by part.
  bool is_whole_tile = false;
};

/// A declared name in an address. After an index, the region's tile is the part that was picked.
struct Mention {
  Token name;
  Region region;
};

/// The labels, constants, registers and declared names of one text.
class Symbols {
 public:
  explicit Symbols(int64_t alignment = 1) : alignment_(alignment) {}

  /// Throws unless the name can be defined.
  void check_new(const Token& name) const;
  void define(const Token& name, int64_t value, std::optional<Region> region = {});
  void name_register(const Token& name, const Token& number);
  /// Gives the name the highest of r1 to r31 that has none.
  void allot_register(const Token& name);

  [[nodiscard]] int64_t integer(Tokens tokens) const;
  [[nodiscard]] int64_t integer(Tokens tokens, Bounds bounds, std::string_view what) const;
  /// An integer with at most one register added in.
  [[nodiscard]] Pointer pointer(Tokens tokens) const;
  [[nodiscard]] std::vector<int64_t> integers(Tokens list) const;

  /// One element as it is stored. For a float type, hexadecimal gives the bits themselves.
  void append_element(Tokens tokens, DataType type, Bytes& bytes) const;

  [[nodiscard]] int64_t value_of(const Token& name) const;
  [[nodiscard]] const Region* region_named(const Token& name) const;
  /// "r7", or a name for it, gives 7 for the prefix 'r'.
  [[nodiscard]] std::optional<int64_t> register_of(const Token& name, char prefix) const;
  [[nodiscard]] int64_t alignment() const { return alignment_; }
  /// The declared name that an address is based on, if it mentions exactly one.
  [[nodiscard]] std::optional<Mention> region_in(Tokens address) const;

 private:
  struct NamedRegister {
    char prefix;
    int64_t number;
    /// Its number may not be written, since the text has not chosen it.
    bool is_allotted = false;
  };

  int64_t alignment_;
  std::map<std::string_view, int64_t> values_;
  std::map<std::string_view, Region> regions_;
  std::map<std::string_view, NamedRegister> registers_;
};

}  // namespace tilesim::assembly
