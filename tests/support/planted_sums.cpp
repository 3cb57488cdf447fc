#include <cmath>
#include <numeric>

#include "tests/support/planted.h"

namespace tilesim::test {
namespace {

using enum DataType;

/// 24 rows of 37 codes with the zero point 5, or the same as columns.
Model rows_model(const std::string& op, Bounds codes, const Codes& output, int64_t axis = 1) {
  Model model = model_in(Format::onnx);
  Random random(3);
  Ints values(24 * 37);
  for (int64_t& value : values) value = random.between(codes.min, codes.max);
  const Dims shape = axis == 1 ? Dims{24, 37} : Dims{37, 24};
  add_reduction(model, op, given(model, quantized(int8, shape, 1, 5), values), {axis}, output);
  return model;
}

using Row = std::vector<double>;
double total(std::span<const double> row) { return std::accumulate(row.begin(), row.end(), 0.0); }
double most(std::span<const double> row) { return std::ranges::max(row); }

/// `f` gets the centred values of 37 neighbours.
Planted by_row(std::string mistake, const Model& model, double (*f)(std::span<const double>)) {
  return plant(std::move(mistake), model, [&](size_t i) {
    Row row(37);
    for (size_t j = 0; j < row.size(); ++j) {
      row[j] = static_cast<double>(model.values(0)[37 * i + j] - 5);
    }
    return f(row);
  });
}

/// Over blocks of 16, 16 and 5.
double over_blocks(std::span<const double> row, double (*f)(std::span<const double>)) {
  return f(row.first(16)) + f(row.subspan(16, 16)) + f(row.last(5));
}

double saturating_total(std::span<const double> row) {
  return std::accumulate(row.begin(), row.end(), 0.0,
                         [](double sum, double x) { return clamp8(sum + x); });
}

/// A fully connected layer, whose sums go through `add`.
Planted accumulated(std::string mistake, float scale, int64_t depth, Bounds codes,
                    double (*add)(double, double)) {
  Model model = model_in(Format::tflite);
  Random random(5);
  Ints x(depth);
  Ints w(20 * depth);
  for (Ints* values : {&x, &w}) {
    for (int64_t& value : *values) value = random.between(codes.min, codes.max);
  }
  const TensorId input = given(model, quantized(int8, {1, depth}), x);
  model.node("FULLY_CONNECTED", {input, model.constant(quantized(int8, {20, depth}), w)},
             quantized(int8, {1, 20}, scale));
  return plant(std::move(mistake), model, [&](size_t i) {
    double sum = 0;
    for (int64_t j = 0; j < depth; ++j) {
      sum = add(sum, static_cast<double>(x[j] * w[i * depth + j]));
    }
    return tflite_rescale(std::lround(sum), 1 / scale);
  });
}

}  // namespace

std::vector<Planted> planted_in_reductions() {
  using Span = std::span<const double>;
  const Bounds any = bounds_of(int8);
  const Model sum = rows_model("SUM", any, {16});
  const Model mean = rows_model("MEAN", any, {1});
  const Model max = rows_model("REDUCE_MAX", any, {4});
  const Model negative_max = rows_model("REDUCE_MAX", {-128, -100}, {1});

  Model arg_max = model_in(Format::onnx);
  const TensorId pairs =
      given(arg_max, quantized(int8, {4, 3}), {7, 1, 7, 2, 2, 0, 0, 5, 5, 9, 0, 1});
  arg_max.node("ARG_MAX", {pairs, arg_max.int32s({1}, {1})}, {int64, {4}});
  // clang-format off
  return {
      by_row("the input's zero point is removed once from the result, not from each element", sum, [](Span d) { return even((total(d) + 36 * 5) / 16); }),
      by_row("the input's zero point is removed once for each term, as if from a sum", max, [](Span d) { return even((most(d) - 36 * 5) / 4); }),
      by_row("an accumulator of 8 bits saturates", sum, [](Span d) { return even(saturating_total(d) / 16); }),
      by_row("the maximum or minimum starts from zero", negative_max, [](Span) { return 0.0; }),
      by_row("the maximum or minimum starts from zero", negative_max, [](Span) { return -5.0; }),
      by_row("maximum and minimum are confused", max, [](Span d) { return even(std::ranges::min(d) / 4); }),
      by_row("sum and mean are confused", mean, total),
      by_row("a sum is confused with a maximum or minimum", max, [](Span d) { return even(total(d) / 4); }),
      by_row("it reduces neighbouring elements, not those along the axis", rows_model("SUM", any, {16}, 0), [](Span d) { return even(total(d) / 16); }),
      by_row("padding is reduced with the data", sum, [](Span d) { return even((total(d) + 11 * (-91 - 5)) / 16); }),
      by_row("only the last block is reduced", max, [](Span d) { return even(most(d.last(5)) / 4); }),
      by_row("the blocks' extremes are added", max, [](Span d) { return over_blocks(d, [](Span b) { return even(most(b) / 4); }); }),
      by_row("partial sums are rounded and clamped to the output's type", rows_model("SUM", any, {1}), [](Span d) { return over_blocks(d, [](Span b) { return clamp8(total(b)); }); }),
      by_row("the mean is a mean of the blocks' means", mean, [](Span d) { return even(over_blocks(d, [](Span b) { return even(total(b) / static_cast<double>(b.size())); }) / 3); }),
      accumulated("an accumulator of 16 bits wraps around", 1024, 64, any, [](double sum, double x) -> double { return static_cast<int16_t>(std::lround(sum + x)); }),
      accumulated("an accumulator of 16 bits saturates", 1024, 64, any, [](double sum, double x) { return std::clamp(sum + x, -32768.0, 32767.0); }),
      accumulated("an accumulator of 24 or 32 bits overflows", 0x1p17, 1000, {90, 127}, [](double sum, double x) { return sum + x - (sum + x >= 0x1p23 ? 0x1p24 : 0); }),
      plant("the wrong one of equal extremes is chosen", arg_max, [](size_t i) { return Ints{2, 1, 2, 0}[i]; }),
  };
  // clang-format on
}

std::vector<Planted> planted_in_images() {
  // A depthwise 3 x 3 convolution over 5 x 5 pixels of 4 channels, with a scale for each.
  Model conv = model_in(Format::tflite);
  const TensorId image = conv.input(quantized(int8, {1, 5, 5, 4}, 1, -20));
  const std::vector<float> scales = {1, 2, 0.5, 4};
  const TensorId filter = conv.constant({int8, {1, 3, 3, 4}, {scales, {0, 0, 0, 0}, 3}});
  const TensorId bias = conv.int32s({4}, {900, -1500, 4000, 700});
  conv.node("DEPTHWISE_CONV_2D", {image, filter, bias}, quantized(int8, {1, 5, 5, 4}, 256),
            ConvAttributes{.sliding = {.same_padding = true}});
  const auto window = [&](size_t i, int64_t border, const auto& weight) {
    int64_t sum = 0;
    for (int64_t tap = 0; tap < 9; ++tap) {
      const auto row = static_cast<int64_t>(i) / 20 + tap / 3 - 1;
      const auto column = static_cast<int64_t>(i) / 4 % 5 + tap % 3 - 1;
      const bool inside = row >= 0 && row < 5 && column >= 0 && column < 5;
      sum += ((inside ? conv.values(image)[row * 20 + column * 4 + i % 4] : border) + 20) *
             weight(tap);
    }
    return sum;
  };
  const auto result = [&](size_t i, int64_t border, bool biased, float scale) {
    const int64_t sum =
        window(i, border, [&](int64_t tap) { return conv.values(filter)[tap * 4 + i % 4]; });
    return static_cast<double>(
        tflite_rescale(sum + (biased ? conv.values(bias)[i % 4] : 0), scale / 256));
  };
  const auto right = [&](size_t i) { return result(i, -20, true, scales[i % 4]); };

  Model pool = model_in(Format::onnx);
  pool.node("AVERAGE_POOL_2D", {given(pool, conv.type(image), conv.values(image))},
            quantized(int8, {1, 5, 5, 4}),
            PoolAttributes{.window = {3, 3}, .sliding = {.same_padding = true}});

  Model prelu = model_in(Format::onnx);
  const TensorId square = prelu.input(quantized(int8, {4, 4}));
  prelu.node("PRELU", {square, prelu.constant(quantized(int8, {4}, 0.125), {1, 2, 3, 4})},
             quantized(int8, {4, 4}));
  // clang-format off
  return {
      plant("the image's border holds the code 0, not the zero point", conv, [&](size_t i) { return result(i, 0, true, scales[i % 4]); }),
      plant("the bias is left out", conv, [&](size_t i) { return result(i, -20, false, scales[i % 4]); }),
      plant("the first channel's scale and zero point are used for all", conv, [&](size_t i) { return result(i, -20, true, 1); }),
      plant("the result wraps around instead of saturating", conv, [&](size_t i) { return wrap8(right(i)); }),
      plant("channels first and channels last are confused", conv, [&](size_t i) { return right(i % 25 * 4 + i / 25); }),
      plant("the image's border counts as data", pool, [&](size_t i) { return even(static_cast<double>(window(i, -20, [](int64_t) { return 1; })) / 9); }),
      plant("per-channel values are applied along another axis", prelu, [&](size_t i) {
        const auto x = static_cast<double>(prelu.values(square)[i]);
        const size_t row = i / 4;
        return x < 0 ? even(x * static_cast<double>(row + 1) / 8) : x;
      }),
  };
  // clang-format on
}

}  // namespace tilesim::test
