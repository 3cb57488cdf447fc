#pragma once

#include "isa/program/program.h"
#include "isa/timing/route.h"

namespace tilesim {

/// The route that each address of a program's external memory takes on one machine.
class MemoryMap {
 public:
  MemoryMap(const Program& program, const Settings& machine);

  [[nodiscard]] const Route& route(Address address, bool is_write) const {
    if (is_write) return write_;
    return constants_.empty() ? read_ : route_of_read(address);
  }
  /// Whether the addresses of `range` are sure to take the same route.
  [[nodiscard]] bool one_route(AddressRange range, bool is_write) const;

 private:
  struct Constant {
    AddressRange range;
    Route route;
  };

  [[nodiscard]] const Constant* first_ending_after(Address address) const;
  [[nodiscard]] const Route& route_of_read(Address address) const;

  Route read_;
  Route write_;
  std::vector<Constant> constants_;  // sorted; empty if they are read like anything else
};

}  // namespace tilesim
