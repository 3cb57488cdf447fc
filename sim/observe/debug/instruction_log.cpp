#include "sim/observe/debug/instruction_log.h"

#include "isa/assembly/instruction_text.h"

namespace tilesim {
namespace {

constexpr std::string_view kColumns = "{:>7} {:>7} {:>6}  {:<9} {:>9} {:>9} {:>9}  {:<28} {}\n";

std::string shown(std::optional<Cycles> moment) {
  return moment ? std::to_string(moment->count) : "-";
}

}  // namespace

InstructionLog::InstructionLog(const Program& program, TextSink sink)
    : program_(program), sink_(std::move(sink)) {
  sink_(fmt::format(kColumns, "#", "word", "line", "queue", "issue", "start", "end", "held",
                    "instruction"));
}

void InstructionLog::on_fetch(const Job& job) {
  open_.push_back({job.word, job.unit, job.instruction});
}

void InstructionLog::on_issue(const Job& job) {
  Entry& own = entry(job);
  own.instruction = job.instruction;
  own.issued = job.issued;
  if (job.unit != Unit::sequencer) return;
  own.start = job.fetched;
  own.end = job.issued;
  write_ended();
}

void InstructionLog::on_start(const Job& job) { entry(job).start = job.start; }

void InstructionLog::on_end(const Job& job) {
  entry(job).start = job.start;
  entry(job).end = job.end;
  write_ended();
}

void InstructionLog::on_stall(const Job& job, Unit /*unit*/, Stall cause, Cycles since,
                              Cycles now) {
  entry(job).stalled.at(static_cast<size_t>(cause)) += now - since;
}

void InstructionLog::after_run(ByteView /*memory*/) {
  while (!open_.empty()) write_oldest();
}

void InstructionLog::write_ended() {
  while (!open_.empty() && open_.front().end) write_oldest();
}

void InstructionLog::write_oldest() {
  const auto& [word, unit, instruction, issued, start, end, stalled] = open_.front();
  std::vector<std::string> held;
  if (issued && start > issued) held.push_back(fmt::format("queued={}", (*start - *issued).count));
  for (size_t cause = 0; cause < stalled.size(); ++cause) {
    if (stalled.at(cause) == Cycles(0)) continue;
    held.push_back(fmt::format("{}={}", kStallNames.at(cause), stalled.at(cause).count));
  }
  const int64_t line = program_.line_at.at(word);
  sink_(fmt::format(kColumns, written_, word, line > 0 ? std::to_string(line) : "-", name_of(unit),
                    shown(issued), shown(start), shown(end), held.empty() ? "-" : join(held, ","),
                    assembly::format_instruction(instruction)));
  open_.pop_front();
  ++written_;
}

}  // namespace tilesim
