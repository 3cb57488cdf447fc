#pragma once

#include "isa/program/memory_map.h"
#include "sim/observe/report/report.h"

namespace tilesim {

/// Gives every cycle of a run to one operator and one cause, the first of these that applies:
///  - compute: a unit is working on elements; of several, the first in `kUnits`;
///  - traffic: the oldest transfer that is under way;
///  - setup: an instruction whose unit is starting up, or else the sequencer's instruction.
/// It keeps only the jobs in progress, so its memory does not grow with the run.
class Ledger : public Listener {
 public:
  Ledger(const Program& program, const Settings& machine);

  void on_fetch(const Job& job) override;
  void on_issue(const Job& job) override;
  void on_start(const Job& job) override;
  void on_end(const Job& job) override;
  void on_stall(const Job& job, Unit unit, Stall cause, Cycles since, Cycles now) override;

  /// Complete once the halt has been issued.
  [[nodiscard]] const Report& report() const { return report_; }

 private:
  struct Active {
    int64_t number;
    size_t owner;
    Unit unit;
    Cycles work_start;
    Cycles end;
  };

  void advance_to(Cycles moment);
  void count_hidden(size_t charged, Cycles until);
  void add_arithmetic(const Job& job, Cycles busy_from);
  void add_transfer(const Job& job);
  Tally& tally(size_t owner) { return report_.operators[owner].tally; }

  Report report_;
  MemoryMap memory_;
  Cycles now_;
  size_t sequencer_owner_ = 0;
  std::vector<Active> active_;
  std::array<Cycles, kUnitCount> busy_until_;
  /// For each operator, so that its jobs which overlap count once.
  std::vector<std::array<Cycles, kUnitCount>> hidden_until_;
};

}  // namespace tilesim
