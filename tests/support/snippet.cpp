#include "tests/support/snippet.h"
#include "models/top/core_design.h"

namespace tilesim::test {
namespace {

Array evaluate(std::string_view a, std::string_view b, std::string_view block,
               std::string_view code, std::string_view type, int64_t count,
               const Changes& changes) {
  constexpr std::string_view kFrame = R"(
    .output result, {4}, [{5}]
    .block block, {2}
    .data a_values
      .values {0}
      .hex "{6}"
    .data b_values
      .values {1}
      .hex "{6}"
    .buffer a, 128
    .buffer b, 128
    .buffer y, 128
    .buffer sums, 128
    pload.near p1, r0, block
    load a, a_values, [128]
    load b, b_values, [128]
    signal load, sequencer
    wait load, sequencer
    {3}
    {7}
    store result, y, [{5}], type={4}
    halt)";
  const std::string zeros(256, '0');
  std::string waits;
  for (const UnitInfo& row : standard_core().units()) {
    if (row.datapath) waits += fmt::format("signal {0}, store\nwait {0}, store\n", row.name);
  }
  return run_text(fmt::format(kFrame, a, b, block, code, type, count, zeros, waits), {}, changes)
      .outputs.at(0);
}

}  // namespace

Ints integers(std::string_view a, std::string_view b, std::string_view block, std::string_view code,
              std::string_view type, int64_t count, const Changes& changes) {
  return values_of(evaluate(a, b, block, code, type, count, changes));
}

std::string floats(std::string_view a, std::string_view b, std::string_view code,
                   std::string_view type, int64_t count, const Changes& changes) {
  const Array result = evaluate(a, b, "convert, src_zero=1", code, type, count, changes);
  return preview(result.element, result.data);
}

OperatorStats stats_of(std::string_view code, const Changes& changes) {
  return run_text(fmt::format(".memory 64KiB\n{}\nhalt", code), {}, changes).report.total();
}

int64_t cycles(std::string_view code, const Changes& changes) {
  return stats_of(code, changes).cycles().count;
}

}  // namespace tilesim::test
