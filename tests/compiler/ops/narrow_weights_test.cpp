// Float models whose weights are stored as codes, or as float16.

#include "sim/runtime/random_inputs.h"
#include "tests/support/onnx_text.h"

namespace tilesim::test {
namespace {

/// The weights `w` of a float node, from constant codes.
struct Weights {
  std::string node;
  std::string input;
  std::string output;
  Dims shape;
  std::string attributes;
  Dims scale_shape;
  bool zeros_differ = false;
  /// The scale and zero point of a weight, by its position in their tensors.
  std::function<int64_t(int64_t)> entry = [](int64_t) { return 0; };
  std::string input_type = "float";

  [[nodiscard]] static int64_t code(int64_t i) { return i * 37 % 251; }
  [[nodiscard]] static float scale(int64_t i) { return 0.01F * static_cast<float>(i % 7 + 1); }
  [[nodiscard]] int64_t zero(int64_t i) const { return zeros_differ ? 120 + i % 9 : 128; }

  template <class Value>
  static std::string tensor(std::string_view type, std::string_view name, const Dims& shape,
                            Value value) {
    std::vector<std::string> values(shape.product());
    for (int64_t i = 0; i < shape.product(); ++i) values[i] = fmt::format("{}", value(i));
    return fmt::format("{}{} {} = {{{}}}", type, shape.empty() ? "" : bracketed(shape), name,
                       join(values));
  }
  [[nodiscard]] OnnxText model(const std::string& constants, const std::string& before) const {
    return {.graph = fmt::format("({}{} x) => (float{} y) <{}> {{ {} y = {} }}", input_type, input,
                                 output, constants, before, node),
            .opset = 21};
  }

