#include "sim/observe/debug/instruction_log.h"

#include "isa/base/text.h"
#include "sim/observe/debug/instruction_names.h"

namespace tilesim {
namespace {

constexpr std::string_view kColumns = "{:>7} {:>7} {:>6}  {:<9} {:>9} {:>9} {:>9}  {:<28} {}\n";

std::string shown(std::optional<Cycles> moment) {
  return moment ? std::to_string(moment->count) : "-";
}

}  // namespace

InstructionLog::InstructionLog(const Program& program, TextSink sink, size_t core)
    : program_(program),
      prefix_(program.cores > 1 ? fmt::format("{}.", core) : ""),
      sink_(std::move(sink)) {
  if (core > 0) return;
  sink_(fmt::format(kColumns, "#", "word", "line", "queue", "issue", "start", "end", "held",
                    "instruction"));
}

void InstructionLog::on_fetch(const DynamicInstruction& inst) {
  open_.push_back({inst.word, inst.unit, inst.decoded, inst.operation});
}

void InstructionLog::on_issue(const DynamicInstruction& inst) {
  Entry& own = entry(inst);
  own.instruction = inst.decoded;
  own.issued = inst.issued;
  if (inst.role != UnitRole::sequencer || retires(inst)) return;
  own.start = inst.fetched;
  own.end = inst.issued;
  write_ended();
}

void InstructionLog::on_start(const DynamicInstruction& inst) {
  // An Ethos-U's operation starts with the first of its stretches.
  std::optional<Cycles>& start = entry(inst).start;
  start = std::min(start.value_or(kNever), inst.start);
}

void InstructionLog::on_end(const DynamicInstruction& inst) {
  on_start(inst);
  if (!retires(inst)) on_retire(inst);
}

void InstructionLog::on_retire(const DynamicInstruction& inst) {
  entry(inst).end = inst.end;
  write_ended();
}

void InstructionLog::on_stall(const DynamicInstruction& inst, Unit /*unit*/, Stall cause,
                              Cycles since, Cycles now) {
  entry(inst).stalled.at(index_of(cause)) += now - since;
}

void InstructionLog::after_run(ByteView /*memory*/) {
  while (!open_.empty()) write_oldest();
}

void InstructionLog::write_ended() {
  while (!open_.empty() && open_.front().end) write_oldest();
}

void InstructionLog::write_oldest() {
  const auto& [word, unit, instruction, operation, issued, start, end, stalled] = open_.front();
  std::vector<std::string> held;
  if (issued && start > issued) held.push_back(fmt::format("queued={}", (*start - *issued).count));
  for (const auto& [stall, name] : units_.stalls()) {
    const Cycles cycles = stalled.at(index_of(stall));
    if (cycles != Cycles(0)) held.push_back(fmt::format("{}={}", name, cycles.count));
  }
  const int64_t line = program_.line_at.at(word);
  sink_(fmt::format(kColumns, written_, word, line > 0 ? std::to_string(line) : "-",
                    prefix_ + std::string(units_[unit].name), shown(issued), shown(start),
                    shown(end), held.empty() ? "-" : join(held, ","),
                    executed_text(instruction, operation)));
  open_.pop_front();
  ++written_;
}

}  // namespace tilesim
