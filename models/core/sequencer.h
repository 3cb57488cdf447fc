#pragma once

#include "isa/semantics/scalar.h"
#include "models/interfaces/commands.h"
#include "models/interfaces/parameters.h"
#include "models/interfaces/unit_module.h"

namespace tilesim {

/// Fetches and decodes the code, one instruction at a time, and owns the scalar registers. It
/// carries out scalar instructions itself, and gives the others to their queues with the present
/// values of their registers and parameters. An instruction costs the cycles to fetch its words,
/// and a taken branch a fixed penalty.
///
/// The code lies in a memory of its own, which never stalls. There is no cache and no prediction.
class Sequencer : public UnitModule {
 public:
  /// One for each further row of the unit table, in that order.
  sc_core::sc_port<CommandPutInterface, 0> commands{"commands"};
  sc_core::sc_port<ParameterInterface> parameters{"parameters"};

  /// The table must outlive it.
  Sequencer(const sc_core::sc_module_name& name, size_t core, const Settings& settings,
            const UnitTable& units)
      : UnitModule(name, {core, Unit::sequencer}), settings_(settings), units_(units) {}

 private:
  void reset() override;
  void run() override;

  void fetch(int64_t word);
  const Instruction& instruction_at(int64_t word);
  /// Returns the position of the next instruction.
  int64_t issue();
  void find_other_core();
  void synchronize();
  void dispatch();
  void read_parameters(std::string_view layout_name);
  void halt();

  [[nodiscard]] Fault too_long() const;
  bool will_pass_the_limit(int64_t word);

  Settings settings_;
  const UnitTable& units_;

  ScalarState scalars_;
  DecodedCode decoded_;  // unless the run shares one
  int64_t fetched_ = 0;
  /// After this cycle, the next taken branch is asked whether its loop ends.
  Cycles look_ahead_after_;
};

}  // namespace tilesim
