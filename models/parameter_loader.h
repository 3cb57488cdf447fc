#pragma once

#include "models/memory_port.h"
#include "models/queue_unit.h"

namespace tilesim {

/// Reads parameter blocks from external memory into the parameter registers, while the sequencer
/// goes on. The near path adds a short offset to a base register and the far path takes a whole
/// address, so what a far load costs extra is the instruction that builds the address.
class ParameterLoader : public QueueUnit {
 public:
  ParameterLoader(const sc_core::sc_module_name& name, Control& control, MemoryPort& port)
      : QueueUnit(name, Unit::params, control), port_(port) {}

  // For the sequencer's thread.
  /// Notes that a load of the register has been issued.
  void expect(ParamRegister name) { ++slot(name).pending; }
  /// Waits until every such load has ended. Faults unless the last one brought a whole block.
  const ParamBytes& read(ParamRegister name, const BlockLayout& layout);

 private:
  struct Slot {
    ParamBytes bytes{};
    int64_t loaded = 0;
    int64_t pending = 0;
    Cycles ready;
  };

  void clear() override { registers_.fill({}); }
  Cycles perform(Job& job) override;
  Slot& slot(ParamRegister name) { return registers_.at(static_cast<size_t>(name)); }

  MemoryPort& port_;
  std::array<Slot, kParamRegisterCount> registers_;
};

}  // namespace tilesim
