#pragma once

#include <string>

namespace tilesim {

/// The instruction reference in Markdown, made from the instruction, field and block tables.
std::string instruction_manual();

}  // namespace tilesim
