#pragma once

// What follows from an address operand's being based on a declared name.

#include "isa/assembly/symbols.h"
#include "isa/encoding/table.h"

namespace tilesim::assembly {

/// The declaration that an address operand is based on, if there is one.
std::optional<Mention> region_of(const Field& address, const Operands& operands,
                                 const Symbols& symbols);

/// The tile that an address operand stands for, if the instruction uses it.
std::optional<Tile> tile_of(const Field& address, Instruction instruction);

/// Gives each operand that names a tensor that tensor's type.
void take_tensor_types(Instruction& instruction, const Operands& operands, const Symbols& symbols);

/// Throws unless each operand's tile lies in the declaration that it names. With a register added
/// in, only its size can be checked. A tensor that stands for a mask must have elements of one
/// byte.
void check_regions(const Instruction& instruction, const Operands& operands,
                   const Symbols& symbols);

}  // namespace tilesim::assembly
