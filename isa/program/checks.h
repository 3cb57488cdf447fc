#pragma once

// Each check throws an InputError that names what is wrong.

#include "isa/program/program.h"

namespace tilesim {

void check_tensor(const TensorDecl& tensor);
/// For `PartDecl::bytes`.
Tile part_bytes(int64_t offset, std::span<const int64_t> shape, std::span<const int64_t> strides);
/// For `PartDecl::share`, from its three numbers or none.
std::optional<Share> part_share(std::span<const int64_t> numbers);

/// The declarations agree with each other and lie within the memories. The code may hold anything:
/// an illegal word faults only if it is reached.
void check_program(const Program& program);

/// The extensions whose instructions or block layouts it has, in the order of their names.
std::vector<std::string> extensions_used(const Program& program);

/// The machine has what the instruction, or the whole program, uses.
void check_fit(const Instruction& instruction, const Settings& machine);
void check_fit(const Program& program, const Settings& machine);
/// The machine has this NPU, and differs from its preset in nothing that the NPU would ignore.
void check_fit(NpuModel model, const Settings& machine);

/// The widest `range` of a type: its whole numbers that have no gaps between them, within 32 bits.
Bounds possible_indices(DataType type);

/// Drops the `operands` whose declaration overlaps no other, since their addresses tell as much.
void drop_needless_operands(Program& program);

}  // namespace tilesim
