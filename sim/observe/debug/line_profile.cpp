#include "sim/observe/debug/line_profile.h"

#include <map>

#include "isa/base/text.h"

namespace tilesim {
namespace {

constexpr std::string_view kProfileColumns =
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
  program.groups.clear();
  return program;
}

}  // namespace

LineProfile::LineProfile(const Program& program, const Settings& machine, TextSink sink)
    : by_line_(with_lines_as_operators(program)),
      attribution_(by_line_, machine),
      lines_(by_line_.operators.size()),
      sink_(std::move(sink)) {}

DynamicInstruction LineProfile::of_line(DynamicInstruction inst) const {
  inst.owner = by_line_.operator_at.at(inst.word);
  return inst;
}

void LineProfile::on_fetch(const DynamicInstruction& inst) {
  const DynamicInstruction own = of_line(inst);
  attribution_.on_fetch(own);
  Line& line = lines_[own.owner];
  if (inst.word < line.first_word) line = {inst.word, inst.decoded.opcode, line.stalled};
}

void LineProfile::on_stall(const DynamicInstruction& inst, Unit unit, Stall cause, Cycles since,
                           Cycles now) {
  const DynamicInstruction own = of_line(inst);
  attribution_.on_stall(own, unit, cause, since, now);
  lines_[own.owner].stalled += now - since;
}

void LineProfile::after_run(ByteView /*memory*/) {
  const Report& report = attribution_.report();
  const OperatorStats total = report.total();
  const auto write_row = [&](std::string_view line, std::string_view word,
                             const OperatorStats& stats, std::string_view stalled,
                             std::string_view mnemonic) {
    const double share = 100.0 * static_cast<double>(stats.cycles().count) /
                         static_cast<double>(std::max<int64_t>(total.cycles().count, 1));
    sink_(fmt::format(kProfileColumns, line, word, stats.instructions, stats.cycles().count,
                      fmt::format("{:.1f}%", share), stats.compute.count, stats.traffic.count,
                      stats.setup.count, stalled, mnemonic));
  };
  sink_(fmt::format(kProfileColumns, "line", "word", "executed", "cycles", "share", "compute",
                    "traffic", "setup", "stalled", "instruction"));
  for (size_t row = 0; row < lines_.size(); ++row) {
    const OperatorStats& stats = report.operators[row].stats;
    if (stats.instructions == 0) continue;
    const auto [word, opcode, stalled] = lines_[row];
    const int64_t line = by_line_.line_at.at(word);
    write_row(line > 0 ? std::to_string(line) : "-", std::to_string(word), stats,
              std::to_string(stalled.count), definition_of(opcode).mnemonic);
  }
  write_row("total", "-", total, "-", "-");
}

}  // namespace tilesim
