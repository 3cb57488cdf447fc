#pragma once

#include "isa/config/settings.h"

namespace tilesim {

/// The DRAM of a machine that has one.
class DramLayout {
 public:
  struct Place {
    size_t channel;
    /// Within the channel: the group's number times the banks of a group, and then the bank's.
    size_t bank;
    int64_t row;
  };

  /// Throws an InputError if there are several channels, and the mapping has no field for them.
  explicit DramLayout(const Settings::Memory& memory);

  /// Of the burst with this number. Past the device's capacity, there are further rows.
  [[nodiscard]] Place place_of(int64_t burst) const {
    using enum AddressField;
    return {static_cast<size_t>(field(burst, channel)),
            static_cast<size_t>(field(burst, group) * device.banks + field(burst, bank)),
            field(burst, row) + (burst >> bits_) * device.rows};
  }
  [[nodiscard]] double peak_gb_per_s() const;

  const DramDevice& device;
  const int64_t channels;

 private:
  struct Bits {
    int shift = 0;
    int64_t mask = 0;
  };

  [[nodiscard]] int64_t field(int64_t burst, AddressField which) const {
    const auto [shift, mask] = fields_[static_cast<size_t>(which)];
    return burst >> shift & mask;
  }

  std::array<Bits, kAddressFieldNames.size()> fields_;
  int bits_ = 0;
};

}  // namespace tilesim
