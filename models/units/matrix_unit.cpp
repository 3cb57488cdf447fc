#include "models/units/matrix_unit.h"

namespace tilesim {

Cycles MatrixUnit::execute(DynamicInstruction& inst) {
  const Footprint& tiles = operands(inst);
  const Cost cost = nominal_cost(inst);
  inst.start = earliest_start(inst.start, tiles, cost.startup);
  status->sleep_until(inst.start);
  compute(inst, cost);
  in_flight_.push_back({tiles.write.extent(), inst.end});
  return inst.end - cost.overlap;
}

Cycles MatrixUnit::earliest_start(Cycles now, const Footprint& tiles, Cycles fill) {
  while (!in_flight_.empty() && in_flight_.front().lands <= now) in_flight_.pop_front();
  Cycles start = now;
  for (const Result& result : in_flight_) {
    const bool needed = std::ranges::any_of(
        tiles.reads, [&](const Tile& tile) { return tile.extent().overlaps(result.range); });
    start = std::max(start, needed ? result.lands : result.lands - fill);
  }
  return start;
}

}  // namespace tilesim
