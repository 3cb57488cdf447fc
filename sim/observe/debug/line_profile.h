#pragma once

#include "sim/observe/debug/inspector.h"
#include "sim/observe/report/cycle_attribution.h"

namespace tilesim {

/// The cycles of each source line, or of each instruction that has none. They are shared out as
/// among operators, by an attribution to which each line is an operator.
class LineProfile : public Inspector {
 public:
  struct Row {
    int64_t line = 0;          // none
    int64_t word = INT64_MAX;  // the first that has been executed
    std::vector<std::string_view> mnemonics;
    OperatorStats stats;
    Cycles bank_conflicts;
    Cycles stalled;
    /// The cause of most of `stalled`, if there is any.
    std::string_view waits_for;
  };

  /// After the run, it gives the table to `sink` if there is one.
  LineProfile(const Program& program, const Settings& machine, TextSink sink = {});

  void on_begin(const UnitTable& units) override { attribution_.on_begin(units); }
  void on_fetch(const DynamicInstruction& inst) override;
  void on_issue(const DynamicInstruction& inst) override { attribution_.on_issue(of_line(inst)); }
  void on_start(const DynamicInstruction& inst) override { attribution_.on_start(of_line(inst)); }
  void on_end(const DynamicInstruction& inst) override;
  void on_stall(const DynamicInstruction& inst, Unit unit, Stall cause, Cycles since,
                Cycles now) override;
  void after_run(ByteView memory) override;

  /// Those that have been executed, in the order of the code.
  [[nodiscard]] std::vector<Row> rows() const;

 private:
  [[nodiscard]] DynamicInstruction of_line(DynamicInstruction inst) const;

  Program by_line_;
  Settings machine_;
  CycleAttribution attribution_;
  std::vector<Row> rows_;
  std::vector<PerStall<Cycles>> stalls_;
  TextSink sink_;
};

/// The lines below the table: how far the run is from its lower bound, and from the cycles of the
/// compiler's code.
std::string distances_text(const Report& report, std::optional<Cycles> compiled);

}  // namespace tilesim
