#pragma once

// ZIP archives, which is what NumPy's .npz files are.

#include <string>

#include "isa/base/bytes.h"

namespace tilesim {

/// In the archive's order. These throw an InputError for a damaged one.
std::vector<std::string> zip_members(const std::string& path);
Bytes read_zip_member(const std::string& path, const std::string& name);

}  // namespace tilesim
