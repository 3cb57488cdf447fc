#pragma once

#include <span>
#include <string>

namespace tilesim::cli {

/// Carries out the command that the words after the program's name give, or prints help.
/// Throws an InputError for bad usage.
void dispatch(std::span<const std::string> words);

}  // namespace tilesim::cli
