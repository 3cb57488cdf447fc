#include <map>

#include "isa/ethosu/npu.h"
#include "sim/observe/report/columns.h"
#include "sim/observe/report/memories.h"
#include "sim/observe/report/report.h"

namespace tilesim {
namespace {

constexpr size_t kLongestName = 28;
/// The rows that a terminal shows at once, about.
constexpr size_t kScreenful = 40;

/// Converters join the names of fused nodes with ';', and the end of a path says the most.
std::string short_name(std::string_view name) {
  name = name.substr(0, name.find(';'));
  if (name.size() <= kLongestName) return printable(name);
  return ".." + printable(name.substr(name.size() - kLongestName + 2));
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string percent(Cycles part, Cycles whole) {
  return percent(static_cast<double>(part.count) / static_cast<double>(whole.count));
}

Cells heading_of(Cells labels) {
  labels.insert(labels.end(), {"cycles", "share", "compute", "traffic", "setup", "util", "bytes",
                               "bound", "limit"});
  return labels;
}

Cells row_of(Cells labels, const OperatorStats& stats, Cycles total, const Report& report) {
  const double used = stats.utilisation(report.units, report.machine);
  const std::string_view limit = stats.limit(report.units);
  labels.insert(labels.end(), {with_commas(stats.cycles().count), percent(stats.cycles(), total),
                               with_commas(stats.compute.count), with_commas(stats.traffic.count),
                               with_commas(stats.setup.count), used == 0 ? "-" : percent(used),
                               with_commas(stats.bytes_read + stats.bytes_written),
                               with_commas(stats.bound.cycles().count),
                               std::string(limit == "none" ? "-" : limit)});
  return labels;
}

/// Nothing if there are none.
std::string overheads_line(std::string_view unit, const Overheads& lost) {
  std::vector<std::string> parts;
  for (const auto& [name, cycles] : {std::pair{"fill and drain", lost.fill_and_drain},
                                     {"weight load", lost.weight_load},
                                     {"output stage", lost.output_stage},
                                     {"bank conflicts", lost.bank_conflicts}}) {
    if (cycles.count > 0) parts.push_back(fmt::format("{} {}", name, with_commas(cycles.count)));
  }
  return parts.empty() ? "" : fmt::format("{} overheads: {}\n", unit, join(parts, "; "));
}

std::string open_sizes_line(std::span<const OpenSize> sizes) {
  const auto text_of = [](const OpenSize& size) {
    return fmt::format("{}={}{}", printable(size.name), size.value,
                       size.assumed ? " (a batch that nothing gave; --dim sets it)" : "");
  };
  return sizes.empty() ? "" : fmt::format("open sizes: {}\n", join(sizes, ", ", text_of));
}

std::string part_line(const ModelCut& cut) {
  const auto end = [](const std::vector<std::string>& names, const char* usual) {
    return names.empty() ? usual : "'" + join(names, "', '", printable) + "'";
  };
  if (cut.is_whole()) return "";
  return fmt::format("only a part of the model: from {} to {}\n", end(cut.from, "its inputs"),
                     end(cut.to, "its outputs"));
}

/// Nothing unless the program was compiled.
std::string schedule_lines(const Report& report, const OperatorStats& total, bool has_rows) {
  if (report.groups.empty()) return "";
  int64_t least = 0;
  std::vector<std::string> fused;
  for (const GroupDecl& group : report.groups) {
    least += group.least_bytes;
    if (group.last > group.first) fused.push_back(fmt::format("{}-{}", group.first, group.last));
  }
  return fmt::format("memory: {} bytes moved, {} at the least; peak use {} on chip, {} off chip\n",
                     with_commas(total.bytes_read + total.bytes_written), with_commas(least),
                     with_commas(report.peak_scratchpad_bytes),
                     with_commas(report.peak_memory_bytes)) +
         (fused.empty() || !has_rows ? "" : fmt::format("fused rows: {}\n", join(fused)));
}

/// Vela cuts an operator into stripes, and adds transfers, so an Ethos-U may have hundreds of rows.
bool is_long(const Report& report) { return report.npu && report.operators.size() > kScreenful; }

std::string operator_rows(const Report& report, const OperatorStats& total) {
  const Cells heading = heading_of({"#", "name", "op"});
  std::vector<Cells> rows = {heading};
  for (size_t i = 0; i < report.operators.size(); ++i) {
    if (is_long(report) && i > 0 && i % kScreenful == 0) rows.push_back(heading);
    const auto& [declared, stats] = report.operators[i];
    const Cells labels = {std::to_string(i), short_name(declared.name), short_name(declared.op)};
    rows.push_back(row_of(labels, stats, total.cycles(), report));
  }
  rows.push_back(row_of({"", "total", ""}, total, total.cycles(), report));
  return in_columns(rows, /*left=*/3);
}

/// Up to the end of its first part that is a number: "model.layers.3", "/h.3". Without one, all.
std::string_view layer_of(std::string_view name) {
  constexpr std::string_view kSeparators = "./_";
  for (size_t at = 0; at < name.size();) {
    const size_t end = std::min(name.find_first_of("./", at), name.size());
    const std::string_view part = name.substr(at, end - at);
    const std::string_view last = part.substr(part.find_last_of(kSeparators) + 1);
    const bool is_number =
        !last.empty() && std::ranges::all_of(last, [](char c) { return c >= '0' && c <= '9'; });
    if (is_number) return name.substr(0, end);
    at = end + 1;
  }
  return name;
}

/// In the order of their first operators.
std::string grouped_rows(const Report& report, const OperatorStats& total, RowGrouping grouping) {
  struct Sum {
    std::string_view name;
    int64_t rows = 0;
    OperatorStats stats;
  };
  std::vector<Sum> sums;
  std::map<std::string_view, size_t> positions;
  for (const auto& [declared, stats] : report.operators) {
    const std::string_view name =
        grouping == RowGrouping::op ? declared.op : layer_of(declared.name);
    const auto [position, is_new] = positions.try_emplace(name, sums.size());
    Sum& sum = is_new ? sums.emplace_back(Sum{name}) : sums[position->second];
    ++sum.rows;
    sum.stats += stats;
    sum.stats.bound.add_hidden(stats.bound);
  }
  std::vector<Cells> rows = {
      heading_of({std::string(kRowGroupingNames.at(static_cast<size_t>(grouping))), "rows"})};
  for (const auto& [name, count, stats] : sums) {
    rows.push_back(row_of({short_name(name), with_commas(count)}, stats, total.cycles(), report));
  }
  rows.push_back(
      row_of({"total", with_commas(std::ssize(report.operators))}, total, total.cycles(), report));
  return in_columns(rows, /*left=*/1);
}

std::string token_lines(const Report& report) {
  if (!report.tokens) return "";
  const TokenFigures& figures = *report.tokens;
  const std::optional<Cycles> first = figures.time_to_first_token();
  return fmt::format(
      "tokens: {:.4g} a second{}{}\nweights: {} bytes; cache: {} bytes\n",
      figures.tokens_per_second(report.machine),
      figures.steps.size() > 1 ? " after the first step" : "",
      first ? fmt::format("; the first takes {:.4g} ms", milliseconds(*first, report.machine)) : "",
      with_commas(figures.weight_bytes), with_commas(figures.cache_bytes));
}

/// The costliest first.
std::string sums_by_op(const Report& report, Cycles total) {
  struct Sum {
    int64_t rows = 0;
    Cycles cycles;
    size_t costliest = 0;
  };
  const auto cycles_of = [&](size_t row) { return report.operators[row].stats.cycles(); };
  std::map<std::string_view, Sum> by_op;
  for (size_t i = 0; i < report.operators.size(); ++i) {
    Sum& sum = by_op[report.operators[i].declared.op];
    if (sum.rows++ == 0 || cycles_of(i) > cycles_of(sum.costliest)) sum.costliest = i;
    sum.cycles += cycles_of(i);
  }
  std::multimap<Cycles, Cells, std::greater<>> ranked;
  for (const auto& [op, sum] : by_op) {
    ranked.emplace(sum.cycles,
                   Cells{short_name(op), with_commas(sum.rows), with_commas(sum.cycles.count),
                         percent(sum.cycles, total), fmt::format("#{}", sum.costliest)});
  }
  std::vector<Cells> rows = {{"by op", "rows", "cycles", "share", "costliest"}};
  for (const auto& [cycles, row] : ranked) rows.push_back(row);
  return '\n' + in_columns(rows, /*left=*/1);
}

/// Nothing for a machine with one core. The shares are of the whole run.
std::string core_rows(const Report& report, Cycles total) {
  if (report.cores.empty()) return "";
  std::vector<Cells> rows = {{"core", "cycles", "compute", "traffic", "setup", "bytes"}};
  for (const UnitInfo& row : report.units) {
    if (row.datapath) rows[0].push_back(fmt::format("{} busy", row.name));
  }
  for (const OperatorStats& core : report.cores) {
    Cells& cells = rows.emplace_back(Cells{std::to_string(rows.size() - 1)});
    for (const int64_t count : {core.cycles().count, core.compute.count, core.traffic.count,
                                core.setup.count, core.bytes_read + core.bytes_written}) {
      cells.push_back(with_commas(count));
    }
    for (const UnitInfo& row : report.units) {
      if (row.datapath) cells.push_back(percent(core.unit(row.unit).busy, total));
    }
  }
  return '\n' + in_columns(rows, /*left=*/1);
}

std::string cpu_rows(std::span<const Report> calls) {
  if (calls.empty()) return "";
  std::vector<Cells> rows = {{"left to the CPU", "op", "cycles"}};
  for (const Report& call : calls) {
    const bool ran = call.cycles() > Cycles(0);
    for (const auto& [declared, stats] : call.operators) {
      rows.push_back({short_name(declared.name), short_name(declared.op),
                      ran ? with_commas(stats.cycles().count) : "not run"});
    }
  }
  return '\n' + in_columns(rows, /*left=*/2) +
         "these cycles are those of tilesim's own core, and no other figure includes them\n";
}

/// Nothing on a machine that has only our own core.
std::string core_lines(const Report& report) {
  if (!report.npu) {
    if (!report.machine.ethosu.npu) return "";
    return fmt::format("core: tilesim's own; the {} runs only what Vela has compiled\n",
                       ethosu::npu_of(*report.machine.ethosu.npu).name());
  }
  const ethosu::Npu& npu = ethosu::npu_of(*report.npu);
  const auto port = [](const PortBeats& beats) {
    return fmt::format("{} read, {} written", with_commas(beats.read), with_commas(beats.written));
  };
  const PortBeats& second = report.beats[1];
  const std::string_view mode =
      second.written > 0 ? "tensors and weights behind AXI1, as in Dedicated_Sram"
      : second.read > 0  ? "tensors behind AXI0 and weights behind AXI1, as in Shared_Sram"
                         : "everything behind AXI0, as in Sram_Only";
  return fmt::format("core: {}\nmemory: {}\nbeats of {} bytes: AXI0 {}; AXI1 {}\n", npu.name(),
                     mode, npu.beat_bytes, port(report.beats[0]), port(second));
}

}  // namespace

std::string to_table(const Report& report, std::optional<RowGrouping> grouping) {
  const OperatorStats total = report.total();
  std::string overheads;
  for (const UnitInfo& row : report.units) {
    overheads += overheads_line(row.name, total.unit(row.unit).overheads);
  }
  const UnitInfo& limit = report.limiting_unit();
  return (grouping ? grouped_rows(report, total, *grouping) : operator_rows(report, total)) +
         (is_long(report) && !grouping ? sums_by_op(report, total.cycles()) : "") +
         core_rows(report, total.cycles()) + cpu_rows(report.cpu_calls) +
         fmt::format(
             "\nlatency: {:.4g} ms at {} MHz ({} cycles, {} MACs, {} instructions){}\n"
             "limited by: {}, busy in {} of the cycles\n",
             report.latency_ms(), report.machine.clock_mhz, with_commas(total.cycles().count),
             with_commas(total.macs), with_commas(total.instructions),
             report.runs > 1    ? fmt::format(", for the first of {} runs", report.runs)
             : report.steps > 1 ? fmt::format(", for all {} steps", report.steps)
                                : "",
             limit.title, percent(total.unit(limit.unit).busy, total.cycles())) +
         token_lines(report) + core_lines(report) + schedule_lines(report, total, !grouping) +
         memory_lines(report.memories, total.cycles(), report.machine) + part_line(report.cut) +
         open_sizes_line(report.open_sizes) + overheads +
         fmt::format("estimates, for ranking designs: {:.4g} uJ, {:.3g} mm2\n",
                     report.energy().total(), report.area().total());
}

}  // namespace tilesim
