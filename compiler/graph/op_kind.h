#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace tilesim {

/// The build makes a kind of each `define_KIND` in compiler/ops. Its number is never stored.
enum class OpKind : uint8_t {
#define TILESIM_OP(kind, name) kind,
#include "op_kinds.inc"
#undef TILESIM_OP
  /// Of a node that could not be imported.
  none,
};

/// In capitals, as reports show it. That of `none` is empty.
std::string_view name_of(OpKind kind);

inline bool is_one_of(OpKind kind, std::initializer_list<OpKind> kinds) {
  return std::ranges::count(kinds, kind) > 0;
}

}  // namespace tilesim
