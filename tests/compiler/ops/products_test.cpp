// Convolutions, transposed convolutions and batched products in every encoding, against sums that
// plain loops work out.

#include <cmath>

#include "tests/support/coding.h"

namespace tilesim::test {
namespace {

using enum DataType;

struct Case {
  Dims input;
  Dims weights;
  Dims output;
  NodeOptions options;
  bool constant_weights = true;

  /// The defaults, unless the case gives others.
  template <class Own>
  [[nodiscard]] Own attributes() const {
    const auto* own = std::get_if<Own>(&options.attributes);
    return own == nullptr ? Own() : *own;
  }
};

/// One node with a bias. A test says which products go into each result, in their order.
class Products : public ::testing::TestWithParam<size_t> {
 protected:
  using Terms = std::vector<std::pair<Dims, Dims>>;  // indices into the input and the weights

  void expect(const std::string& op, const Case& shapes, int64_t scale_axis, size_t channel_axis,
              const std::function<Terms(const Dims&)>& terms_of) {
    SCOPED_TRACE(bracketed(shapes.input) + " by " + bracketed(shapes.weights));
    model_ = Model();
    model_.graph.dialect = dialect_of(coding_.format);
    x_ = add_random(model_, coding_.data_type(shapes.input));
    w_ = add_random(model_, weight_type(shapes.weights, scale_axis), shapes.constant_weights);
    const int64_t channels = shapes.output[channel_axis];
    bias_ =
        has_wide_sums()
            ? model_.constant({int64, {channels}}, Random(5).codes(int16, channels))
            : add_random(model_, {is_float(coding_.data) ? coding_.data : int32, {channels}}, true);
    TensorType result{coding_.result, shapes.output};
    if (coding_.has_scales) {
      result.quantization = {{coding_.weights == int16 ? 128.0F : 0.5F},
                             {has_wide_sums() ? 0 : -7}};
    }
    model_.node(op, {x_, w_, bias_}, result, shapes.options);

    Ints expected;
    for_each_index(shapes.output, [&](const Dims& out) {
      const double value =
          rescaled(sum_of(terms_of(out), out[channel_axis]), out[channel_axis], result);
      expected.push_back(stored_as(result, std::max<double>(value, shapes.options.activation.min)));
    });
    model_.expect_everywhere(expected);
  }

 private:
  [[nodiscard]] bool has_wide_sums() const {
    return coding_.format == Format::tflite && coding_.data == int16;
  }

  [[nodiscard]] TensorType weight_type(const Dims& shape, int64_t axis) const {
    TensorType type{coding_.weights, shape, {.axis = axis}};
    for (int64_t k = 0; k < shape[axis] && coding_.has_scales; ++k) {
      type.quantization.scales.push_back(static_cast<float>(5 + k % 7) / 1024);
      type.quantization.zero_points.push_back(coding_.format == Format::onnx ? k % 5 * 9 - 20 : 0);
    }
    return type;
  }

  [[nodiscard]] double sum_of(const Terms& terms, int64_t channel) const {
    const auto rounded = [&](double exact) {
      return is_float(coding_.data) ? static_cast<float>(exact) : exact;
    };
    double sum = 0;
    for (const auto& [x, w] : terms) {
      sum = rounded(sum + rounded(centred_at(model_, x_, x) * centred_at(model_, w_, w)));
    }
    return rounded(sum + centred_at(model_, bias_, {channel}));
  }

  /// Every factor here fits TFLite's short multiplier, so a wide sum differs only in its ties.
  [[nodiscard]] double rescaled(double sum, int64_t channel, const TensorType& result) const {
    if (!coding_.has_scales) return sum;
    const std::vector<float>& scales = model_.type(w_).quantization.scales;
    const double factor = double{model_.type(x_).quantization.scale()} *
                          scales[channel % scales.size()] / result.quantization.scale();
    if (coding_.format == Format::onnx) return sum * factor;
    if (has_wide_sums()) return std::floor(sum * factor + 0.5);
    return static_cast<double>(tflite_rescale(std::llround(sum), factor));
  }

  Coding coding_ = codings()[GetParam()];
  Model model_;
  TensorId x_{}, w_{}, bias_{};
};

/// Between an index or a shape as a node has it, and batch, channels, rows, columns.
struct Layout {
  explicit Layout(const Case& shapes)
      : channels_first(has_channels_first(shapes.options.attributes)), rank(shapes.input.size()) {}

