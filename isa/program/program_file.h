#pragma once

#include "isa/program/program.h"

namespace tilesim {

bool is_program_file(ByteView bytes);

/// Equal programs give equal bytes.
Bytes save_program(const Program& program);

/// Throws an InputError for a damaged file, a later format or an unknown extension.
Program load_program(const SharedBytes& file);

}  // namespace tilesim
