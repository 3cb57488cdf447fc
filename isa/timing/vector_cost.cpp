#include "isa/timing/vector_cost.h"

namespace tilesim {
namespace {

/// The table has fewer ports than the unit has lanes.
Cycles table_cycles(const Instruction& instruction, const Dims& shape, const Settings& settings) {
  if (instruction.opcode != Opcode::vlookup) return {};
  return Pace{settings.vector.lookups_per_cycle}.time_for(shape);
}

}  // namespace

int64_t step_cycles(const Instruction& instruction, const Settings::Vector& unit) {
  using enum Opcode;
  switch (instruction.opcode) {
    case vadd:
    case vsub: return unit.add_cycles;
    case vmul:
    case vmac:
    case vscale: return unit.multiply_cycles;
    case vmax:
    case vmin:
    case vcompare: return unit.compare_cycles;
    case vdiv:
    case vsqrt:
    case vexp:
    case vsin:
    case vcos:
    case vlog: return unit.function_cycles;
    case vmean: return unit.sum_cycles;
    case vreduce:
      return instruction.kind == ReduceKind::sum ? unit.sum_cycles : unit.compare_cycles;
    default: return unit.simple_cycles;
  }
}

Pace vector_pace(int64_t columns, DataType type, int64_t cycles, const Settings& settings) {
  const int64_t lanes = settings.vector.lanes;
  const int64_t size = size_of(type);
  const int64_t row_bytes = round_up(columns * size, settings.scratchpad.alignment);
  return {std::max<int64_t>(lanes / size, 1),
          std::clamp<int64_t>(lanes / row_bytes, 1, settings.vector.rows_per_step),
          Cycles(ceil_div(size, lanes) * cycles)};
}

Cycles vector_cycles(const Instruction& instruction, const Dims& shape, DataType type,
                     const Settings& settings) {
  const Pace pace =
      vector_pace(shape.back(), type, step_cycles(instruction, settings.vector), settings);
  return std::max(pace.time_for(shape), table_cycles(instruction, shape, settings));
}

Cost vector_cost(std::span<const Tile> reads, const Tile* write, int64_t step_cycles,
                 const Settings& settings) {
  const Tile& first = write != nullptr ? *write : reads[0];
  DataType widest = first.type;
  int64_t bytes = write != nullptr ? write->bytes() : 0;
  for (const Tile& tile : reads) {
    widest = wider(widest, tile.type);
    bytes += tile.bytes();
  }
  const Pace pace = vector_pace(first.shape.back(), widest, step_cycles, settings);
  const Cycles work = sweep_cycles(reads, write, pace, settings.scratchpad);
  const int64_t lanes_used = first.elements() * size_of(widest);
  return {.startup = settings.vector.startup,
          .work = work,
          .overheads = {.bank_conflicts = work - pace.time_for(first.shape)},
          .bound = static_cast<double>(lanes_used * step_cycles) /
                   static_cast<double>(settings.vector.lanes),
          .lanes_used = lanes_used,
          .elements = first.elements(),
          .scratchpad_bytes = bytes};
}

Cost elementwise_cost(const Instruction& instruction, const Footprint& tiles,
                      const Settings& settings) {
  Cost cost =
      vector_cost(tiles.reads, &tiles.write, step_cycles(instruction, settings.vector), settings);
  if (const Cycles table = table_cycles(instruction, tiles.write.shape, settings);
      table > cost.work) {
    cost.work = table;
    cost.overheads = {};
    cost.bound = static_cast<double>(tiles.write.elements()) /
                 static_cast<double>(settings.vector.lookups_per_cycle);
  }
  return cost;
}

}  // namespace tilesim
