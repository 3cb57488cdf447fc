#pragma once

#include "isa/semantics/scalar.h"
#include "models/parameter_loader.h"

namespace tilesim {

/// Fetches and decodes the code, one instruction at a time. It carries out scalar instructions
/// itself, and gives the others to their queues with their registers' and parameters' present
/// values. The code lies in a memory of its own, which never stalls.
class Sequencer : public UnitModule {
 public:
  Sequencer(const sc_core::sc_module_name& name, Control& control, ParameterLoader& loader,
            MemoryPort& port)
      : UnitModule(name, Unit::sequencer, control), loader_(loader), port_(port) {}

 private:
  void clear() override;
  void run() override;
  void fetch(Job& job, int64_t word);
  const Instruction& instruction_at(int64_t word);
  [[nodiscard]] Fault too_long() const;
  bool will_pass_the_limit(int64_t word);
  /// Returns the position of the next instruction.
  int64_t issue(Job& job);
  void read_parameters(Job& job, const InstructionDef& row);
  void halt(Job& job);
  void note_stall(const Job& job, Stall cause, Cycles since) const;

  ParameterLoader& loader_;
  MemoryPort& port_;
  ScalarState scalars_;
  DecodedCode decoded_;  // unless the run shares one
  int64_t fetched_ = 0;
  bool looked_ahead_ = false;
};

}  // namespace tilesim
