#pragma once

#include <functional>

#include "isa/program/memory_image.h"
#include "isa/semantics/semantics.h"

namespace tilesim {

/// Calls `visit` with each instruction before the halt as it would be issued, with its base
/// registers added in. A branch comes with whether it is taken.
void for_each_issued(const Program& program,
                     const std::function<void(const Instruction&, bool taken)>& visit);

/// What a core's instructions change, apart from the sequencer's registers.
struct InOrderCore {
  ByteSpan memory;
  const simd::KernelSet* kernels;
  Bytes scratchpad;
  std::array<ParamBytes, kParamRegisterCount> blocks{};

  /// The base registers are added in, and the tiles lie within the memories.
  void execute(const Instruction& instruction);
};

/// Carries out a program's instructions one after another, without time or queues. That is right
/// for a compiled program, whose tiles it trusts to lie within the memories; the compiler uses it
/// to fold constants. Throws a Fault for a bad operand. Without `kernels` it takes the general
/// path.
void run_in_order(const Program& program, ByteSpan memory,
                  const simd::KernelSet* kernels = nullptr);

}  // namespace tilesim
