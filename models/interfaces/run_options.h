#pragma once

#include "models/interfaces/decoded_code.h"
#include "models/interfaces/events.h"

namespace tilesim {

struct RunOptions {
  std::vector<Listener*> listeners;
  /// A run that goes past either limit faults. The defaults stop a loop that never ends.
  Cycles max_cycles{kDefaultCycleLimit};
  int64_t max_instructions = kDefaultInstructionLimit;
  /// Without values, no byte is computed or moved and no listener hears `on_write`. The cycles are
  /// the same, since no instruction brings data into the sequencer's registers.
  bool values = true;
  /// What the scratchpad holds at first, and so what padding holds.
  uint8_t scratchpad_fill = 0xA5;
  /// Null takes the general path throughout.
  const simd::KernelSet* kernels = simd::chosen_kernels();
  /// Runs of one program on one machine may share it.
  DecodedCode* decoded = nullptr;
};

}  // namespace tilesim
