#include "tests/support/model.h"

namespace tilesim::test {
namespace {

using enum DataType;

struct ConvolutionCase {
  std::string name;
  Dims input;
  Dims filter;  // a leading 1 makes it depthwise
  Dims output;
  ConvAttributes attributes;
  Pair pad{};
  DataType type = int8;
};

/// One convolution, with the plain loops that it must equal.
class Layer {
 public:
  explicit Layer(const ConvolutionCase& shapes) : case_(shapes), depthwise_(shapes.filter[0] == 1) {
    const int64_t centre = shapes.type == uint8 ? 128 : 0;
    TensorType filter = quantized(shapes.type, shapes.filter, 0.01F, centre == 0 ? 0 : 140);
    for (int64_t k = 1; k < shapes.output[3] && shapes.type == int8; ++k) {
      filter.quantization.scales.push_back(0.01F + 0.0003F * static_cast<float>(k));
      filter.quantization.zero_points.push_back(0);
      filter.quantization.axis = depthwise_ ? 3 : 0;
    }
    x_ = model.input(quantized(shapes.type, shapes.input, 0.03F, centre + 9));
    w_ = model.constant(filter);
    bias_ = model.constant({int32, {shapes.output[3]}});
    y_ = model.node(depthwise_ ? "DEPTHWISE_CONV_2D" : "CONV_2D", {x_, w_, bias_},
                    quantized(shapes.type, shapes.output, 0.4F, centre - 5), shapes.attributes);
  }

  [[nodiscard]] Ints expected(int64_t saturate_at = INT32_MAX) const {
    Ints codes;
    for_each_index(case_.output, [&](const Dims& out) {
      int64_t sum = 0;
      for (const int64_t term : terms(out)) {
        sum = std::clamp(sum + term, -saturate_at - 1, saturate_at);
      }
      const float weight_scale = model.type(w_).quantization.scale(out[3]);
      const double product =
          case_.type == uint8 ? 0.03F * weight_scale : double{0.03F} * weight_scale;
      codes.push_back(to_code(tflite_rescale(sum, product / 0.4F), model.type(y_)));
    });
    return codes;
  }

  Model model;

 private:
  [[nodiscard]] int64_t centred(TensorId id, const Dims& index) const {
    const TensorType& type = model.type(id);
    return model.values(id).at(index.dot(dense_strides(type.shape, int8))) -
           type.quantization.zero_point();
  }

  [[nodiscard]] Ints terms(const Dims& out) const {
    const int64_t depth = depthwise_ ? 1 : case_.filter[3];
    const int64_t group = out[3] / (case_.output[3] / (case_.input[3] / depth));
    const Sliding& given = case_.attributes.sliding;
    Ints products;
    for_each_index({case_.filter[1], case_.filter[2], depth}, [&](const Dims& tap) {
      const int64_t y = out[1] * given.step[0] + tap[0] * given.dilation[0] - case_.pad[0];
      const int64_t x = out[2] * given.step[1] + tap[1] * given.dilation[1] - case_.pad[1];
      if (y < 0 || x < 0 || y >= case_.input[1] || x >= case_.input[2]) return;
      const Dims weight =
          depthwise_ ? Dims{0, tap[0], tap[1], out[3]} : Dims{out[3]}.followed_by(tap);
      products.push_back(centred(x_, {out[0], y, x, group * depth + tap[2]}) * centred(w_, weight));
    });
    products.push_back(model.values(bias_)[out[3]]);
    return products;
  }

