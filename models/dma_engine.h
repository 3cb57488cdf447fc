#pragma once

#include "models/memory_port.h"
#include "models/queue_unit.h"
#include "models/scratchpad.h"

namespace tilesim {

/// Moves tiles in one direction between memory and the scratchpad. It takes its next job as soon
/// as it has sent the last request of a transfer, so one transfer's latency hides behind another's.
/// Transfers still end in order. Only an indexed load lets those before it end first, since they
/// may bring its indices.
class DmaEngine : public QueueUnit {
 public:
  DmaEngine(const sc_core::sc_module_name& name, Unit unit, Control& control,
            Scratchpad& scratchpad, MemoryPort& port)
      : QueueUnit(name, unit, control), scratchpad_(scratchpad), port_(port) {}

 private:
  void clear() override { last_end_ = {}; }
  Cycles perform(Job& job) override;

  Scratchpad& scratchpad_;
  MemoryPort& port_;
  Cycles last_end_;
  // Members, because SystemC does not unwind a thread that is waiting when the simulation ends.
  Footprint footprint_;
  TableEntries entries_;
  Bytes room_;
};

}  // namespace tilesim
