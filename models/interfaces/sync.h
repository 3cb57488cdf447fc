#pragma once

#include "models/interfaces/clock.h"
#include "models/interfaces/events.h"

namespace tilesim {

class SyncInterface : public virtual sc_core::sc_interface {
 public:
  /// Adds 1 in the cycle `at`, which may lie in the future.
  virtual void signal(const SyncCounter& counter, Cycles at) = 0;
  /// Waits, on the thread of the unit `to`, until it can take 1.
  virtual void acquire(const SyncCounter& counter, const DynamicInstruction& inst) = 0;
};

}  // namespace tilesim
