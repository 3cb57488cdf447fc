#include "isa/instructions/transfer.h"

#include "isa/instructions/banks.h"
#include "isa/instructions/behaviour.h"

namespace tilesim {
namespace {

void check(const Instruction& /*any shape and type will do*/) {}

Footprint footprint(const Instruction& instruction) {
  Footprint tiles{instruction.dst_tile(), {instruction.src_tile()}};
  tiles.write.type = instruction.src_type;
  return tiles;
}

/// The scratchpad's side of a transfer: a row in a cycle, unless the banks hold it up.
Cost cost(const Instruction& instruction, const Settings& settings) {
  const Footprint tiles = footprint(instruction);
  const Tile& on_chip = tiles.write.space == Space::memory ? tiles.reads[0] : tiles.write;
  return {settings.dma.startup,
          sweep_cycles({}, &on_chip, on_chip.shape.back(), Cycles(1), settings.scratchpad)};
}

}  // namespace

const Behaviour kTransfer{check, footprint, cost, nullptr};

Cycles transfer_occupancy(const Tile& tile, const Settings& settings) {
  const auto burst_cycles = [&](int64_t bytes) {
    if (bytes == 0) return int64_t{0};
    const int64_t beats = ceil_div(bytes, settings.memory.bytes_per_cycle);
    const int64_t round_trip = settings.memory.latency.count + beats;
    // In 1/requests_in_flight of a cycle, since that many round trips overlap.
    return std::max(beats * settings.dma.requests_in_flight, round_trip);
  };
  const Runs runs(tile);
  const int64_t burst = settings.dma.burst_bytes;
  const int64_t per_run =
      runs.length() / burst * burst_cycles(burst) + burst_cycles(runs.length() % burst);
  return Cycles(ceil_div(runs.count() * per_run, settings.dma.requests_in_flight));
}

}  // namespace tilesim
