#pragma once

#include "isa/program/memory_map.h"
#include "sim/observe/debug/inspector.h"
#include "sim/observe/report/report.h"

namespace tilesim {

/// Gives every cycle of a run to one operator and one cause, the first of these that applies:
///  - compute: a unit is working on elements; of several, the first in the unit table;
///  - traffic: the oldest transfer that is under way;
///  - setup: an instruction whose unit is starting up, or else the sequencer's instruction.
/// With several cores, it takes all that it hears of as one machine. It keeps only the instructions
/// in progress, so its memory does not grow with the run.
class CycleAttribution : public Inspector {
 public:
  CycleAttribution(const Program& program, const Settings& machine);

  void on_begin(const UnitTable& units) override { report_.units = units; }
  void on_fetch(const DynamicInstruction& inst) override;
  void on_issue(const DynamicInstruction& inst) override;
  void on_start(const DynamicInstruction& inst) override;
  void on_end(const DynamicInstruction& inst) override;
  void on_stall(const DynamicInstruction& inst, Unit unit, Stall cause, Cycles since,
                Cycles now) override;
  void on_traffic(const DynamicInstruction& inst, const Route& route, int64_t bytes,
                  bool is_write) override;

  /// Complete once the halt has been issued.
  [[nodiscard]] const Report& report() const { return report_; }

 private:
  struct Active {
    int64_t number;
    size_t owner;
    size_t core;
    Unit unit;
    UnitRole role;
    Cycles work_start;
    Cycles end;

    [[nodiscard]] bool computes() const { return role == UnitRole::compute; }
  };

  struct HiddenUntil {
    std::vector<PerUnit<Cycles>> work;  // by core
    Cycles traffic;
  };

  void advance_to(Cycles moment);
  void count_hidden(size_t charged, Cycles until);
  void add_arithmetic(const DynamicInstruction& inst, Cycles busy_from);
  void add_transfer(const DynamicInstruction& inst);
  OperatorStats& stats(size_t owner) { return report_.operators[owner].stats; }

  Report report_;
  MemoryMap memory_;
  Cycles now_;
  size_t sequencer_owner_ = 0;
  std::vector<Active> active_;
  std::vector<PerUnit<Cycles>> busy_until_;  // by core
  /// For each operator, so that its instructions which overlap count once.
  std::vector<HiddenUntil> hidden_until_;
};

}  // namespace tilesim
