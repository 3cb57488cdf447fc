#pragma once

#include "models/unit_module.h"

namespace tilesim {

/// A unit that takes jobs from its queue in order. `signal` and `wait` take no time of their own.
class QueueUnit : public UnitModule {
 protected:
  using UnitModule::UnitModule;

  /// Sets the job's `end`, which lies in the future, and returns the cycle from which the unit can
  /// take the next job.
  virtual Cycles perform(Job& job) = 0;

 private:
  [[noreturn]] void run() final {
    while (true) serve(control_.pop(unit_));
  }

  void serve(Job& job) {
    const bool ordering = job.instruction.is_ordering();
    if (ordering) control_.order(job);
    const Cycles free = ordering ? job.start : perform(job);
    // What ends past the limit faults here, where it can still be named.
    if (job.end > control_.deadline()) control_.sleep_until(job.end);
    control_.retire(job);
    control_.sleep_until(free);
  }
};

}  // namespace tilesim
