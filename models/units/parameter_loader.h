#pragma once

#include "models/interfaces/parameters.h"
#include "models/units/queue_unit.h"

namespace tilesim {

/// Owns the parameter registers, and fills them from external memory while the sequencer goes on.
/// A load reaches its block by one of two paths. The near path adds the instruction's offset to a
/// base, and its adder takes offsets within `params.near_reach`. The far path takes a whole
/// address, so what it costs extra is the instruction that builds the address.
///
/// Either path sends its first request a cycle after the load starts. There is no cache of blocks
/// and no renaming of registers.
class ParameterLoader : public QueueUnit, public ParameterInterface {
 public:
  sc_core::sc_port<MemoryInterface> memory{"memory"};

  ParameterLoader(const sc_core::sc_module_name& name, UnitId id, const Settings& settings)
      : QueueUnit(name, id), settings_(settings) {}

  void check_reach(const Instruction& load) const override;
  Address reserve(const Instruction& load, uint32_t base) override;
  const ParamBytes& read(const DynamicInstruction& reader, const BlockLayout& layout) override;

 private:
  struct Slot {
    ParamBytes bytes{};
    int64_t loaded = 0;
    /// Loads that have been issued, and whose end is not known yet.
    int64_t pending = 0;
    Cycles ready;
    bool awaited = false;
  };

  void reset() override { registers_.fill({}); }
  Cycles execute(DynamicInstruction& inst) override;
  void write_back(const DynamicInstruction& inst) override;

  Slot& slot(ParamRegister name) { return registers_.at(static_cast<size_t>(name)); }
  [[nodiscard]] UnitId sequencer() const { return {id().core, Unit::sequencer}; }

  Settings settings_;
  std::array<Slot, kParamRegisterCount> registers_;
};

}  // namespace tilesim
