#pragma once

#include <optional>
#include <vector>

#include "isa/program/program.h"

namespace tilesim {

/// An instruction with plain addresses, before it has a parameter register.
struct Step {
  Instruction instruction;
  size_t owner = 0;
  std::optional<size_t> block;
};

struct OwnedBlock {
  ParameterBlock block;
  size_t owner = 0;
};

/// A model as straight-line code that gives the right result if its steps run one after another.
/// Emission then lets the queues overlap, and rolls repetitions into loops.
struct Schedule {
  std::vector<Step> steps;
  std::vector<OwnedBlock> blocks;
  std::vector<BufferDecl> buffers;
};

}  // namespace tilesim
