#pragma once

#include "models/queue_unit.h"
#include "models/scratchpad.h"

namespace tilesim {

/// The vector unit and the matrix unit are one of these each. They differ in the instructions that
/// reach them, whose results and costs `isa/instructions` defines. Each works on one instruction at
/// a time: the next starts when the pipeline has drained.
class ArithmeticUnit : public QueueUnit {
 public:
  ArithmeticUnit(const sc_core::sc_module_name& name, Unit unit, Control& control,
                 Scratchpad& scratchpad)
      : QueueUnit(name, unit, control), scratchpad_(scratchpad) {}

 private:
  Cycles perform(Job& job) override;

  Scratchpad& scratchpad_;
};

}  // namespace tilesim
