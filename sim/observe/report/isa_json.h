#pragma once

#include <string>

namespace tilesim {

/// The encodings and the block layouts, for other compilers (`docs/kernels/generating.md`).
std::string isa_json();

}  // namespace tilesim
