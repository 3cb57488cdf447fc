#pragma once

#include "models/interfaces/scratchpad.h"
#include "models/units/queue_unit.h"

namespace tilesim {

/// A unit whose instructions read or write tiles in the scratchpad. Derive from this to add a unit
/// to a core, or to replace one. What an instruction computes and costs is a pure function in
/// `isa/`, which the compiler calls too; the unit decides when it happens.
class TileUnit : public QueueUnit {
 public:
  sc_core::sc_port<ScratchpadInterface> scratchpad{"scratchpad"};

  /// Null unless the unit also reaches external memory.
  virtual sc_core::sc_port<MemoryInterface>* memory_port() { return nullptr; }

 protected:
  TileUnit(const sc_core::sc_module_name& name, UnitId id, const Settings& settings)
      : QueueUnit(name, id), settings_(settings) {}

  void end_of_elaboration() override { settings_.scratchpad = scratchpad->geometry(); }

  /// The machine, with the lines and banks of the scratchpad that the port is bound to.
  [[nodiscard]] const Settings& settings() const { return settings_; }
  /// The tiles that the instruction touches, until the next call. Faults if they do not fit.
  const Footprint& operands(const DynamicInstruction& inst);
  /// What the instruction set charges for it on this machine.
  [[nodiscard]] Cost nominal_cost(const DynamicInstruction& inst) const;
  /// In the cycle `start`, after `operands`: sets the instruction's times from the cost, computes
  /// its result, and sends that to the scratchpad to land at the end.
  void compute(DynamicInstruction& inst, const Cost& cost);

 private:
  Settings settings_;
  Footprint operands_;
};

}  // namespace tilesim
