#include "isa/program/memory_map.h"

#include "isa/timing/compression.h"

namespace tilesim {

MemoryMap::MemoryMap(const Program& program, const Settings& machine)
    : read_(route_for(Access::read, machine)), write_(route_for(Access::write, machine)) {
  const auto& [bytes_per_cycle, latency, compressed] = machine.constants;
  // An Ethos-U has routes by region, and weights that are compressed already.
  if (program.offload || (!bytes_per_cycle && !latency && !compressed)) return;
  const Route plain = route_for(Access::constant, machine);
  for (size_t i = 0; const auto& [name, address, bytes] : program.constants) {
    if (program.is_variable(i++) || bytes.empty()) continue;
    Route route = plain;
    if (compressed && is_absent(bytes)) {
      throw InputError("constants.compressed is true; accepted without the weights' values: false");
    }
    if (compressed)
      route.stored = ceil_div(compressed_size(bytes) * Route::kPlain, std::ssize(bytes));
    constants_.push_back({{address, address + std::ssize(bytes)}, route});
  }
  for (const auto& [name, address, block, line] : program.blocks) {
    constants_.push_back({{address, address + std::ssize(block.bytes())}, plain});
  }
  std::ranges::sort(constants_, {}, [](const Constant& one) { return one.range.begin; });
}

const MemoryMap::Constant* MemoryMap::first_ending_after(Address address) const {
  const auto found = std::ranges::upper_bound(constants_, address, {},
                                              [](const Constant& one) { return one.range.end; });
  return found != constants_.end() ? &*found : nullptr;
}

const Route& MemoryMap::route_of_read(Address address) const {
  const Constant* constant = first_ending_after(address);
  return constant != nullptr && constant->range.begin <= address ? constant->route : read_;
}

bool MemoryMap::one_route(AddressRange range, bool is_write) const {
  const Constant* constant = is_write ? nullptr : first_ending_after(range.begin);
  if (constant == nullptr || range.end <= constant->range.begin) return true;
  return constant->range.begin <= range.begin && range.end <= constant->range.end;
}

}  // namespace tilesim
