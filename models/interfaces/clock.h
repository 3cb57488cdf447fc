#pragma once

#ifndef SC_INCLUDE_DYNAMIC_PROCESSES
#define SC_INCLUDE_DYNAMIC_PROCESSES
#endif
#include <systemc>
#include <utility>

#include "isa/base/units.h"

namespace tilesim {

/// Between SystemC's time and cycles. There is no clock signal: a model that woke on every edge
/// would be limited to some 8 million cycles a second.
class Clock {
 public:
  explicit Clock(const sc_core::sc_time& period) : period_(period.value()) {}

  [[nodiscard]] sc_core::sc_time time(Cycles cycles) const {
    return sc_core::sc_time::from_value(period_ * cycles.count);
  }
  /// Rounds up to a whole cycle.
  [[nodiscard]] Cycles cycles(const sc_core::sc_time& time) const {
    const uint64_t count = time.value() / period_ + (time.value() % period_ != 0 ? 1 : 0);
    return Cycles(static_cast<int64_t>(std::min<uint64_t>(count, kNever.count)));
  }
  /// Rounds down.
  [[nodiscard]] Cycles whole_cycles(const sc_core::sc_time& time) const {
    return Cycles(static_cast<int64_t>(std::min<uint64_t>(time.value() / period_, kNever.count)));
  }
  [[nodiscard]] Cycles now() const {
    // It is asked many times at each moment, and a division is slow.
    const sc_core::sc_time& time = sc_core::sc_time_stamp();
    if (std::exchange(asked_at_, time.value()) != time.value()) now_ = cycles(time);
    return now_;
  }
  /// The delay from the present moment to the start of a cycle, or none if that has passed.
  [[nodiscard]] sc_core::sc_time until(Cycles moment) const {
    return std::max(time(moment), sc_core::sc_time_stamp()) - sc_core::sc_time_stamp();
  }

 private:
  uint64_t period_;
  mutable uint64_t asked_at_ = 0;
  mutable Cycles now_;
};

}  // namespace tilesim
