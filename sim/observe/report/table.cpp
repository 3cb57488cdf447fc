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

Cells row_of(Cells labels, const Tally& tally, Cycles total, const Settings& machine) {
  const double used = tally.utilisation(machine);
  labels.insert(labels.end(), {with_commas(tally.cycles().count), percent(tally.cycles(), total),
                               with_commas(tally.compute.count), with_commas(tally.traffic.count),
                               with_commas(tally.setup.count), used == 0 ? "-" : percent(used),
                               with_commas(tally.bytes_read + tally.bytes_written),
                               with_commas(tally.bound.cycles().count),
                               std::string(tally.limit() == "none" ? "-" : tally.limit())});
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
  const Tally total = report.total();
  std::vector<Cells> rows = {{"#", "name", "op", "cycles", "share", "compute", "traffic", "setup",
                              "util", "bytes", "bound", "limit"}};
  for (const auto& [declared, tally] : report.operators) {
    const Cells labels = {std::to_string(rows.size() - 1), short_name(declared.name),
                          short_name(declared.op)};
    rows.push_back(row_of(labels, tally, total.cycles(), report.machine));
  }
  rows.push_back(row_of({"", "total", ""}, total, total.cycles(), report.machine));

  std::string overheads;
  for (const UnitRow& row : kUnits) {
    overheads += overheads_line(row.name, total.unit(row.unit).overheads);
  }
  const size_t limit = index_of(report.limiting_unit());
  return in_columns(rows, /*left=*/3) +
         fmt::format(
             "\nlatency: {:.4g} ms at {} MHz ({} cycles, {} MACs, {} instructions){}\n"
             "limited by: {}, busy in {} of the cycles\n",
             report.latency_ms(), report.machine.clock_mhz, with_commas(total.cycles().count),
             with_commas(total.macs), with_commas(total.instructions),
             report.runs > 1 ? fmt::format(", for the first of {} runs", report.runs) : "",
             kUnits.at(limit).title, percent(total.units.at(limit).busy, total.cycles())) +
         open_sizes_line(report.open_sizes) + overheads +
         fmt::format("estimates, for ranking designs: {:.4g} uJ, {:.3g} mm2\n",
                     report.energy().total(), area_of(report.machine).total());
}

}  // namespace tilesim
