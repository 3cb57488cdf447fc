#include "isa/program/lent_constants.h"

#include <algorithm>

#include "isa/semantics/transfer.h"

namespace tilesim {

std::vector<LentConstants::Lent>::iterator LentConstants::first_ending_after(Address address) {
  return std::ranges::upper_bound(lent_, address, {},
                                  [](const Lent& one) { return one.range.end; });
}

void LentConstants::add(Address address, ByteView bytes) {
  lent_.insert(first_ending_after(address), {{address, address + std::ssize(bytes)}, bytes});
}

void LentConstants::copy_in(AddressRange range) {
  const auto first = first_ending_after(range.begin);
  auto last = first;
  for (; last != lent_.end() && last->range.begin < range.end; ++last) {
    std::ranges::copy(last->bytes, memory_.data() + last->range.begin.value);
  }
  lent_.erase(first, last);
}

ByteView LentConstants::locate(Tile& tile, AddressRange range) {
  const auto found = first_ending_after(range.begin);
  if (found != lent_.end() && found->range.begin <= range.begin && range.end <= found->range.end) {
    tile.address = Address(tile.address - found->range.begin);
    return found->bytes;
  }
  copy_in(range);
  return memory_;
}

void LentConstants::read(Tile tile, std::span<const int64_t> offsets, AddressRange range,
                         ByteSpan dense) {
  const ByteView bytes = locate(tile, range);
  gather(tile, offsets, bytes, dense);
}

}  // namespace tilesim
