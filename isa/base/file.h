#pragma once

#include <string>

#include "isa/base/shared_bytes.h"

namespace tilesim {

/// Throws an InputError that gives the path and the reason.
Bytes read_file(const std::string& path);

/// The same for a regular file of any size, whose pages are read only when they are used.
SharedBytes map_file(const std::string& path);

/// `relative` as seen from the folder that holds the file `neighbour`.
std::string path_beside(const std::string& neighbour, const std::string& relative);

}  // namespace tilesim
