#include <cmath>

#include "tests/support/elements.h"

namespace tilesim::test {
namespace {

using enum DataType;
using enum Sampling::Grid;
using Nearest = Sampling::Nearest;

/// The real position that an output's index stands for, kept within the image.
double source_of(int64_t index, int64_t input, int64_t output, Sampling::Grid grid) {
  const auto ratio = [](int64_t a, int64_t b) {
    return static_cast<double>(a) / static_cast<double>(b);
  };
  const double position = grid == asymmetric ? ratio(index * input, output)
                          : grid == align_corners
                              ? ratio(index * (input - 1), output - 1)
                              : ratio((2 * index + 1) * input, 2 * output) - 0.5;
  return std::clamp(position, 0.0, static_cast<double>(input - 1));
}

/// A model that resizes random codes, and the real numbers that it should give.
struct Resized {
  Resized(Format format, const std::string& op, const TensorType& input, const TensorType& output,
          const Sampling& sampling)
      : model(model_in(format)),
        x(model.input(input)),
        rows(format == Format::onnx ? 2 : 1),
        shape(output.shape),
        grid(sampling.grid) {
    model.node(op, {x, model.int32s({2}, {shape[rows], shape[rows + 1]})}, output,
               resizing(format, sampling, format == Format::onnx));
  }

  [[nodiscard]] double position(const Dims& at, size_t axis) const {
    return source_of(at[axis], model.type(x).shape[axis], shape[axis], grid);
  }

  /// Each pixel within 1 of the position counts by how near it is.
  [[nodiscard]] double blend(const Dims& at) const {
    double sum = 0;
    for_each_index(model.type(x).shape.part(rows, rows + 2), [&](const Dims& pixel) {
      Dims source = at;
      double weight = 1;
      for (size_t i = 0; i < 2; ++i) {
        source[rows + i] = pixel[i];
        weight *=
            std::max(1 - std::abs(position(at, rows + i) - static_cast<double>(pixel[i])), 0.0);
      }
      sum += weight * static_cast<double>(element(model, x, source));
    });
    return sum;
  }

