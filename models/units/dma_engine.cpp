#include "models/units/dma_engine.h"

namespace tilesim {

Cycles DmaEngine::execute(DynamicInstruction& inst) {
  if (inst.decoded.opcode == Opcode::load_indexed) {
    status->sleep_until(await_earlier());
    inst.start = status->now();
  }
  const Footprint& tiles = operands(inst);
  const Cost on_chip = nominal_cost(inst);
  const Cycles on_chip_end = inst.start + on_chip.total();
  inst.work_start = inst.start + on_chip.startup;
  inst.end = on_chip_end;  // at the earliest
  publish(&Listener::on_start, inst);
  if (inst.end > status->deadline()) return inst.end;  // nobody will see the result

  const Tile& source = tiles.reads.front();
  const bool stores = tiles.write.space == Space::memory;
  Transfer transfer{.tile = stores ? tiles.write : source,
                    .elements = open(tiles.write, (stores ? source : tiles.write).bytes()),
                    .is_write = stores,
                    .values = options().values,
                    .first_request = inst.work_start,
                    .not_before = on_chip_end};
  if (stores && transfer.values) gather(source, scratchpad->read(), transfer.elements);
  if (inst.decoded.is_indexed()) select(tiles.reads.back(), transfer);
  inst.traffic = std::ssize(transfer.elements);
  inst.end = memory->transfer(transfer, *this).value_or(kUnknown);
  return std::max(status->now() + Cycles(1), on_chip_end);
}

ByteSpan DmaEngine::open(const Tile& destination, int64_t bytes) {
  if (std::ssize(spare_) < bytes) {
    spare_ = destination.space == Space::memory ? Bytes(bytes) : scratchpad->allocate(bytes);
  }
  in_flight_.push_back({destination, std::exchange(spare_, {})});
  return {in_flight_.back().buffer.data(), static_cast<size_t>(bytes)};
}

/// No burst spans two entries, so only a cache or a DRAM takes longer for some indices than for
/// others. A run without values takes the entries in turn.
void DmaEngine::select(const Tile& indices, Transfer& transfer) {
  const Tile& table = transfer.tile;
  if (transfer.values) {
    entries_ = select_entries(table, indices, scratchpad->read());
  } else {
    entries_ = {table.slice(0, 0, 1), std::vector<int64_t>(indices.elements())};
    for (int64_t i = 0; int64_t& offset : entries_.offsets)
      offset = i++ % table.shape[0] * table.strides[0];
  }
  transfer.tile = entries_.entry;
  transfer.offsets = entries_.offsets;
  if (!transfer.is_write || !transfer.values) return;
  in_flight_.back().destination = entries_.entry;
  in_flight_.back().offsets = entries_.offsets;
}

void DmaEngine::commit_entries(const DynamicInstruction& inst, const Descriptor& store) {
  const TableEntries entries{store.destination, store.offsets};
  const size_t bytes = entries.entry.bytes();
  for (size_t i = 0; i < entries.offsets.size(); ++i) {
    Bytes elements = copy_of(ByteView(store.buffer).subspan(i * bytes, bytes));
    publish(&Listener::on_write, inst, entries.at(i), ByteView(elements));
    memory->commit(entries.at(i), inst.end, elements);
  }
}

void DmaEngine::write_back(const DynamicInstruction& inst) {
  auto& [destination, buffer, offsets] = in_flight_.front();
  const bool values = options().values;
  if (values && offsets.empty())
    publish(&Listener::on_write, inst, destination, ByteView(buffer).first(inst.traffic));
  if (!offsets.empty()) {
    commit_entries(inst, in_flight_.front());
  } else if (destination.space == Space::scratchpad) {
    scratchpad->write(inst, destination, values ? std::exchange(buffer, {}) : Bytes());
  } else if (values) {
    memory->commit(destination, inst.end, buffer);
  }
  spare_ = std::move(buffer);
  in_flight_.erase(in_flight_.begin());
}

}  // namespace tilesim
