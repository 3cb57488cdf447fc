#pragma once

#include <deque>

#include "isa/program/program.h"
#include "sim/observe/debug/inspector.h"

namespace tilesim {

/// Writes a line for each instruction that is executed, in the order of issue, with its cycles and
/// what held it up. It keeps only those from the oldest that has not ended.
class InstructionLog : public Inspector {
 public:
  /// For one core. That of core 0 also writes the heading.
  InstructionLog(const Program& program, TextSink sink, size_t core = 0);

  void on_begin(const UnitTable& units) override { units_ = units; }
  void on_fetch(const DynamicInstruction& inst) override;
  void on_issue(const DynamicInstruction& inst) override;
  void on_start(const DynamicInstruction& inst) override;
  void on_end(const DynamicInstruction& inst) override;
  void on_stall(const DynamicInstruction& inst, Unit unit, Stall cause, Cycles since,
                Cycles now) override;
  void on_retire(const DynamicInstruction& inst) override;
  void after_run(ByteView memory) override;

 private:
  struct Entry {
    int64_t word;
    Unit unit;
    Instruction instruction;
    const ethosu::Operation* operation;
    std::optional<Cycles> issued;
    std::optional<Cycles> start;
    std::optional<Cycles> end;
    PerStall<Cycles> stalled;
  };

  Entry& entry(const DynamicInstruction& inst) { return open_.at(inst.number - written_); }
  void write_ended();
  void write_oldest();

  const Program& program_;
  /// What goes before the name of a queue.
  std::string prefix_;
  UnitTable units_;
  TextSink sink_;
  std::deque<Entry> open_;
  int64_t written_ = 0;
};

}  // namespace tilesim
