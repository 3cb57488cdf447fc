#include "sim/observe/sanitizer/shadow.h"

namespace tilesim {

size_t Shadow::count_equal(std::span<const Index> indices) {
  // Usually all are, which memcmp finds fastest: each then equals the next.
  if (std::memcmp(indices.data(), &indices[1], indices.size_bytes() - sizeof(Index)) == 0) {
    return indices.size();
  }
  return std::ranges::adjacent_find(indices, std::not_equal_to()) - indices.begin() + 1;
}

Shadow::Index Shadow::add_slot(const ByteState& state) {
  if (free_.empty()) {
    slots_.push_back({state});
    return slots_.size() - 1;
  }
  const Index index = free_.back();
  free_.pop_back();
  Slot& slot = slots_[index];  // which keeps the room of its readers
  slot.state = state;
  slot.read = -1;
  return index;
}

void Shadow::move(std::span<Index> stretch, Index to) {
  const Index from = stretch[0];
  if (from == to) return;
  slots_[to].bytes += std::ssize(stretch);
  slots_[from].bytes -= std::ssize(stretch);
  if (slots_[from].bytes == 0) free_.push_back(from);
  std::ranges::fill(stretch, to);
}

void Shadow::assign(const Tile& tile, const ByteState& state, ByteView where) {
  const Index index = add_slot(state);
  const uint8_t* wanted = where.data();
  for_each_stretch({tile, {0}}, [&](std::span<Index> stretch, Address /*address*/) {
    if (where.empty()) return move(stretch, index);
    const uint8_t* const first = std::exchange(wanted, wanted + stretch.size());
    for (const uint8_t* byte = first; (byte = std::find(byte, wanted, 1)) != wanted; ++byte) {
      move(stretch.subspan(byte - first, 1), index);
    }
  });
  if (slots_[index].bytes == 0) free_.push_back(index);
}

void Shadow::note_read(const TableEntries& bytes, const Actor& reader) {
  const int64_t read = reads_++;
  for_each_stretch(bytes, [&](std::span<Index> stretch, Address /*address*/) {
    const Index before = stretch[0];
    if (slots_[before].read != read) {
      const Index after = add_slot(slots_[before].state);
      std::vector<Actor>& readers = slots_[after].state.readers;
      const auto place = std::ranges::lower_bound(readers, reader.unit, {}, &Actor::unit);
      const bool is_new = place == readers.end() || place->unit != reader.unit;
      *(is_new ? readers.emplace(place) : place) = reader;
      for (const Index index : {before, after}) {  // the tile may come back to a byte
        slots_[index].read = read;
        slots_[index].successor = after;
      }
    }
    move(stretch, slots_[before].successor);
  });
}

}  // namespace tilesim
