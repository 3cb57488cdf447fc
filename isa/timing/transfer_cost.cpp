#include "isa/timing/transfer_cost.h"

namespace tilesim {

Cycles transfer_occupancy(const Tile& tile, const Route& route, const Settings& settings) {
  const auto burst_cycles = [&](int64_t bytes) {
    if (bytes == 0) return int64_t{0};
    const int64_t beats = route.time_for(bytes).count;
    const int64_t round_trip = route.latency.count + beats;
    // In 1/requests_in_flight of a cycle, since that many round trips overlap.
    const int64_t share = settings.dma.requests_in_flight;
    const bool followed = bytes == settings.dma.burst_bytes;  // by one that fills its last cycle
    return std::max(
        {followed ? route.time_for(bytes * share).count : beats * share, round_trip, share});
  };
  const Runs runs(tile);
  const int64_t burst = settings.dma.burst_bytes;
  const int64_t per_run =
      runs.length() / burst * burst_cycles(burst) + burst_cycles(runs.length() % burst);
  return Cycles(ceil_div(runs.count() * per_run, settings.dma.requests_in_flight));
}

}  // namespace tilesim
