#pragma once

#include "isa/base/bytes.h"

namespace tilesim {

/// Throws an InputError that says what the file is, if it starts like one of those that people give
/// by mistake, and what is `accepted` in its place.
void refuse_foreign(ByteView file, std::string_view accepted);

}  // namespace tilesim
