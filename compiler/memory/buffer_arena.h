#pragma once

#include <map>
#include <optional>

#include "isa/base/units.h"

namespace tilesim {

/// The free ranges of one memory.
class BufferArena {
 public:
  explicit BufferArena(AddressRange all) : gaps_{{all.begin, all.end}} {}

  /// The smallest gap below `used` that has room, or else the first above it.
  [[nodiscard]] std::optional<AddressRange> best_fit(int64_t bytes, Address used) const;

  /// The range must be free.
  void take(AddressRange range);
  void give_back(AddressRange range);

 private:
  std::map<Address, Address> gaps_;  // where each begins and ends
};

}  // namespace tilesim
