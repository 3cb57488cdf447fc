#pragma once

#include "sim/observe/debug/inspector.h"
#include "sim/observe/report/ledger.h"

namespace tilesim {

/// Writes a table of the cycles of each source line, or of each instruction that has none. They are
/// shared out as among operators, by a ledger to which each line is an operator.
class LineProfile : public Inspector {
 public:
  LineProfile(const Program& program, const Settings& machine, TextSink sink);

  void on_fetch(const Job& job) override;
  void on_issue(const Job& job) override { ledger_.on_issue(of_line(job)); }
  void on_start(const Job& job) override { ledger_.on_start(of_line(job)); }
  void on_end(const Job& job) override { ledger_.on_end(of_line(job)); }
  void on_stall(const Job& job, Unit unit, Stall cause, Cycles since, Cycles now) override;
  void after_run(ByteView memory) override;

 private:
  struct Line {
    int64_t first_word = INT64_MAX;  // of those that have been executed
    Opcode opcode = Opcode::nop;
    Cycles stalled;
  };

  [[nodiscard]] Job of_line(Job job) const;

  Program by_line_;
  Ledger ledger_;
  std::vector<Line> lines_;
  TextSink sink_;
};

}  // namespace tilesim
