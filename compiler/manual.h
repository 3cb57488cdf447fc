#pragma once

#include <string>

namespace tilesim {

/// The operators of each format and the encodings that they accept, as Markdown.
std::string operator_manual();

}  // namespace tilesim
