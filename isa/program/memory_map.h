#pragma once

#include "isa/program/program.h"
#include "isa/settings/route.h"

namespace tilesim {

/// The route that each address of a program's external memory takes on one machine.
class MemoryMap {
 public:
  MemoryMap(const Program& program, const Settings& machine);

  [[nodiscard]] const Route& route(Address address, bool is_write) const {
    if (is_write) return write_;
    return constants_.empty() ? read_ : route_of_read(address);
  }

 private:
  struct Constant {
    AddressRange range;
    Route route;
  };

  [[nodiscard]] const Route& route_of_read(Address address) const;

  Route read_;
  Route write_;
  std::vector<Constant> constants_;  // sorted; empty if they are read like anything else
};

}  // namespace tilesim
