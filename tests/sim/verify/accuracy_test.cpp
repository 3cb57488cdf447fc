// Whole models against the reference, and the accuracy that is reported from them.

#include "sim/verify/comparison/accuracy.h"

#include <nlohmann/json.hpp>

#include "tests/support/command.h"
#include "tests/support/onnx_text.h"

namespace tilesim::test {
namespace {

/// Channels first, with a folded constant, a QDQ group, and a node that becomes several.
const OnnxText kModel{R"((float[1,2,4,4] x) => (float y) {
  half = Constant<value = float {0.5}>()
  small = Constant<value = float {0.02}>()
  s = Mul(half, small)
  z = Constant<value = int8 {0}>()
  wq = Constant<value = int8[2,2,1,1] {10, -70, 33, 5}>()
  xq = QuantizeLinear(x, s, z)
  xd = DequantizeLinear(xq, s, z)
  w = DequantizeLinear(wq, s, z)
  c = Conv(xd, w)
  cq = QuantizeLinear(c, s, z)
  cd = DequantizeLinear(cq, s, z)
  p = MaxPool<kernel_shape = [2, 2]>(cd)
  y = Sum(p, p, p)
})"};

TEST(ReferenceComparison, ChecksEveryResultOfTheProgramThatARunCompiles) {
  const ReferenceComparison comparison = kModel.comparison();
  EXPECT_EQ(comparison.failure(), "");
  EXPECT_EQ(comparison.program.code, kModel.compile().code);
  const auto op = [&](const CheckedTensor& one) {
    return name_of(comparison.graph.nodes[one.node].kind);
  };
  EXPECT_EQ(join(comparison.checked, " ", op), "QUANTIZE CONV_2D MAX_POOL_2D ADD ADD");
}

TEST(ReferenceComparison, JudgesAllElementsThoughItKeepsOnlyAFew) {
  ReferenceComparison comparison = kModel.comparison();
  const auto flip = [&](size_t i) {
    comparison.values.at(comparison.checked[i].id).data[3] ^= 0x40;
  };
  flip(1);
  flip(4);
  comparison.checked =
      check_nodes(comparison.graph, comparison.values, machine().numerics, Keep::first_few);
  EXPECT_THAT(comparison.failure(),
              AllOf(HasSubstr("CONV_2D"), HasSubstr("1 of 32"), HasSubstr("[0, 0, 0, 3]")));
  EXPECT_EQ(comparison.checked[4].verdict.failures, 1);
  for (const CheckedTensor& checked : comparison.checked)
    EXPECT_EQ(checked.expected.size(), kFirstFew);
}

TEST(Accuracy, CountsSaturationAndMeasuresTheErrorOfTheRest) {
  const OnnxText model{R"((float[4] x) => (int8 y) {
                            s = Constant<value = float {0.5}>()
                            z = Constant<value = int8 {27}>()
                            y = QuantizeLinear(x, s, z)
                          })",
                       {floats({4}, {1.125F, -2, 0.0625F, 80})}};
  // In steps they are 2.25, -4, 0.125, and 160, which saturates to 100.
  const Accuracy row = accuracy_by_row(model.comparison()).at(0).value();
  EXPECT_EQ(row.elements, 4);
  EXPECT_EQ(row.saturated, 1);
  EXPECT_EQ(row.max_error_steps, 0.25);
  const double noise = 0.25 * 0.25 + 0.125 * 0.125;
  EXPECT_NEAR(row.snr_db.value(), 10 * std::log10((2.25 * 2.25 + 16 + 1.0 / 64 + 1e4) / noise),
              1e-9);
}

TEST_F(Command, AccuracyAddsFiguresToEachOperatorAndChangesNothingElse) {
  work_.write("model.onnx", as_text(kModel.file()));
  ASSERT_EQ(tilesim("run model.onnx --json plain.json"), 0) << err_;
  EXPECT_THAT(out_, Not(HasSubstr("saturated")));
  ASSERT_EQ(tilesim("run model.onnx --accuracy --json full.json"), 0) << err_;
  EXPECT_THAT(out_, HasSubstr("saturated  max error  SNR dB"));

  nlohmann::json full = nlohmann::json::parse(file("full.json"));
  std::map<std::string, nlohmann::json> figures;
  for (nlohmann::json& row : full["operators"]) {
    figures[row["op"]] = row["accuracy"];
    row.erase("accuracy");
  }
  EXPECT_EQ(full, nlohmann::json::parse(file("plain.json")));
  EXPECT_TRUE(figures.at("LAYOUT").is_null());
  EXPECT_EQ(figures.at("Conv")["elements"], 32);
  EXPECT_THAT(figures.at("Conv")["max_error_steps"].get<double>(),
              AllOf(::testing::Gt(0), ::testing::Le(0.5)));
  EXPECT_EQ(figures.at("Sum")["elements"], 2 * 18);
  EXPECT_TRUE(figures.at("Sum")["max_error_steps"].is_null());
}

TEST_F(Command, AccuracyNeedsAModel) {
  work_.write("kernel.s", "halt\n");
  EXPECT_EQ(tilesim("run kernel.s --accuracy"), 2);
  EXPECT_THAT(err_, HasSubstr("accepted with --accuracy: a model"));
}

}  // namespace
}  // namespace tilesim::test
