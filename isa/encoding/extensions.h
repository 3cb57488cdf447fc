#pragma once

// Users' instructions. They are announced while the process starts, and join the instruction table
// when that is first used.

#include "isa/encoding/table.h"

namespace tilesim {

/// What its rows point to lives as long as the process.
struct Extension {
  std::string name;
  std::vector<InstructionDef> rows;
  /// What is wrong with it. It cannot be thrown before `main`, so the table does that.
  std::optional<std::string> problem;
};

/// Throws an InputError if the table is already in use.
void add_extension(Extension extension);

/// Appends the extensions' rows. Throws an InputError if one has a problem, or if two rows share an
/// opcode, a mnemonic or a layout's name.
std::vector<InstructionDef> with_extensions(std::vector<InstructionDef> table);

/// Throws like `instruction_table`.
std::span<const Extension> extensions();

/// The name of the extension that the row belongs to, or nothing for one of ours.
std::string_view extension_of(const InstructionDef& def);

/// Throws an InputError that names it unless this build has it.
void require_extension(std::string_view name);

}  // namespace tilesim
