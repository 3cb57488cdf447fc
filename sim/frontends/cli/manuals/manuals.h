#pragma once

#include "sim/frontends/cli/description.h"

namespace tilesim::cli {

std::string man_page(const Description& described);
std::string bash_completion(const Description& described);
std::string zsh_completion(const Description& described);

}  // namespace tilesim::cli
