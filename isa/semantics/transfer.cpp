#include "isa/semantics/transfer.h"

#include "isa/layout/copy_run.h"
#include "isa/semantics/semantics.h"
#include "isa/timing/banks.h"

namespace tilesim {
namespace {

void check_transfer(const Instruction& /*any shape and type will do*/) {}

Footprint transfer_footprint(const Instruction& instruction) {
  Footprint tiles{instruction.dst_tile(), {instruction.src_tile()}};
  tiles.write.type = instruction.src_type;
  return tiles;
}

/// The scratchpad's side of a transfer: a row in a cycle, unless the banks hold it up.
Cost transfer_cost(const Instruction& instruction, const Settings& settings) {
  const Footprint tiles = transfer_footprint(instruction);
  const Tile& on_chip = tiles.write.space == Space::memory ? tiles.reads[0] : tiles.write;
  const Pace pace{on_chip.shape.back()};
  // A row of adjacent bytes that cannot come round to its first bank again meets no conflict.
  const int64_t size = size_of(on_chip.type);
  const auto& scratchpad = settings.scratchpad;
  const bool free = on_chip.strides.back() == size &&
                    pace.elements * size <= (scratchpad.banks - 1) * scratchpad.alignment;
  const Cycles paced = pace.time_for(on_chip.shape);
  const Cycles work = free ? paced : sweep_cycles({}, &on_chip, pace, scratchpad);
  return {settings.dma.startup, work, {.bank_conflicts = work - paced}};
}

void check_indexed(const Instruction& instruction) {
  require_type("index_type", instruction.src2_type, {DataType::int32, DataType::int64});
}

/// Any entry may be touched, so the whole table counts.
Footprint indexed_footprint(const Instruction& instruction) {
  Footprint tiles = transfer_footprint(instruction);
  Tile& table = tiles.write.space == Space::memory ? tiles.write : tiles.reads.front();
  table.shape[0] = instruction.entries;
  tiles.reads.push_back(instruction.src2_tile().permuted({0}));
  return tiles;
}

}  // namespace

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

void gather(const Tile& entry, std::span<const int64_t> offsets, ByteView memory, ByteSpan dense) {
  if (offsets.size() == 1 && offsets[0] == 0) return gather(entry, memory, dense);
  Runs runs(entry);
  uint8_t* out = dense.data();
  for (const int64_t offset : offsets) {
    for (bool more = true; more; more = runs.next(), out += runs.length()) {
      copy_run(out, &memory[runs.address().value + offset], runs.length());
    }
  }
}

void scatter(const Tile& entry, std::span<const int64_t> offsets, ByteView dense, ByteSpan memory) {
  for (const int64_t offset : offsets) {
    Tile moved = entry;
    moved.address += offset;
    scatter(moved, dense, memory);
    dense = dense.subspan(entry.bytes());
  }
}

std::vector<InstructionDef> transfer_instructions() {
  using namespace field;  // NOLINT(google-build-using-namespace): the rows read as in the manual
  // clang-format off
  const Fields transfer = {&dst, &src, &shape, &type, &dst_strides, &src_strides};
  const Fields indexed = {&dst, &src, &indices, &shape, &entries, &type, &index_type, &dst_strides, &src_strides, &index_strides};
  return {
    {Opcode::load, "load", Unit::load, transfer, 3, "",
     {{check_transfer, transfer_footprint, transfer_cost, nullptr}},
     "Copies a tile from memory to the scratchpad."},
    {Opcode::store, "store", Unit::store, transfer, 3, "",
     {{check_transfer, transfer_footprint, transfer_cost, nullptr}},
     "Copies a tile from the scratchpad to memory."},
    {Opcode::load_indexed, "load.indexed", Unit::load, indexed, 5, "",
     {{check_indexed, indexed_footprint, transfer_cost, nullptr}},
     "`dst[i, j, k] = src[indices[i], j, k]`, from a table in memory whose first axis has `entries` steps. An index outside 0 to `entries` - 1 faults. It starts once the loads before it have ended."},
    {Opcode::store_indexed, "store.indexed", Unit::store, indexed, 5, "",
     {{check_indexed, indexed_footprint, transfer_cost, nullptr}},
     "`dst[indices[i], j, k] = src[i, j, k]`, into a table in memory whose first axis has `entries` steps. An index outside 0 to `entries` - 1 faults. Of equal indices the last one wins."},
  };
  // clang-format on
}

}  // namespace tilesim
