#pragma once

#include "isa/instructions/parameter_blocks.h"

namespace tilesim {

/// The layouts of users' instructions. They count only if added before `block_layouts` is called.
inline std::vector<BlockLayout>& user_block_layouts() {
  static std::vector<BlockLayout> layouts;
  return layouts;
}

}  // namespace tilesim
