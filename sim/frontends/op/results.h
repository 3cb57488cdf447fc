#pragma once

// What `tilesim op` shows of a comparison with the reference.

#include "sim/verify/comparison/reference_comparison.h"

namespace tilesim {

/// For a terminal: the operands, the results and their errors, the parameter blocks and the cycles.
std::string to_text(const ReferenceComparison& comparison);
/// Throws an InputError if the graph has more elements than `to_json` can list.
void require_fit_for_json(const Graph& graph);
std::string to_json(const ReferenceComparison& comparison, bool with_instructions);

/// One for each instruction or label.
std::vector<std::string> instruction_lines(const Program& program);

}  // namespace tilesim
