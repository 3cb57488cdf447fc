#pragma once

#include "isa/program/program.h"

namespace tilesim {

/// A compiled program as text for a person to edit. It assembles to the same code, but addresses
/// go by the names of tensors and buffers, and what has its default is left out.
std::string kernel_text(Program program);

}  // namespace tilesim
