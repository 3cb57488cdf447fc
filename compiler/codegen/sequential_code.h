#pragma once

#include <optional>
#include <vector>

#include "isa/program/program.h"

namespace tilesim {

/// An instruction with plain addresses, before it has a parameter register.
struct MachineInstruction {
  Instruction instruction;
  size_t owner = 0;
  std::optional<size_t> block;
};

struct OwnedBlock {
  ParameterBlock block;
  size_t owner = 0;
};

/// A model as code that gives the right result if its instructions run one after another.
struct SequentialCode {
  std::vector<MachineInstruction> instructions;
  std::vector<OwnedBlock> blocks;
};

}  // namespace tilesim
