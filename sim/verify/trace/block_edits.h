#pragma once

#include "sim/verify/trace/edits.h"

namespace tilesim::trace {

/// Those of `edits_for` that concern parameter blocks: another block, or another value in one.
std::vector<Edit> block_edits(const Program& program, const Code& code, std::span<const Step> steps,
                              std::span<const int64_t> words, std::span<const TensorType> tensors);

/// Null if none starts there.
const BlockDecl* block_at(const Program& program, Address address);

}  // namespace tilesim::trace
