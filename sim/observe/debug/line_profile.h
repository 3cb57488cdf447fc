#pragma once

#include "sim/observe/debug/inspector.h"
#include "sim/observe/report/cycle_attribution.h"

namespace tilesim {

/// Writes a table of the cycles of each source line, or of each instruction that has none. They are
/// shared out as among operators, by an attribution to which each line is an operator.
class LineProfile : public Inspector {
 public:
  LineProfile(const Program& program, const Settings& machine, TextSink sink);

  void on_begin(const UnitTable& units) override { attribution_.on_begin(units); }
  void on_fetch(const DynamicInstruction& inst) override;
  void on_issue(const DynamicInstruction& inst) override { attribution_.on_issue(of_line(inst)); }
  void on_start(const DynamicInstruction& inst) override { attribution_.on_start(of_line(inst)); }
  void on_end(const DynamicInstruction& inst) override { attribution_.on_end(of_line(inst)); }
  void on_stall(const DynamicInstruction& inst, Unit unit, Stall cause, Cycles since,
                Cycles now) override;
  void after_run(ByteView memory) override;

 private:
  struct Line {
    int64_t first_word = INT64_MAX;  // of those that have been executed
    Opcode opcode = Opcode::nop;
    Cycles stalled;
  };

  [[nodiscard]] DynamicInstruction of_line(DynamicInstruction inst) const;

  Program by_line_;
  CycleAttribution attribution_;
  std::vector<Line> lines_;
  TextSink sink_;
};

}  // namespace tilesim
