#pragma once

// Streams of requests, straight into the memories that a run would use.

#include <span>
#include <string>
#include <vector>

#include "isa/config/settings.h"
#include "models/interfaces/memory_stats.h"

namespace tilesim {

/// Run i begins at `base + i * stride`, and asks for each aligned burst that it touches.
struct TrafficStream {
  bool is_write;
  int64_t base;
  int64_t run_bytes;
  int64_t stride;
  int64_t runs;
  int64_t in_flight;
};

/// Reads "R|W:BASE:RUN_BYTES:STRIDE:RUNS:IN_FLIGHT". Throws an InputError for anything else.
TrafficStream parse_stream(std::string_view text);
std::vector<TrafficStream> parse_streams(std::span<const std::string> texts);

struct TrafficResult {
  struct Stream {
    int64_t bursts = 0;
    Cycles last_answer;
  };

  /// Until the last answer, or until a DRAM has done the last write.
  Cycles cycles;
  int64_t burst_bytes = 0;
  std::vector<Stream> streams;
  MemoryStats memories;
};

/// All begin in cycle 0, each as if from a core of its own. A stream sends at most one burst a
/// cycle, and a read's place is used again in the cycle after its answer. A burst is that of the
/// DRAM, or else has `dma.burst_bytes`.
TrafficResult run_traffic(std::span<const TrafficStream> streams, const Settings& machine);

}  // namespace tilesim
