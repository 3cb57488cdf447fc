#include "compiler/memory/buffer_arena.h"

namespace tilesim {

std::optional<AddressRange> BufferArena::best_fit(int64_t bytes, Address used) const {
  std::optional<AddressRange> best;
  for (const auto& [begin, end] : gaps_) {
    if (best && end > used) break;
    if (end - begin >= bytes && (!best || end - begin < best->size())) best = {begin, end};
  }
  return best;
}

void BufferArena::take(AddressRange range) {
  const auto gap = gaps_.extract(std::prev(gaps_.upper_bound(range.begin)));
  if (gap.key() < range.begin) gaps_[gap.key()] = range.begin;
  if (range.end < gap.mapped()) gaps_[range.end] = gap.mapped();
}

void BufferArena::give_back(AddressRange range) {
  if (const auto after = gaps_.extract(range.end)) range.end = after.mapped();
  const auto next = gaps_.upper_bound(range.begin);
  if (next != gaps_.begin() && std::prev(next)->second == range.begin) {
    range.begin = std::prev(next)->first;
  }
  gaps_[range.begin] = range.end;
}

}  // namespace tilesim
