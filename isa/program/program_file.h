#pragma once

#include "isa/program/program.h"

namespace tilesim {

bool is_program_file(ByteView bytes);

/// The keys and values that a file stores. Those of an Ethos-U are left out while they have their
/// defaults, so that they change no file or hash of a machine without one.
std::vector<std::pair<std::string, std::string>> stored_settings(const Settings& settings);

/// Equal programs give equal bytes.
Bytes save_program(const Program& program);

/// Throws an InputError for a damaged file, a later format or an unknown extension.
Program load_program(const SharedBytes& file);

}  // namespace tilesim
