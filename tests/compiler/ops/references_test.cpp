// numerics.reference. Recorded values are from the reference kernels of TensorFlow Lite 2.19.1,
// LiteRT 2.4.1 and TFLite Micro of October 2026, in that order.

#include "isa/program/checks.h"
#include "isa/program/program_file.h"
#include "tests/support/one_node.h"

namespace tilesim::test::one_node {
namespace {

using enum DataType;

Changes under(size_t reference) {
  return {fmt::format("numerics.reference={}", kTfliteReferenceNames.at(reference))};
}

/// The built-in reference has to admit the results too.
void expect_under(const Model& model, size_t reference, const Reals& expected) {
  SCOPED_TRACE(kTfliteReferenceNames.at(reference));
  EXPECT_THAT(results_of(model, under(reference)),
              ::testing::Pointwise(::testing::NanSensitiveDoubleEq(), expected));
  EXPECT_EQ(model.comparison(under(reference)).failure(), "");
}

/// A second operand is the code 1.
struct Recorded {
  std::string op;
  DataType element;
  std::array<float, 3> scales;  // of x, of a second operand if there is one, and of the result
  Reals x;
  std::array<Reals, 3> results;
  float parameter = 0;

  [[nodiscard]] Model model() const {
    const bool matrices = op == "BATCH_MATMUL" || op == "FULLY_CONNECTED";
    const Dims shape = matrices ? Dims{std::ssize(x), 1} : Dims{1, std::ssize(x)};
    std::vector<Given> inputs = {{quantized(element, shape, scales[0]), x}};
    if (scales[1] != 0) inputs.push_back({quantized(element, {1, 1}, scales[1]), {1}});
    NodeOptions options;
    if (op == "SOFTMAX") options.attributes = SoftmaxAttributes{.beta = parameter};
    if (op == "LEAKY_RELU") options.attributes = AlphaAttributes{parameter};
    if (op.starts_with("RELU")) options.activation.min = 0;
    if (op == "RELU6") options.activation.max = 6;
    return model_of(Format::tflite, op, inputs,
                    quantized(element, shape, scales[2], op == "LOGISTIC" ? -128 : 0), options);
  }
};

TEST(References, EachGivesItsOwnRuntimesCodes) {
  const std::vector<Recorded> all = {
      {"ABS", int8, {0.0276F, 0, 0.0184F}, {-83, 83}, {{{125, 125}, {124, 124}, {124, 124}}}},
      {"RELU", int8, {0.0546F, 0, 0.1456F}, {6, 126}, {{{3, 48}, {2, 47}, {2, 47}}}},
      {"RELU6",
       int8,
       {0.1F, 0, 0.05F},
       {-3, 5, 59, 61, 127},
       {{{0, 10, 118, 120, 120}, {0, 10, 118, 120, 120}, {0, 5, 59, 60, 60}}}},
      {"LEAKY_RELU",
       int8,
       {0.5F, 0, 0.5F},
       {-5, -3, -1, 3},
       {{{3, 2, 1, 3}, {2, 1, 0, 3}, {2, 1, 0, 3}}},
       -0.5F},
      {"LEAKY_RELU",
       int16,
       {0.5F, 0, 0.5F},
       {-5001, -3, -1, 3},
       {{{2501, 2, 1, 3}, {2500, 1, 0, 3}, {2500, 1, 0, 3}}},
       -0.5F},
      {"MUL", int8, {0.0662F, 0.0321F, 0.00141668F}, {1, 83}, {{{2, 125}, {1, 124}, {1, 124}}}},
      {"PRELU",
       int8,
       {0.0345F, 1.0F / 12, 0.0115F},
       {-125, -1},
       {{{-31, 0}, {-32, -1}, {-32, -1}}}},
      {"DIV", int8, {0.0713F, 0.0493F, 0.964165F}, {3, 83}, {{{4, 124}, {5, 125}, {5, 125}}}},
      {"BATCH_MATMUL",
       int8,
       {0.0571F, 0.0216F, 0.00246672F},
       {-127, -1},
       {{{-63, 0}, {-64, -1}, {-64, -1}}}},
      {"FULLY_CONNECTED",
       int8,
       {0.0434F, 0.0323F, 0.00560728F},
       {-125, -1, 1, 125},
       {{{-31, 0, 1, 32}, {-31, 0, 0, 31}, {-32, -1, 1, 32}}}},
      {"RSQRT",
       int8,
       {0.0887F, 0, 0.029845985F},
       {1, 2, 3},
       {{{112, 80, 65}, {113, 80, 65}, {113, 80, 65}}}},
      {"RSQRT",
       int16,
       {0.001F, 0, 0.001F},
       {0, 1, 2, 77, 1000, 32767},
       {{{25860, 25679, 25499, 11957, 1000, 175},
         {25860, 25679, 25499, 11957, 1000, 175},
         {32767, 31623, 22361, 3604, 1000, 175}}}},
      {"HARD_SWISH", int8, {0.0574F, 0, 0.06502284F}, {81}, {{{72}, {72}, {71}}}},
      {"LOGISTIC",
       int8,
       {0.009718045F, 0, 0x1p-8F},
       {-127, -50, 0, 50},
       {{{-70, -30, 0, 31}, {-70, -30, 0, 31}, {-70, -30, 0, 30}}}},
      {"TANH",
       int8,
       {0.0072555062F, 0, 0x1p-7F},
       {-127, -50, 0, 50},
       {{{-93, -45, 0, 45}, {-93, -45, 0, 45}, {-93, -44, 0, 44}}}},
      {"SOFTMAX",
       int16,
       {0.00021228098F, 0, 0x1p-15F},
       {-18610, 59, 19221, 4509, -20931, 11724, -19520, 4668},
       {{{8, 428, 24991, 1101, 5, 5090, 7, 1138},
         {8, 428, 24991, 1101, 5, 5090, 7, 1138},
         {8, 428, 24990, 1101, 5, 5089, 7, 1138}}},
       1.0F},
  };
  for (const Recorded& one : all) {
    SCOPED_TRACE(one.op);
    for (size_t i = 0; i < one.results.size(); ++i) expect_under(one.model(), i, one.results.at(i));
  }
}

TEST(References, MicroMakesAnLstmOfItsOperators) {
  constexpr int64_t kCells = 3;
  const auto pattern = [](int64_t count, int64_t step, int64_t first) {
    Ints codes(count);
    for (int64_t i = 0; i < count; ++i) codes[i] = (first + i * step) % 255 - 127;
    return codes;
  };
  Model model;
  std::vector<std::optional<TensorId>> inputs(25);
  inputs[0] = model.input(quantized(int8, {1, 8, 2}, 0.02F),
                          array_of(int8, {1, 8, 2}, pattern(16, 101, 0)));
  for (int64_t i = 0; i < 8; ++i) {
    const Dims shape = {kCells, i < 4 ? 2 : kCells};
    inputs[1 + i] =
        model.constant(quantized(int8, shape, 0.004F), pattern(shape.product(), 37, 59 * i));
  }
  std::fill_n(&inputs[12], 4, model.int32s({kCells}, Ints(kCells)));
  inputs[18] = model.constant(quantized(int8, {1, kCells}, 0x1p-10F), Ints(kCells));
  inputs[19] = model.constant(quantized(int16, {1, kCells}, 0x1p-11F), Ints(kCells));
  inputs[24] = model.constant(quantized(int8, {0}, 0x1p-10F), {});
  model.node("UNIDIRECTIONAL_SEQUENCE_LSTM", {}, quantized(int8, {1, 8, kCells}, 0x1p-10F));
  model.graph.nodes[0].inputs = inputs;

  Reals codes = {9,  -111, 127, -38, -128, 39,   24,  45,  -128, 51, 90, -128,
                 45, 11,   90,  -3,  111,  -102, -53, -60, -60,  9,  98, -128};
  expect_under(model, 0, codes);
  expect_under(model, 1, codes);
  codes[9] = 52;
  codes[14] = 91;
  expect_under(model, 2, codes);
}

/// Each row is one sum: the int16 or int8 input times a weight of 1, plus the bias.
void expect_float64_rounding(DataType element, float step, const std::vector<float>& scales,
                             int64_t bias) {
  const auto units = std::ssize(scales);
  Given x = every_code(element, 1, 0);
  if (element == int16) x.stored = Reals(x.stored.begin() + 32268, x.stored.begin() + 33268);
  x.type.shape = {std::ssize(x.stored), 1};
  const Given weights{{int8, {units, 1}, {scales, Ints(units)}}, Reals(units, 1)};
  const Given biases =
      row_of(element == int16 ? int64 : int32, Reals(units, static_cast<double>(bias)));
  const TensorType result = quantized(element, {x.type.shape[0], units}, step);
  Reals expected;
  for (const double code : x.stored) {
    for (const double scale : scales) {
      const int64_t steps = std::llround((code + static_cast<double>(bias)) * (scale / step));
      expected.push_back(
          static_cast<double>(std::clamp(steps, bounds_of(element).min, bounds_of(element).max)));
    }
  }
  SCOPED_TRACE(fmt::format("{} / {} with bias {}", scales[0], step, bias));
  expect_under(model_of(Format::tflite, "FULLY_CONNECTED", {x, weights, biases}, result), 1,
               expected);
}

TEST(References, LitertRoundsAFloat64Product) {
  // Ties of real arithmetic, which a float64 product meets or misses: 49 x (1 / 98) is under 0.5.
  for (const float step : {2, 6, 10, 14, 22, 98, 206}) {
    for (const DataType element : {int8, int16}) {
      expect_float64_rounding(element, step, {1}, 0);
      expect_float64_rounding(element, step, {1, 3, 5, 0x1p-60F, 0x1p14F, 1e6F}, 0);
    }
  }
  // Sums so long that a 31-bit multiplier cannot place their steps.
  for (const int64_t result : {0, 1, 1000, 32000, -20001}) {
    const float step = 987654.3F * 1024;
    const auto edge = static_cast<int64_t>((static_cast<double>(result) + 0.5) * step / 0.7F);
    expect_float64_rounding(int16, step, {0.7F}, edge);
  }
}

TEST(References, LitertsOrdinaryInt8LayersTakeTheSameCycles) {
  Model model;
  model.node("FULLY_CONNECTED",
             {model.input(quantized(int8, {4, 64}, 0.03F)),
              model.constant(quantized(int8, {16, 64}, 0.004F))},
             quantized(int8, {4, 16}, 0.11F));
  EXPECT_EQ(model.run(under(1)).report.total().cycles(), model.run().report.total().cycles());
}

TEST(References, OnlyMicroDropsALeadingNanOverAllAxes) {
  const Given x = row_of(float32, {kNan, -2});
  const Model largest =
      model_of(Format::tflite, "REDUCE_MAX", {x, {{int32, {1}}, {0}, true}}, {float32, {}});
  expect_under(largest, 0, {kNan});
  expect_under(largest, 1, {kNan});
  expect_under(largest, 2, {-2});
}

TEST(References, AFoldedNodeFollowsThemToo) {
  const Given x{quantized(int8, {2}, 0.5F), {-5, -3}, true};
  const Model model =
      model_of(Format::tflite, "LEAKY_RELU", {x}, x.type, AlphaAttributes{.alpha = -0.5F});
  EXPECT_EQ(model.output(), (Ints{3, 2}));
  EXPECT_EQ(model.output(under(1)), (Ints{2, 1}));
}

TEST(References, AnOnnxModelIsTheSameUnderAll) {
  const Given x = every_code(int8, 0.1F, 0);
  const Model model =
      model_of(Format::onnx, "CLAMP", {x}, quantized(int8, x.type.shape, 0.05F), Activation{0, 6});
  for (const size_t i : {1, 2}) expect_under(model, i, results_of(model));
}

TEST(References, AProgramRunsOnlyUnderItsOwn) {
  const Given x = row_of(float32, {1});
  const Program program =
      load_program(save_program(model_of(Format::tflite, "ABS", {x}, x.type).compile(under(1))));
  EXPECT_EQ(error_of([&] { check_fit(program, machine()); }),
            "it was built for numerics.reference = litert, but the setting is tflite-2.19");
}

}  // namespace
}  // namespace tilesim::test::one_node
