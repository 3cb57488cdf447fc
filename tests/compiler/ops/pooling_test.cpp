#include <cmath>

#include "tests/support/coding.h"

namespace tilesim::test {
namespace {

using enum DataType;

struct Pool {
  Dims input;  // batch, channels, rows, columns
  Pair outputs;
  PoolAttributes attributes;
  Activation activation;

  [[nodiscard]] Dims output() const { return input.part(0, 2).followed_by(Dims(outputs)); }

  /// The positions of a window's taps in the input, or with `padding` those in the padding too.
  [[nodiscard]] std::vector<Dims> taps(const Dims& out, bool padding = false) const {
    std::vector<Dims> found;
    for_each_index(Dims(attributes.window), [&](const Dims& tap) {
      Dims at = out;
      for (const size_t i : {0, 1}) {
        at[i + 2] = out[i + 2] * attributes.sliding.step.at(i) +
                    tap[i] * attributes.sliding.dilation.at(i) -
                    attributes.sliding.pad_before.at(i);
        const int64_t end = input[i + 2] + (padding ? attributes.sliding.pad_after.at(i) : 0);
        if ((at[i + 2] < 0 && !padding) || at[i + 2] >= end) return;
      }
      found.push_back(at);
    });
    return found;
  }
};

std::vector<Pool> pools() {
  std::vector<Pool> all = {
      {{2, 3, 6, 7},
       {4, 4},
       PoolAttributes{.window = {3, 2},
                      .sliding = {.step = {2, 2},
                                  .pad_before = {1, 0},
                                  .pad_after = {1, 0},
                                  .ceil_mode = true}}},
      {{1, 18, 5, 6},
       {4, 4},
       PoolAttributes{.window = {2, 3},
                      .sliding = {.dilation = {3, 2}, .pad_before = {1, 2}, .pad_after = {1, 0}}},
       {0}},
      {{1, 2, 30, 50},
       {2, 1},
       PoolAttributes{.window = {29, 52}, .sliding = {.pad_after = {0, 2}}}}};
  for (Pool& pool : all) pool.attributes.sliding.channels_first = true;
  return all;
}

Model onnx_model() {
  Model model;
  model.graph.dialect = dialect_of(Format::onnx);
  return model;
}

/// Quantized results have steps twice as large as the input's, and another zero point.
TensorType result_of(const Coding& coding, const Dims& shape) {
  if (!coding.has_scales) return {coding.data, shape};
  return quantized(coding.result, shape, 2 * coding.data_type({}).quantization.scale(), -9);
}

void expect_averages(const Coding& coding, const Pool& pool) {
  SCOPED_TRACE(coding.name + bracketed(pool.input));
  Model model = onnx_model();
  const TensorId x = add_random(model, coding.data_type(pool.input));
  const TensorType result = result_of(coding, pool.output());
  model.node("AVERAGE_POOL_2D", {x}, result, {pool.attributes, pool.activation});
  Ints expected;
  for_each_index(pool.output(), [&](const Dims& out) {
    double sum = 0;
    for (const Dims& at : pool.taps(out)) {
      sum += centred_at(model, x, at);
      if (!coding.has_scales) sum = static_cast<float>(sum);
    }
    const auto count = static_cast<double>(pool.taps(out, pool.attributes.count_padding).size());
    const double mean = sum / (coding.has_scales ? 2 * count : count);
    expected.push_back(stored_as(result, std::max<double>(mean, pool.activation.min)));
  });
  model.expect_everywhere(expected);
}

TEST(OnnxPools, AveragesCountThePaddingIfAskedButNeverAnOverhang) {
  for (const Coding& coding : codings()) {
    if (coding.format != Format::onnx || coding.result == int32) continue;
    for (Pool pool : pools()) {
      expect_averages(coding, pool);
      pool.attributes.count_padding = true;
      expect_averages(coding, pool);
    }
    expect_averages(coding,
                    {{1, 2, 2, 2},
                     {3, 2},
                     PoolAttributes{.window = {2, 1},
                                    .sliding = {.pad_before = {2, 0}, .channels_first = true},
                                    .count_padding = true}});
  }
}

void expect_maxima(const Coding& coding, const Pool& pool) {
  SCOPED_TRACE(coding.name + bracketed(pool.input));
  Model model = onnx_model();
  const TensorId x = add_random(model, coding.data_type(pool.input));
  const TensorType result = result_of(coding, pool.output());
  model.node("MAX_POOL_2D", {x}, result, {pool.attributes, pool.activation});
  Ints maxima;
  Ints indices;
  const auto value = [&](const Dims& at) { return centred_at(model, x, at); };
  for_each_index(pool.output(), [&](const Dims& out) {
    const Dims at = std::ranges::max(pool.taps(out), {}, value);  // the first of equals
    const double steps = value(at) / (coding.has_scales ? 2 : 1);
    maxima.push_back(stored_as(result, std::max<double>(steps, pool.activation.min)));
    Dims pitch = dense_strides(pool.input, int8);
    if (pool.attributes.column_major) pitch = {pitch[0], pitch[1], 1, pool.input[2]};
    indices.push_back(at.dot(pitch));
  });
  model.expect_everywhere(maxima);

  model.graph.outputs = {model.graph.add({"indices", "indices", {int64, pool.output()}})};
  model.graph.nodes[0].outputs.push_back(model.graph.outputs[0]);
  model.expect_everywhere(indices);
}

TEST(OnnxPools, MaximaAreRescaledAndTheirIndicesAreThoseOfTheFirst) {
  bool column_major = false;
  for (const Coding& coding : codings()) {
    if (coding.format != Format::onnx) continue;
    for (Pool pool : pools()) {
      pool.attributes.column_major = column_major = !column_major;
      expect_maxima(coding, pool);
    }
  }
}

TEST(OnnxPools, TakeOneSpatialAxisAndWideIntegers) {
  constexpr int64_t kLarge = int64_t{1} << 40;
  Model model = onnx_model();
  const TensorId x =
      model.input({int64, {1, 2, 3}}, array_of(int64, {1, 2, 3}, {1, kLarge, 2, -kLarge, -5, -4}));
  model.node(
      "MAX_POOL_2D", {x}, {int64, {1, 2, 3}},
      PoolAttributes{.window = {1, 2}, .sliding = {.pad_before = {0, 1}, .channels_first = true}});
  model.expect_everywhere({1, kLarge, kLarge, -kLarge, -5, -4});
}

TEST(OnnxPools, RefuseAWindowOfNothingButPadding) {
  for (const std::string op : {"AVERAGE_POOL_2D", "MAX_POOL_2D"}) {
    Model model = onnx_model();
    model.node(op, {add_random(model, {float32, {1, 1, 2}})}, {float32, {1, 1, 3}},
               PoolAttributes{.sliding = {.pad_after = {0, 1}, .channels_first = true}});
    EXPECT_THAT(error_of([&] { return model.compile(); }),
                HasSubstr("the window of output column 2 holds only padding"));
  }
}

TEST(TflitePools, AverageInt16CodesWithTiesAwayFromZero) {
  Model model;
  const TensorType type = quantized(int16, {1, 1, 6, 1});
  const TensorId x = model.input(type, array_of(int16, type.shape, {32767, 32766, -3, -2, 2, 3}));
  model.node("AVERAGE_POOL_2D", {x}, quantized(int16, {1, 1, 3, 1}),
             PoolAttributes{.window = {1, 2}, .sliding = {.step = {1, 2}}});
  model.expect_everywhere({32767, -3, 3});
}

}  // namespace
}  // namespace tilesim::test
