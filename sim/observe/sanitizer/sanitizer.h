#pragma once

#include "models/interfaces/run_options.h"
#include "sim/observe/debug/mirror.h"
#include "sim/observe/sanitizer/history.h"
#include "sim/observe/sanitizer/overlaps.h"
#include "sim/observe/sanitizer/parameter_check.h"

namespace tilesim {

/// Watches one run for the mistakes that `docs/kernels/debugging.md` lists. It takes each
/// instruction as a whole when it starts, since by then it has seen every instruction that the
/// program orders before it.
class Sanitizer : public Listener {
 public:
  Sanitizer(const Program& program, const Settings& machine, const RunOptions& options);

  void on_begin(const UnitTable& units) override { history_.set_units(units); }
  void on_fetch(const DynamicInstruction& inst) override {
    cores_[inst.core].parameters.on_fetch(inst);
  }
  void on_issue(const DynamicInstruction& inst) override;
  void on_start(const DynamicInstruction& inst) override;
  void on_write(const DynamicInstruction& inst, const Tile& tile, ByteView elements) override {
    cores_[inst.core].scratchpad.write(inst, tile, elements);
  }

  /// After the run: the fault that ended it, if any, together with the findings.
  std::optional<Fault> verdict(std::optional<Fault> fault);

  /// Whether it is a finding if a sum of this instruction wraps around.
  [[nodiscard]] bool watches_sums(const DynamicInstruction& inst) const;
  /// Whether other data could have given other findings, apart from those sums.
  [[nodiscard]] bool has_followed_data() const { return has_followed_data_; }

  /// The scratchpad of core 0 in the present cycle.
  ByteView scratchpad(Cycles now) { return cores_[0].scratchpad.at(now); }
  /// Which of the bytes hold a value, counting the results of all the instructions that have
  /// started.
  Bytes mask(const TableEntries& bytes) { return history_.mask(bytes); }

 private:
  struct Core {
    Core(const Program& program, const Settings& machine, size_t number, uint8_t fill,
         Findings& findings)
        : regions(program, machine.scratchpad.alignment, number),
          parameters(program, regions, findings),
          scratchpad(Space::scratchpad, Bytes(machine.scratchpad.addressable(), fill)) {}

    Regions regions;
    ParameterCheck parameters;
    Mirror scratchpad;
  };

  void check_outputs();
  /// Reports a tile that strays.
  const Region* home_of(const DynamicInstruction& inst, const Tile& tile, bool writes);
  /// For operands that decide what an instruction does, rather than one element of its result.
  void refuse_padding(const Starting& starting, const Undefined& undefined, std::string_view harm);
  void transfer(const Starting& starting, const Accesses& accesses, const Region* destination,
                std::span<const Region* const> sources);
  void compute(const Starting& starting, const Accesses& accesses, const Region* destination,
               std::span<const Region* const> sources);

  const Program& program_;
  Cycles max_cycles_;
  Findings findings_{program_};
  std::deque<Core> cores_;
  HappensBefore order_;
  History history_;
  Overlaps overlaps_;
  /// For each operator, whether its arithmetic is meant to be modulo 2^32.
  std::vector<bool> modular_;
  /// Findings point to these.
  std::deque<Region> outputs_;
  bool has_followed_data_ = false;
};

}  // namespace tilesim
