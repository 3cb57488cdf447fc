#pragma once

// The two ends of a unit's queue.

#include "models/interfaces/clock.h"
#include "models/interfaces/events.h"

namespace tilesim {

class CommandPutInterface : public virtual sc_core::sc_interface {
 public:
  /// Waits for room, and sets `issued`.
  virtual void put(DynamicInstruction& inst) = 0;
  /// Waits until all that was put has been retired, and returns the latest end.
  virtual Cycles drain(const DynamicInstruction& halt) = 0;
};

class CommandGetInterface : public virtual sc_core::sc_interface {
 public:
  /// Waits for the next instruction, which makes room for another.
  virtual void get(DynamicInstruction& inst) = 0;
  /// The oldest instruction that was taken, and not yet retired, ends in this cycle.
  virtual void retire(Cycles end) = 0;
};

}  // namespace tilesim
