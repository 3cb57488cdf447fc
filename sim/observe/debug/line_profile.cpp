#include "sim/observe/debug/line_profile.h"

#include <map>

#include "isa/base/text.h"

namespace tilesim {
namespace {

constexpr std::string_view kProfileColumns =
    "{:>6} {:>7} {:>9} {:>11} {:>6} {:>11} {:>11} {:>11} {:>11}  {:<13} {:>9}  {}\n";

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
      machine_(machine),
      attribution_(by_line_, machine),
      rows_(by_line_.operators.size()),
      stalls_(rows_.size()),
      sink_(std::move(sink)) {}

DynamicInstruction LineProfile::of_line(DynamicInstruction inst) const {
  inst.owner = by_line_.operator_at.at(inst.word);
  return inst;
}

void LineProfile::on_fetch(const DynamicInstruction& inst) {
  const DynamicInstruction own = of_line(inst);
  attribution_.on_fetch(own);
  Row& row = rows_[own.owner];
  row.word = std::min(row.word, inst.word);
  const std::string_view mnemonic = definition_of(inst.decoded.opcode).mnemonic;
  if (std::ranges::count(row.mnemonics, mnemonic) == 0) row.mnemonics.push_back(mnemonic);
}

void LineProfile::on_end(const DynamicInstruction& inst) {
  const DynamicInstruction own = of_line(inst);
  attribution_.on_end(own);
  const auto& semantics = definition_of(inst.decoded.opcode).semantics;
  if (!semantics) return;
  const Cost cost =
      inst.role == UnitRole::compute ? inst.cost : semantics->cost(inst.decoded, machine_);
  rows_[own.owner].bank_conflicts += cost.overheads.bank_conflicts;
}

void LineProfile::on_stall(const DynamicInstruction& inst, Unit unit, Stall cause, Cycles since,
                           Cycles now) {
  const DynamicInstruction own = of_line(inst);
  attribution_.on_stall(own, unit, cause, since, now);
  rows_[own.owner].stalled += now - since;
  stalls_[own.owner].at(index_of(cause)) += now - since;
}

std::vector<LineProfile::Row> LineProfile::rows() const {
  const Report& report = attribution_.report();
  std::vector<Row> executed;
  for (size_t i = 0; i < rows_.size(); ++i) {
    if (rows_[i].mnemonics.empty()) continue;
    Row& row = executed.emplace_back(rows_[i]);
    row.line = by_line_.line_at.at(row.word);
    row.stats = report.operators[i].stats;
    const auto longest =
        static_cast<Stall>(std::ranges::max_element(stalls_[i]) - stalls_[i].begin());
    if (row.stalled > Cycles(0)) row.waits_for = report.units.name_of(longest);
  }
  return executed;
}

void LineProfile::after_run(ByteView /*memory*/) {
  if (!sink_) return;
  Row total{.stats = attribution_.report().total()};
  const Cycles cycles = total.stats.cycles();
  const auto write_row = [&](std::string_view line, std::string_view word, const Row& row,
                             std::string_view stalled) {
    const OperatorStats& stats = row.stats;
    const double share = 100.0 * static_cast<double>(stats.cycles().count) /
                         static_cast<double>(std::max<int64_t>(cycles.count, 1));
    sink_(fmt::format(kProfileColumns, line, word, stats.instructions, stats.cycles().count,
                      fmt::format("{:.1f}%", share), stats.compute.count, stats.traffic.count,
                      stats.setup.count, stalled,
                      row.mnemonics.empty() ? "-" : join(row.mnemonics, "+"),
                      row.bank_conflicts.count, row.waits_for.empty() ? "-" : row.waits_for));
  };
  sink_(fmt::format(kProfileColumns, "line", "word", "executed", "cycles", "share", "compute",
                    "traffic", "setup", "stalled", "instruction", "conflicts", "waits_for"));
  for (const Row& row : rows()) {
    write_row(row.line > 0 ? std::to_string(row.line) : "-", std::to_string(row.word), row,
              std::to_string(row.stalled.count));
    total.bank_conflicts += row.bank_conflicts;
  }
  write_row("total", "-", total, "-");
}

std::string distances_text(const Report& report, std::optional<Cycles> compiled) {
  const OperatorStats total = report.total();
  const auto line = [&](std::string_view what, Cycles other) {
    const Cycles more = total.cycles() - other;
    const double share = 100.0 * static_cast<double>(more.count) /
                         static_cast<double>(std::max<int64_t>(other.count, 1));
    return fmt::format("# {}: {}; this run takes {} {} ({:+.1f}%)\n", what,
                       counted(other.count, "cycle"), with_commas(std::abs(more.count)),
                       more < Cycles(0) ? "fewer" : "more", share);
  };
  return line("lower bound", total.bound.cycles()) +
         (compiled ? line("the compiler's code", *compiled) : "");
}

}  // namespace tilesim