  ConvolutionCase case_;
  bool depthwise_;
  TensorId x_, w_, bias_, y_;
};

std::vector<ConvolutionCase> cases() {
  const ConvAttributes same{.sliding = {.same_padding = true}};
  const ConvAttributes strided{.sliding = {.step = {2, 3}, .same_padding = true}};
  return {
      {"Same", {2, 7, 9, 17}, {18, 3, 3, 17}, {2, 7, 9, 18}, same, {1, 1}},
      {"StridedEvenKernel", {1, 9, 10, 3}, {33, 2, 4, 3}, {1, 5, 4, 33}, strided, {0, 1}, uint8},
      {"Dilated",
       {1, 6, 8, 16},
       {5, 3, 3, 16},
       {1, 6, 8, 5},
       ConvAttributes{.sliding = {.dilation = {7, 2}, .same_padding = true}},
       {7, 2}},
      {"PointwiseStrided", {3, 5, 7, 40}, {24, 1, 1, 40}, {3, 3, 3, 24}, strided},
      {"Grouped", {1, 5, 5, 15}, {6, 3, 3, 5}, {1, 3, 3, 6}, {}},
      {"FilterLargerThanTheScratchpad", {1, 4, 4, 300}, {3, 4, 3, 300}, {1, 1, 2, 3}, {}},
      {"Depthwise", {2, 8, 9, 35}, {1, 3, 3, 35}, {2, 8, 9, 35}, same, {1, 1}},
      {"DepthwiseMultiplier", {1, 7, 8, 5}, {1, 5, 3, 15}, {1, 4, 3, 15}, strided, {2, 0}, uint8},
      {"DepthwiseOneChannel", {1, 6, 33, 1}, {1, 4, 4, 20}, {1, 3, 30, 20}, {}},
  };
}

class Convolutions : public ::testing::TestWithParam<size_t> {};

TEST_P(Convolutions, EqualPlainLoopsOnEveryMachine) {
  const Layer layer(cases()[GetParam()]);
  layer.model.expect_everywhere(layer.expected());
}

TEST_P(Convolutions, KeepTheOrderOfASaturatingSum) {
  const Layer layer(cases()[GetParam()]);
  ASSERT_NE(layer.expected(16383), layer.expected());
  layer.model.expect_everywhere(layer.expected(16383),
                                {"numerics.accumulator_bits=15", "numerics.overflow=saturate"});
}

INSTANTIATE_TEST_SUITE_P(All, Convolutions, ::testing::Range<size_t>(0, cases().size()),
                         [](const auto& test) { return cases()[test.param].name; });

TEST(FullyConnected, TakesWeightsFromRunTimeAndAPaddedInput) {
  Model model;
  const TensorId x = model.input(quantized(int8, {2, 50, 7}));
  const TensorId w = model.input(quantized(int8, {5, 350}, 1, 3));
  const TensorId magnitudes = model.node("ABS", {x}, quantized(int8, {2, 50, 7}));
  const TensorId y = model.node("FULLY_CONNECTED", {magnitudes, w},
                                quantized(int8, {2, 5}, 2048, -7), Activation{.min = 0});
  Ints expected;
  for (size_t i = 0; i < 10; ++i) {
    int64_t sum = 0;
    for (size_t d = 0; d < 350; ++d) {
      sum += std::min<int64_t>(std::abs(model.values(x)[i / 5 * 350 + d]), 127) *
             (model.values(w)[i % 5 * 350 + d] - 3);
    }
    expected.push_back(
        to_code(std::max<int64_t>(tflite_rescale(sum, 1.0 / 2048), 0), model.type(y)));
  }
  model.expect_everywhere(expected);
}

TEST(BatchMatMul, AttentionHeadsAreReadWhereTheyLie) {
  Model model;
  const auto heads = [&](TensorId rows, const Ints& order, const Dims& shape) {
    return model.node("TRANSPOSE", {rows, model.int32s({4}, order)}, quantized(int8, shape));
  };
  const TensorId queries = model.input(quantized(int8, {2, 5, 3, 4}));  // batch, token, head, depth
  const TensorId keys = model.input(quantized(int8, {2, 6, 3, 4}));
  const TensorId left = heads(queries, {0, 2, 1, 3}, {2, 3, 5, 4});
  const TensorId y = model.node("BATCH_MATMUL", {left, heads(keys, {0, 2, 3, 1}, {2, 3, 4, 6})},
                                quantized(int8, {2, 3, 5, 6}, 256));
  Ints expected;
  for_each_index(model.type(y).shape, [&](const Dims& at) {
    int64_t sum = 0;
    for (int64_t d = 0; d < 4; ++d) {
      sum += model.values(queries)[((at[0] * 5 + at[2]) * 3 + at[1]) * 4 + d] *
             model.values(keys)[((at[0] * 6 + at[3]) * 3 + at[1]) * 4 + d];
    }
    expected.push_back(to_code(tflite_rescale(sum, 1.0 / 256), model.type(y)));
  });
  model.expect_everywhere(expected);
  EXPECT_EQ(model.run().report.total().bytes_written, std::ssize(expected));
}

TEST(BatchMatMul, ABatchThatSharesItsWeightsCostsWhatOneTallMatrixDoes) {
  const auto compute_cycles = [](const Dims& rows) {
    Model model;
    const TensorId x = model.input(quantized(int8, rows.followed_by({32})));
    model.node("BATCH_MATMUL", {x, model.constant(quantized(int8, {32, 16}))},
               quantized(int8, rows.followed_by({16})));
    return model.run().report.total().compute.count;
  };
  EXPECT_EQ(compute_cycles({4, 8, 2}), compute_cycles({64}));
}

TEST(TransposeConv, SamePaddingCropsTheResultAndNoInsertedZeroIsMultiplied) {
  Model model;
  const TensorId x =
      model.input(quantized(int8, {1, 1, 2, 1}), array_of(int8, {1, 1, 2, 1}, {1, 10}));
  const TensorId w = model.constant(quantized(int8, {1, 1, 4, 1}), {1, 2, 3, 4});
  const TensorId shape = model.int32s({4}, {1, 1, 4, 1});
  model.node("TRANSPOSE_CONV", {x, w}, quantized(int8, {1, 1, 4, 1}),
             ConvAttributes{.sliding = {.step = {1, 2}, .same_padding = true}});
  model.graph.nodes[0].inputs = {x, w, std::nullopt, shape};
  model.expect_everywhere({2, 13, 24, 30});  // of 1, 2, 13, 24, 30, 40
  EXPECT_EQ(model.run().report.total().macs, 2 * 4);
}

TEST(WeightedSums, RefusalsNameWhatTheyFound) {
  const auto refusal = [](const std::string& op, const TensorType& x, const TensorType& w,
                          const TensorType& y) {
    Model model;
    model.node(op, {model.input(x, {}), model.input(w, {})}, y);
    return error_of([&] { return model.compile(); });
  };
  const Dims pixel = {1, 1, 1, 2};
  const auto codes = [](const Dims& shape) { return quantized(int8, shape); };
  EXPECT_THAT(refusal("CONV_2D", {float32, pixel}, codes({2, 1, 1, 2}), {float32, pixel}),
              HasSubstr("the filter is int8"));
  EXPECT_THAT(refusal("BATCH_MATMUL", {int8, {2, 2}}, codes({2, 2}), {int32, {2, 2}}),
              HasSubstr("the input has no scale, but the filter or the output has"));
  EXPECT_THAT(refusal("BATCH_MATMUL", codes({2, 3}), codes({2, 3}), codes({2, 3})),
              HasSubstr("sum over 3 and 2"));
  EXPECT_THAT(refusal("BATCH_MATMUL", codes({3}), codes({3, 2}), codes({2})),
              HasSubstr("input 0 has shape [3]; accepted: 2 axes or more"));
  EXPECT_THAT(refusal("TRANSPOSE_CONV", codes(pixel), codes({3, 1, 1, 2}), codes(pixel)),
              HasSubstr("shapes [1, 1, 1, 2], [3, 1, 1, 2] and [1, 1, 1, 2]"));
}

}  // namespace
}  // namespace tilesim::test
