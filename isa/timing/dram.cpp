#include "isa/timing/dram.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "isa/base/error.h"

namespace tilesim {

DramLayout::DramLayout(const Settings::Memory& memory)
    : device(*memory.device), channels(memory.channels.value_or(device.channels)) {
  const std::span order = std::span(memory.mapping.fields).first(memory.mapping.count);
  if (channels > 1 && std::ranges::count(order, AddressField::channel) == 0) {
    throw InputError(
        "memory.mapping has no field 'channel'; accepted with {} channels: one that has", channels);
  }
  const std::array counts = {device.rows, device.banks, device.groups,
                             device.row_bytes / device.burst_bytes, channels};
  for (const AddressField which : std::views::reverse(order)) {
    const int64_t count = counts.at(static_cast<size_t>(which));
    fields_.at(static_cast<size_t>(which)) = {bits_, count - 1};
    bits_ += std::countr_zero<uint64_t>(count);
  }
}

double DramLayout::peak_gb_per_s() const {
  return static_cast<double>(channels * device.burst_bytes * device.mhz) /
         static_cast<double>(device.burst_cycles * 1000);
}

}  // namespace tilesim
