#include "isa/instructions/transfer.h"

#include "isa/base/copy_run.h"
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
  const Pace pace{on_chip.shape.back()};
  // A row of adjacent bytes that cannot come round to its first bank again meets no conflict.
  const int64_t size = size_of(on_chip.type);
  const auto& scratchpad = settings.scratchpad;
  const bool free = on_chip.strides.back() == size &&
                    pace.elements * size <= (scratchpad.banks - 1) * scratchpad.alignment;
  return {settings.dma.startup,
          free ? pace.time_for(on_chip.shape) : sweep_cycles({}, &on_chip, pace, scratchpad)};
}

void check_indexed(const Instruction& instruction) {
  require_type("index_type", instruction.src2_type, {DataType::int32, DataType::int64});
}

/// Any entry may be read, so the whole table counts.
Footprint indexed_footprint(const Instruction& instruction) {
  Footprint tiles = footprint(instruction);
  tiles.reads.front().shape[0] = instruction.entries;
  tiles.reads.push_back(instruction.src2_tile().permuted({0}));
  return tiles;
}

}  // namespace

const Behaviour kTransfer{check, footprint, cost, nullptr};
const Behaviour kIndexedLoad{check_indexed, indexed_footprint, cost, nullptr};

TableEntries select_entries(const Tile& table, const Tile& indices, ByteView scratchpad) {
  std::vector<int64_t> offsets = decode_integers(indices.type, gather(indices, scratchpad));
  for (int64_t& index : offsets) {
    if (index < 0 || index >= table.shape[0]) {
      throw Fault(Fault::Kind::bad_operand, "an index is {}; the table covers 0 to {}", index,
                  table.shape[0] - 1);
    }
    index *= table.strides[0];
  }
  return {table.slice(0, 0, 1), std::move(offsets)};
}

void gather(const TableEntries& entries, ByteView memory, ByteSpan dense) {
  Runs runs(entries.entry);
  uint8_t* out = dense.data();
  for (const int64_t offset : entries.offsets) {
    for (bool more = true; more; more = runs.next(), out += runs.length()) {
      copy_run(out, &memory[runs.address().value + offset], runs.length());
    }
  }
}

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
