#include "compiler/graph/op_kind.h"

#include <array>

namespace tilesim {

std::string_view name_of(OpKind kind) {
  static constexpr auto kNames = std::to_array<std::string_view>({
#define TILESIM_OP(kind, name) name,
#include "op_kinds.inc"
#undef TILESIM_OP
      ""});
  return kNames.at(static_cast<size_t>(kind));
}

}  // namespace tilesim
