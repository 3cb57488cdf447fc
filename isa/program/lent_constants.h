#pragma once

#include <vector>

#include "isa/base/bytes.h"
#include "isa/layout/tile.h"

namespace tilesim {

/// Large constants that have not been copied to their places in a memory. A tile within one is read
/// where that lies on the host, such as in a mapped file. Any other access first copies it in.
class LentConstants {
 public:
  explicit LentConstants(ByteSpan memory = {}) : memory_(memory) {}

  void add(Address address, ByteView bytes);

  /// Makes the memory itself hold these addresses.
  void copy_in(AddressRange range);

  /// The bytes that hold `range`, within which the tile lies. It moves the tile to its place there.
  ByteView locate(Tile& tile, AddressRange range);

  /// As `gather` on the memory. The tile, moved by any of the offsets, lies within `range`.
  void read(Tile tile, std::span<const int64_t> offsets, AddressRange range, ByteSpan dense);

 private:
  struct Lent {
    AddressRange range;
    ByteView bytes;
  };

  std::vector<Lent>::iterator first_ending_after(Address address);

  ByteSpan memory_;
  std::vector<Lent> lent_;  // sorted
};

}  // namespace tilesim