  Model model;
  TensorId x;
  size_t rows;
  Dims shape;
  Sampling::Grid grid;
};

TEST(ResizeNearest, FollowsEachGridAndRule) {
  const std::vector<std::pair<Nearest, double (*)(double)>> rules = {
      {Nearest::floor, [](double at) { return std::floor(at); }},
      {Nearest::ceil, [](double at) { return std::ceil(at); }},
      {Nearest::ties_down, [](double at) { return std::ceil(at - 0.5); }},
      {Nearest::ties_up, [](double at) { return std::floor(at + 0.5); }}};
  for (const Sampling::Grid grid : {asymmetric, half_pixel, align_corners}) {
    for (const auto& [rule, rounded] : rules) {
      for (const Dims& shape : {Dims{2, 3, 12, 14}, Dims{2, 3, 3, 31}, Dims{2, 3, 17, 4}}) {
        const Resized resized(Format::onnx, "RESIZE_NEAREST_NEIGHBOR", {int32, {2, 3, 6, 7}},
                              {int32, shape}, {grid, rule});
        const Ints expected = tabulate(shape, [&](Dims at) {
          for (const size_t axis : {2, 3})
            at[axis] = std::llround(rounded(resized.position(at, axis)));
          return element(resized.model, resized.x, at);
        });
        EXPECT_EQ(resized.model.output(), expected);
        EXPECT_EQ(resized.model.output({"scratchpad.size=1400"}), expected);
      }
    }
  }
}

Ints resized_row(Format format, const std::string& op, DataType type, const Ints& row,
                 int64_t columns, const Sampling& sampling) {
  Model model = model_in(format);
  const TensorId x = given_input(model, quantized(type, {1, 1, std::ssize(row), 1}), row);
  model.node(op, {x, model.int32s({2}, {1, columns})}, quantized(type, {1, 1, columns, 1}),
             resizing(format, sampling));
  return model.output();
}

TEST(ResizeNearest, TakesPositionsFromTheFormat) {
  const auto picks = [](Format format, int64_t columns, const Sampling& sampling) {
    return resized_row(format, "RESIZE_NEAREST_NEIGHBOR", int8, {0, 1, 2, 3}, columns, sampling);
  };
  EXPECT_EQ(picks(Format::tflite, 6, {}), (Ints{0, 0, 1, 2, 2, 3}));
  EXPECT_EQ(picks(Format::tflite, 2, {half_pixel, Nearest::ties_up}), (Ints{1, 3}));
  EXPECT_EQ(picks(Format::tflite, 3, {align_corners, Nearest::ties_up}), (Ints{0, 2, 3}));
  EXPECT_EQ(picks(Format::onnx, 1, {pytorch_half_pixel}), (Ints{0}));
  EXPECT_EQ(picks(Format::onnx, 2, {.factors = {1, 0.6F}}), (Ints{0, 1}));
  EXPECT_EQ(picks(Format::onnx, 2, {}), (Ints{0, 2}));
}

TEST(ResizeBilinear, RoundsOnceWhereTheWeightsAreExact) {
  const std::vector<std::pair<Sampling::Grid, Dims>> cases = {
      {asymmetric, {2, 10, 12, 5}}, {half_pixel, {2, 20, 2, 5}}, {align_corners, {2, 17, 33, 5}}};
  for (const DataType type : {int8, uint8, int16}) {
    for (const auto& [grid, shape] : cases) {
      const Resized resized(Format::tflite, "RESIZE_BILINEAR", quantized(type, {2, 5, 3, 5}),
                            quantized(type, shape), {grid});
      resized.model.expect_everywhere(tabulate(
          shape, [&](const Dims& at) -> int64_t { return std::llround(resized.blend(at)); }));
    }
  }
}

TEST(ResizeBilinear, HasTflitesTenBitStep) {
  // The step is 683 / 1024, where the real one is 2 / 3.
  EXPECT_EQ(resized_row(Format::tflite, "RESIZE_BILINEAR", int16, {0, 10240}, 3, {}),
            (Ints{0, 6830, 10240}));
  // The step of 1 / 600 is rounded up to 2 / 1024, which would end beyond the image.
  EXPECT_EQ(resized_row(Format::tflite, "RESIZE_BILINEAR", int8, {9}, 600, {}), Ints(600, 9));
}

/// Half a step, and a few float32 roundings of positions and sums of up to 255.
constexpr double kRounded = 0.5 + 1e-3;

TEST(ResizeBilinear, SumsUnsignedCodesInFloats) {
  const Dims shape = {1, 11, 5, 20};
  const Resized resized(Format::tflite, "RESIZE_BILINEAR", quantized(uint8, {1, 4, 7, 20}),
                        quantized(uint8, shape), {half_pixel});
  const Ints codes = resized.model.output();
  const auto reals = tabulate(shape, [&](const Dims& at) { return resized.blend(at); });
  for (size_t i = 0; i < codes.size(); ++i) ASSERT_NEAR(codes[i], reals[i], kRounded) << i;
  resized.model.expect_everywhere(codes);
}

TEST(ResizeBilinear, WritesAnyEncodingInOnnx) {
  const std::vector<Quantization> encodings = {{{0.6F}, {3}}, {{0.6F, 0.7F}, {3, -2}, 1}};
  for (const Dims& shape : {Dims{1, 2, 8, 10}, Dims{1, 2, 7, 3}}) {
    for (const Quantization& encoding : encodings) {
      const Resized resized(Format::onnx, "RESIZE_BILINEAR",
                            quantized(uint8, {1, 2, 4, 5}, 0.5F, 120), {int8, shape, encoding},
                            {half_pixel});
      const Ints codes = resized.model.output();
      const auto reals = tabulate(shape, [&](const Dims& at) {
        const size_t channel = encoding.per_tensor() ? 0 : at[1];
        return (resized.blend(at) - 120) * 0.5 / encoding.scales[channel] +
               static_cast<double>(encoding.zero_points[channel]);
      });
      for (size_t i = 0; i < codes.size(); ++i) ASSERT_NEAR(codes[i], reals[i], kRounded) << i;
      resized.model.expect_everywhere(codes);
    }
  }
}

TEST(ResizeBilinear, BlendsFloats) {
  for (const Format format : {Format::tflite, Format::onnx}) {
    Model model = model_in(format);
    const Array corners = float_array({1, 2, 2, 1}, {0, 1, 2, 5});
    model.node("RESIZE_BILINEAR",
               {model.input({float32, corners.shape}, corners), model.int32s({2}, {3, 3})},
               {float32, {1, 3, 3, 1}}, resizing(format, {align_corners}));
    EXPECT_EQ(model.run().outputs.at(0),
              float_array({1, 3, 3, 1}, {0, 0.5F, 1, 1, 2, 3, 2, 3.5F, 5}));
  }
}

}  // namespace
}  // namespace tilesim::test
