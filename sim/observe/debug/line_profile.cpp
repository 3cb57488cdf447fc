#include "sim/observe/debug/line_profile.h"

#include <map>

#include "isa/base/text.h"

namespace tilesim {
namespace {

constexpr std::string_view kColumns =
    "{:>6} {:>7} {:>9} {:>11} {:>6} {:>11} {:>11} {:>11} {:>11}  {}\n";

Program with_lines_as_operators(Program program) {
  program.operator_at = {};
  std::map<int64_t, int64_t> row_of_line;
  int64_t rows = 0;
  for (int64_t word = 0; word < std::ssize(program.code);) {
    const int64_t line = program.line_at.at(word);
    const int64_t row = line == 0 ? rows : row_of_line.try_emplace(line, rows).first->second;
    if (row == rows) ++rows;
    program.operator_at.set_from(word, row);
    const std::optional<Instruction> instruction =
        try_decode(std::span(program.code).subspan(word));
    word += instruction ? encoding_of(instruction->opcode).words : 1;
  }
  program.operators.assign(rows, {});
  return program;
}

}  // namespace

LineProfile::LineProfile(const Program& program, const Settings& machine, TextSink sink)
    : by_line_(with_lines_as_operators(program)),
      ledger_(by_line_, machine),
      lines_(by_line_.operators.size()),
      sink_(std::move(sink)) {}

Job LineProfile::of_line(Job job) const {
  job.owner = by_line_.operator_at.at(job.word);
  return job;
}

void LineProfile::on_fetch(const Job& job) {
  const Job own = of_line(job);
  ledger_.on_fetch(own);
  Line& line = lines_[own.owner];
  if (job.word < line.first_word) line = {job.word, job.instruction.opcode, line.stalled};
}

void LineProfile::on_stall(const Job& job, Unit unit, Stall cause, Cycles since, Cycles now) {
  const Job own = of_line(job);
  ledger_.on_stall(own, unit, cause, since, now);
  lines_[own.owner].stalled += now - since;
}

void LineProfile::after_run(ByteView /*memory*/) {
  const Report& report = ledger_.report();
  const Tally total = report.total();
  const auto write_row = [&](std::string_view line, std::string_view word, const Tally& tally,
                             std::string_view stalled, std::string_view mnemonic) {
    const double share = 100.0 * static_cast<double>(tally.cycles().count) /
                         static_cast<double>(std::max<int64_t>(total.cycles().count, 1));
    sink_(fmt::format(kColumns, line, word, tally.instructions, tally.cycles().count,
                      fmt::format("{:.1f}%", share), tally.compute.count, tally.traffic.count,
                      tally.setup.count, stalled, mnemonic));
  };
  sink_(fmt::format(kColumns, "line", "word", "executed", "cycles", "share", "compute", "traffic",
                    "setup", "stalled", "instruction"));
  for (size_t row = 0; row < lines_.size(); ++row) {
    const Tally& tally = report.operators[row].tally;
    if (tally.instructions == 0) continue;
    const auto [word, opcode, stalled] = lines_[row];
    const int64_t line = by_line_.line_at.at(word);
    write_row(line > 0 ? std::to_string(line) : "-", std::to_string(word), tally,
              std::to_string(stalled.count), definition_of(opcode).mnemonic);
  }
  write_row("total", "-", total, "-", "-");
}

}  // namespace tilesim
