#pragma once

#include <deque>

#include "models/queue_unit.h"
#include "models/scratchpad.h"

namespace tilesim {

/// The vector unit and the matrix unit are one of these each. They differ in the instructions that
/// reach them, whose results and costs `isa/instructions` defines. Each works on the elements of
/// one instruction at a time. A pipelined unit starts the next up meanwhile, unless that reads a
/// result which has not landed.
class ArithmeticUnit : public QueueUnit {
 public:
  ArithmeticUnit(const sc_core::sc_module_name& name, Unit unit, Control& control,
                 Scratchpad& scratchpad)
      : QueueUnit(name, unit, control), scratchpad_(scratchpad) {}

 private:
  struct Result {
    AddressRange range;
    Cycles lands;
  };

  void clear() override { under_way_.clear(); }
  Cycles perform(Job& job) override;

  Cost cost_of(const Job& job);
  Cycles earliest_start(const Job& job, const Cost& cost);

  Scratchpad& scratchpad_;

  std::deque<Result> under_way_;
  // A member, because SystemC does not unwind a thread that is waiting when the simulation ends.
  Footprint footprint_;
};

}  // namespace tilesim
