#pragma once

// Traces for other programs' viewers. They are written as the run goes on, and are well formed also
// after a fault.

#include <cmath>
#include <memory>

#include "isa/program/program.h"
#include "sim/observe/debug/inspector.h"

namespace tilesim {

/// The JSON of Perfetto and chrome://tracing.
std::unique_ptr<Inspector> chrome_trace(const Program& program, const Settings& machine,
                                        TextSink sink);

/// A value change dump, for waveform viewers.
std::unique_ptr<Inspector> vcd_trace(const Program& program, const Settings& machine,
                                     TextSink sink);

/// Turns cycles into whole ticks of a trace's time.
struct TraceClock {
  double ticks_per_cycle;

  [[nodiscard]] int64_t ticks(Cycles moment) const {
    const double exact = static_cast<double>(moment.count) * ticks_per_cycle;
    if (exact > static_cast<double>(kNever.count)) {
      throw InputError("the run reaches cycle {}; accepted in a trace at this clock: up to {:.0f}",
                       moment.count, static_cast<double>(kNever.count) / ticks_per_cycle);
    }
    return std::llround(exact);
  }
};

}  // namespace tilesim
