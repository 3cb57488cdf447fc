#pragma once

#include "isa/config/settings.h"

namespace tilesim {

enum class Access : uint8_t { read, write, constant };
inline constexpr size_t kPathCount = 3;

/// How bytes travel between external memory and the chip.
struct Route {
  static constexpr int64_t kPlain = 1024;

  /// The data path, which routes may share. It is named after the access that has it to itself.
  size_t path;
  Cycles latency;
  Rate bytes_per_cycle;
  /// How many bytes the path carries for every `kPlain` that arrive.
  int64_t stored = kPlain;

  [[nodiscard]] Cycles time_for(int64_t bytes) const {
    return bytes_per_cycle.time_for(ceil_div(bytes * stored, kPlain));
  }
};

/// Rounded up, but not for an error in the last bits of a whole number.
Cycles in_cycles(const Latency& latency, double clock_mhz);

/// To the memory itself, at its peak rate. Compression is left out, since it depends on the
/// constant.
Route route_for(Access access, const Settings& settings);

/// Of all paths to the memory together.
double peak_bytes_per_cycle(const Settings& settings);

// These give the machine with only a simple memory in place of its interconnect, cache and DRAM.

/// One that is at least as fast, for lower bounds.
Settings at_peak_rates(Settings machine);
/// One that is about as fast for one of so many cores that are all at work, for the compiler.
Settings as_one_core_sees(Settings machine, int64_t cores = 1);

}  // namespace tilesim
