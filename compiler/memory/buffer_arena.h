#pragma once

#include <map>
#include <optional>

#include "isa/base/units.h"

namespace tilesim {

/// The free ranges of one memory.
class BufferArena {
 public:
  explicit BufferArena(AddressRange all) : gaps_{{all.begin, all.end}} {}

  /// Where each free range begins and ends.
  [[nodiscard]] const std::map<Address, Address>& gaps() const { return gaps_; }
  /// The smallest gap that has room.
  [[nodiscard]] std::optional<AddressRange> best_fit(int64_t bytes) const;
  /// The size of the largest gap, if `taken` were gone too.
  [[nodiscard]] int64_t largest(AddressRange taken = {}) const;

  /// The range must be free.
  void take(AddressRange range);
  void give_back(AddressRange range);

 private:
  std::map<Address, Address> gaps_;
};

}  // namespace tilesim
