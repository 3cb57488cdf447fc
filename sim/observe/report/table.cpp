#include "sim/observe/report/columns.h"
#include "sim/observe/report/report.h"

namespace tilesim {
namespace {

constexpr size_t kLongestName = 28;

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

}  // namespace

std::string to_table(const Report& report) {
  const OperatorStats total = report.total();
  std::vector<Cells> rows = {{"#", "name", "op", "cycles", "share", "compute", "traffic", "setup",
                              "util", "bytes", "bound", "limit"}};
  for (const auto& [declared, stats] : report.operators) {
    const Cells labels = {std::to_string(rows.size() - 1), short_name(declared.name),
                          short_name(declared.op)};
    rows.push_back(row_of(labels, stats, total.cycles(), report));
  }
  rows.push_back(row_of({"", "total", ""}, total, total.cycles(), report));

  std::string overheads;
  for (const UnitInfo& row : report.units) {
    overheads += overheads_line(row.name, total.unit(row.unit).overheads);
  }
  const UnitInfo& limit = report.limiting_unit();
  return in_columns(rows, /*left=*/3) +
         fmt::format(
             "\nlatency: {:.4g} ms at {} MHz ({} cycles, {} MACs, {} instructions){}\n"
             "limited by: {}, busy in {} of the cycles\n",
             report.latency_ms(), report.machine.clock_mhz, with_commas(total.cycles().count),
             with_commas(total.macs), with_commas(total.instructions),
             report.runs > 1 ? fmt::format(", for the first of {} runs", report.runs) : "",
             limit.title, percent(total.unit(limit.unit).busy, total.cycles())) +
         open_sizes_line(report.open_sizes) + overheads +
         fmt::format("estimates, for ranking designs: {:.4g} uJ, {:.3g} mm2\n",
                     report.energy().total(), report.area().total());
}

}  // namespace tilesim