  [[nodiscard]] OnnxText narrow() const {
    return model(
        join(std::array{tensor("uint8", "q", shape, code), tensor("float", "s", scale_shape, scale),
                        tensor("uint8", "z", scale_shape, [&](int64_t i) { return zero(i); })}),
        fmt::format("w = DequantizeLinear{}(q, s, z)", attributes));
  }
  [[nodiscard]] OnnxText wide() const {
    const auto weight = [&](int64_t i) {
      return fmt::format("{:.9e}", static_cast<float>(code(i) - zero(entry(i))) * scale(entry(i)));
    };
    return model(tensor("float", "w", shape, weight), "");
  }
};

TEST(NarrowWeights, GiveTheFloatsOfWideOnesOnEveryMachine) {
  const auto along = [](int64_t inner, int64_t size) {
    return [=](int64_t i) { return i / inner % size; };
  };
  const std::vector<Weights> all = {
      {"MatMul(x, w)", "[3,70]", "[3,21]", {70, 21}, "", {}},
      {"MatMul(x, w)", "[2,3,70]", "[2,3,21]", {70, 21}, "<axis=1>", {21}, true, along(1, 21)},
      {"MatMul(x, w)", "[2,3,9]", "[2,3,5]", {2, 9, 5}, "<axis=2>", {5}, true, along(1, 5)},
      {"Gemm<transB=1>(x, w)",
       "[3,70]",
       "[3,21]",
       {21, 70},
       "<axis=0>",
       {21},
       false,
       along(70, 21)},
      {"MatMul(x, w)",
       "[3,700]",
       "[3,5]",
       {700, 5},
       "<axis=0, block_size=32>",
       {22, 5},
       true,
       [](int64_t i) { return i / 5 / 32 * 5 + i % 5; }},
      {"Gemm<transB=1>(x, w)",
       "[3,70]",
       "[3,5]",
       {5, 70},
       "<axis=-1, block_size=16>",
       {5, 5},
       false,
       [](int64_t i) { return i / 70 * 5 + i % 70 / 16; }},
      {"Conv<group=2>(x, w)",
       "[1,6,7,7]",
       "[1,10,5,5]",
       {10, 3, 3, 3},
       "<axis=0>",
       {10},
       true,
       along(27, 10)},
      {"Conv<group=6>(x, w)",
       "[1,6,7,7]",
       "[1,12,5,5]",
       {12, 1, 3, 3},
       "<axis=0>",
       {12},
       true,
       along(9, 12)},
      {"ConvTranspose<group=2, strides=[2,2]>(x, w)",
       "[1,4,3,3]",
       "[1,6,7,7]",
       {4, 3, 3, 3},
       "<axis=1>",
       {3},
       true,
       along(9, 3)}};
  for (const Weights& weights : all) {
    const RunResult wide = weights.wide().run();
    const Program program = weights.narrow().compile();
    const auto is_codes = [&](const ConstantDecl& one) {
      return std::ssize(one.bytes) == weights.shape.product();
    };
    EXPECT_TRUE(std::ranges::any_of(program.constants, is_codes)) << weights.node;
    for (const Changes& changes :
         {Changes{},
          {"scratchpad.size=2KiB", "matrix.depthwise=false"},
          {"scratchpad.size=3KiB", "scratchpad.alignment=64", "matrix.pipelined=true"}}) {
      const Program tiled = weights.narrow().compile(changes);
      const Array x = random_input(*tiled.tensors_with(TensorRole::input)[0], 0);
      EXPECT_TRUE(run_program(tiled, {x}, {.sanitize = true}).outputs == wide.outputs)
          << weights.node << weights.attributes << join(changes);
    }
  }
}

TEST(NarrowWeights, CostAByteEachToLoad) {
  const Weights weights{"MatMul(x, w)", "[1,256]", "[1,384]", {256, 384},
                        "<axis=1>",     {384},     false,     [](int64_t i) { return i % 384; }};
  const Report narrow = weights.narrow().run().report;
  const Report wide = weights.wide().run().report;
  EXPECT_EQ(narrow.total().bytes_read, 256 * 384 + 4 * 384 + 4 * 256);
  EXPECT_EQ(wide.total().bytes_read, 4 * 256 * 384 + 4 * 256);
  EXPECT_EQ(narrow.total().events.of(Unit::vector).work.count, 0);  // the array widens them
}

TEST(NarrowWeights, OfFloat16GoToTheArrayAsTheyAre) {
  const auto run = [](const char* weights) {
    const std::string graph = fmt::format(
        "(float[1,2] x) => (float[1,2] y) <float[2,2] c = {{1, 2, 0.5, -1}}> {{ {} y = MatMul(x, "
        "w) }}",
        weights);
    return OnnxText{graph, {floats({1, 2}, {3, 5})}}.run();
  };
  const RunResult narrow = run("h = Cast<to=10>(c) w = Cast<to=1>(h)");
  const RunResult wide = run("w = Identity(c)");
  EXPECT_EQ(floats_of(narrow.outputs[0]), (Floats{5.5, 1}));
  EXPECT_EQ(narrow.report.total().bytes_read, wide.report.total().bytes_read - 8);
  const RunResult turned = run("h = Cast<to=10>(c) f = Cast<to=1>(h) w = Transpose(f)");
  EXPECT_EQ(floats_of(turned.outputs[0]), (Floats{13, -3.5}));
  EXPECT_EQ(turned.report.total().bytes_read, narrow.report.total().bytes_read);
}

TEST(NarrowWeights, OfATableAreWidenedOnlyOncePicked) {
  const auto row = [](int64_t i) { return i / 64; };
  const auto column = [](int64_t i) { return i % 64; };
  const std::vector<Weights> all = {
      {"Gather(w, x)", "[2,3]", "[2,3,64]", {40, 64}, "", {}},
      {"Gather(w, x)", "[2,3]", "[2,3,64]", {40, 64}, "<axis=0>", {40}, true, row},
      {"Gather(w, x)", "[2,3]", "[2,3,64]", {40, 64}, "<axis=1>", {64}, false, column},
      {"Gather<axis=1>(w, x)", "[5]", "[40,5]", {40, 64}, "<axis=0>", {40}, false, row},
      {"Gather<axis=1>(w, x)", "[5]", "[40,5]", {40, 64}, "<axis=1>", {64}, true, column}};
  for (Weights weights : all) {
    weights.input_type = "int32";
    const Program program = weights.narrow().compile();
    const Array x = random_input(*program.tensors_with(TensorRole::input)[0], 0);
    const RunResult narrow = run_program(program, {x}, {.sanitize = true});
    const RunResult wide = run_program(weights.wide().compile(), {x});
    EXPECT_TRUE(narrow.outputs == wide.outputs) << weights.attributes;
    EXPECT_LT(narrow.report.total().bytes_read, wide.report.total().bytes_read * 2 / 3);
  }
}

}  // namespace
}  // namespace tilesim::test