  [[nodiscard]] Dims standard(const Dims& own, int64_t row) const {
    if (!channels_first) return {own[0], own[3], own[1], own[2]};
    return rank == 4 ? own : Dims{own[0], own[1], row, own[2]};
  }
  [[nodiscard]] Dims own(const Dims& at) const {
    if (!channels_first) return {at[0], at[2], at[3], at[1]};
    return rank == 4 ? at : Dims{at[0], at[1], at[3]};
  }

  bool channels_first;
  size_t rank;
};

TEST_P(Products, ConvolutionsEqualPlainLoops) {
  const NodeOptions padded{ConvAttributes{.sliding = {.step = {2, 1},
                                                      .dilation = {1, 2},
                                                      .pad_before = {3, 1},
                                                      .pad_after = {0, 2},
                                                      .channels_first = true}},
                           {.min = 0}};
  const ConvAttributes line{
      .sliding = {.step = {1, 2}, .pad_before = {0, 1}, .channels_first = true}};
  const std::vector<Case> cases = {
      {{2, 6, 4, 5}, {4, 3, 2, 3}, {2, 4, 3, 4}, padded},
      {{1, 9, 4, 5}, {18, 1, 2, 3}, {1, 18, 3, 4}, padded},
      {{1, 7, 4, 5}, {7, 1, 2, 3}, {1, 7, 3, 4}, padded, false},
      {{2, 5, 9}, {3, 5, 4}, {2, 3, 4}, line, false},
      {{2, 5, 9}, {5, 1, 4}, {2, 5, 4}, line},
      {{1, 3, 3, 4}, {8, 2, 2, 1}, {1, 2, 2, 8}, {}},
      {{1, 2, 2, 3}, {2, 1, 1, 3}, {1, 2, 3, 2}, ConvAttributes{.sliding = {.pad_after = {0, 1}}}},
      {{1, 0, 2, 3}, {2, 1, 1, 3}, {1, 1, 2, 2}, ConvAttributes{.sliding = {.pad_before = {1, 0}}}},
      {{1, 2, 3, 150}, {2, 2, 2, 150}, {1, 1, 2, 2}, {}}};
  for (const Case& shapes : cases) {
    const Layout layout(shapes);
    const Sliding given = shapes.attributes<ConvAttributes>().sliding;
    const Dims input = layout.standard(shapes.input, 1);
    const Dims filter = layout.standard(shapes.weights, 1);
    expect("CONV_2D", shapes, 0, given.channels_first ? 1 : 3, [&](const Dims& index) {
      const Dims out = layout.standard(index, 0);
      const int64_t first = out[1] / (filter[0] * filter[1] / input[1]) * filter[1];
      Terms terms;
      for_each_index({filter[2], filter[3], filter[1]}, [&](const Dims& tap) {
        const int64_t y = out[2] * given.step[0] + tap[0] * given.dilation[0] - given.pad_before[0];
        const int64_t x = out[3] * given.step[1] + tap[1] * given.dilation[1] - given.pad_before[1];
        if (y < 0 || x < 0 || y >= input[2] || x >= input[3]) return;
        terms.emplace_back(layout.own({out[0], first + tap[2], y, x}),
                           layout.own({out[1], tap[2], tap[0], tap[1]}));
      });
      return terms;
    });
  }
}

/// For operators that take no plain integers.
class RealProducts : public Products {};

TEST_P(RealProducts, TransposedConvolutionsEqualAScatter) {
  const NodeOptions cropped{ConvAttributes{.sliding = {.step = {2, 4},
                                                       .dilation = {3, 2},
                                                       .pad_before = {1, 3},
                                                       .channels_first = true}},
                            {.min = 0}};
  const std::vector<Case> cases = {
      {{2, 4, 3, 2}, {4, 3, 2, 3}, {2, 6, 9, 5}, cropped},
      {{1, 4, 3, 2}, {4, 3, 2, 3}, {1, 6, 6, 8}, cropped, false},
      {{1, 3, 2, 3},
       {3, 2, 3, 3},
       {1, 6, 5, 6},
       ConvAttributes{.sliding = {.step = {2, 2}, .channels_first = true}}},
      {{2, 5, 4},
       {5, 2, 4},
       {2, 2, 14},
       ConvAttributes{.sliding = {.step = {1, 3}, .channels_first = true}}},
      {{1, 2, 3, 20},
       {3, 3, 1, 20},
       {1, 5, 8, 3},
       ConvAttributes{.sliding = {.step = {2, 3}}},
       false}};
  for (const Case& shapes : cases) {
    const Layout layout(shapes);
    const Sliding given = shapes.attributes<ConvAttributes>().sliding;
    const Dims input = layout.standard(shapes.input, 1);
    const Dims filter = layout.standard(shapes.weights, 1);
    const bool first = given.channels_first;
    const int64_t filters = filter[first ? 1 : 0];
    const int64_t depth = input[1] * filters / layout.standard(shapes.output, 1)[1];
    expect("TRANSPOSE_CONV", shapes, first ? 1 : 0, first ? 1 : 3, [&](const Dims& index) {
      const Dims out = layout.standard(index, 0);
      Terms terms;
      for_each_index({input[2], input[3], filter[2], filter[3], depth}, [&](const Dims& at) {
        for (const size_t i : {0, 1}) {
          const int64_t lands = at[i] * given.step.at(i) + at[i + 2] * given.dilation.at(i);
          if (lands - given.pad_before.at(i) != out[i + 2]) return;
        }
        const int64_t channel = out[1] / filters * depth + at[4];
        const Dims pair = first ? Dims{channel, out[1] % filters} : Dims{out[1], channel};
        terms.emplace_back(layout.own({out[0], channel, at[0], at[1]}),
                           layout.own(pair.followed_by(at.part(2, 4))));
      });
      return terms;
    });
  }
}

/// The index of an operand that a position of the result's batch reads.
Dims operand_index(const Dims& shape, const Dims& out, Dims last_two, bool transposed) {
  Dims index = out.part(out.size() - shape.size(), out.size() - 2);
  for (size_t axis = 0; axis < index.size(); ++axis) index[axis] %= shape[axis];
  if (transposed) std::swap(last_two[0], last_two[1]);
  return index.followed_by(last_two);
}

TEST_P(Products, BatchedProductsBroadcastAndTranspose) {
  const std::vector<Case> cases = {{{2, 3, 5, 7}, {7, 18}, {2, 3, 5, 18}, Activation{.min = 0}},
                                   {{2, 1, 2, 4, 3},
                                    {3, 1, 5, 4},
                                    {2, 3, 2, 3, 5},
                                    MatMulAttributes{.transposed = {true, true}},
                                    false},
                                   {{3, 4, 6}, {3, 6, 5}, {3, 4, 5}, {}, false},
                                   {{1, 6}, {3, 6, 1}, {3, 1, 1}, {}},
                                   {{2, 700}, {700, 3}, {2, 3}, {}, false},
                                   {{2, 3, 0}, {2, 0, 4}, {2, 3, 4}, {}, false},
                                   {{0, 3}, {3, 4}, {0, 4}, {}}};
  for (const Case& shapes : cases) {
    const std::array<bool, 2> swapped = shapes.attributes<MatMulAttributes>().transposed;
    const int64_t depth = shapes.input[shapes.input.size() - (swapped[0] ? 2 : 1)];
    const int64_t columns = std::ssize(shapes.weights) - (swapped[1] ? 2 : 1);
    expect("BATCH_MATMUL", shapes, columns, shapes.output.size() - 1, [&](const Dims& out) {
      Terms terms;
      for (int64_t k = 0; k < depth; ++k) {
        terms.emplace_back(operand_index(shapes.input, out, {out[out.size() - 2], k}, swapped[0]),
                           operand_index(shapes.weights, out, {k, out.back()}, swapped[1]));
      }
      return terms;
    });
  }
}

INSTANTIATE_TEST_SUITE_P(All, Products, ::testing::Range<size_t>(0, codings().size()),
                         [](const auto& test) { return codings()[test.param].name; });
INSTANTIATE_TEST_SUITE_P(All, RealProducts, ::testing::Range<size_t>(1, codings().size()),
                         [](const auto& test) { return codings()[test.param].name; });

}  // namespace
}  // namespace tilesim::test
