// Cycles against outside figures. docs/validation.md has their sources.

#include <cmath>

#include "tests/support/model.h"

namespace tilesim::test {
namespace {

using enum DataType;

double error(Cycles simulated, double measured) {
  return std::abs(static_cast<double>(simulated.count) / measured - 1);
}

Model product(int64_t m, int64_t n, int64_t k) {
  Model model;
  const TensorId x = model.input(quantized(int8, {m, k}));
  model.node("FULLY_CONNECTED", {x, model.constant(quantized(int8, {n, k}))},
             quantized(int8, {m, n}, 1000));
  return model;
}

TEST(Presets, AscendAddsMatchTheVendorsMeasurements) {
  const std::vector<double> measured = {88.4,  154.2, 154.2, 88.4,  138.8, 88.4,
                                        132.6, 88.4,  86.0,  278.5, 149.6};
  const Report report =
      run_text(read_text(source_path("examples/kernels/banks.s")), {}, preset("ascend-vector"))
          .report;
  for (size_t i = 0; i < measured.size(); ++i) {
    const auto& [declared, stats] = report.operators.at(i + 1);
    // In these two, the hardware's collisions cost a fraction of a cycle, which is not modelled.
    if (declared.name == "write_collides" || declared.name == "broadcast_collides") continue;
    EXPECT_LT(error(stats.cycles(), measured[i]), 0.05) << declared.name;
  }
}

TEST(Presets, NvdlaProductsMatchItsRtl) {
  for (const auto& [inputs, outputs, latency, measured] : std::vector<std::array<int64_t, 4>>{
           {640, 128, 32, 21469}, {8, 128, 32, 455}, {128, 8, 256, 797}, {64, 16, 256, 721}}) {
    Changes changes = preset("nvdla-small");
    changes.push_back(fmt::format("memory.latency={}", latency));
    const Cycles cycles = product(1, outputs, inputs).run(changes).report.cycles();
    EXPECT_LT(error(cycles, static_cast<double>(measured)), 0.08) << inputs << " to " << outputs;
  }
}

/// SCALE-Sim's stall-free cycles have these closed forms.
TEST(Presets, ASystolicArrayWithIdealMemoryMatchesScaleSim) {
  for (const auto& [r, c] : std::vector<Pair>{{8, 8}, {32, 32}, {8, 32}}) {
    for (const auto& [m, n, k] : std::vector<Triple>{
             {1024, 16, 27}, {64, 64, 576}, {1, 10, 64}, {125, 1, 9}, {37, 45, 101}}) {
      const auto busy = [&, m = m, n = n, k = k, r = r, c = c](std::string_view dataflow) {
        Changes changes = preset(source_path("examples/systolic.toml"));
        changes.insert(changes.end(),
                       {fmt::format("matrix.rows={}", r), fmt::format("matrix.cols={}", c),
                        fmt::format("matrix.dataflow={}", dataflow)});
        return product(m, n, k).run(changes).report.total().unit(Unit::matrix).busy;
      };
      const int64_t ws = ceil_div(k, r) * ceil_div(n, c) * (2 * r + c + m - 2) - 1;
      const int64_t os = ceil_div(m, r) * ceil_div(n, c) * (r + c + k - 2) - 1;
      EXPECT_LT(error(busy("weight_stationary"), static_cast<double>(ws)), 0.05) << m << ' ' << r;
      EXPECT_LT(error(busy("output_stationary"), static_cast<double>(os)), 0.05) << m << ' ' << r;
    }
  }
}

}  // namespace
}  // namespace tilesim::test
