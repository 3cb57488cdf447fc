#pragma once

#include "compiler/schedule/context.h"
#include "compiler/schedule/fusion/fusion.h"

namespace tilesim {

struct CutOperand {
  OperandId id;
  BufferId buffer;
  ByLoop<std::optional<Cut>> cuts;
};

/// Gives the operands of the members, which come in their order, their stripes and stores. `first`
/// is the kernel of the first member. Returns whether the group gives the right result with them.
bool add_stripes(Fusion& fusion, const ScheduleContext& context, size_t first,
                 std::span<const CutOperand> operands);

}  // namespace tilesim
