#pragma once

// What `tilesim op` shows of a trial.

#include "sim/trial/trial.h"

namespace tilesim {

/// For a terminal: the operands, the results and their errors, the parameter blocks and the cycles.
std::string to_text(const Trial& trial);
std::string to_json(const Trial& trial, bool with_instructions);

/// One for each instruction or label.
std::vector<std::string> instruction_lines(const Program& program);

}  // namespace tilesim
