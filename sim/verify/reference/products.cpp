// Convolutions and matrix products. Each is a sum over a window of an image, and a matrix is an
// image of one pixel for each row.

#include <numeric>

#include "sim/verify/reference/evaluation.h"

namespace tilesim::reference {
namespace {

struct Geometry {
  Image input;
  Image filter;
  Image output;
  /// For each output row, and column, in the order of the sum.
  std::vector<std::vector<Tap>> rows = {{{0, 0}}};
  std::vector<std::vector<Tap>> columns = {{{0, 0}}};
  /// Whether the filter's first axis is the input's channels, and its last the outputs of a group.
  bool transposed_filter = false;

  [[nodiscard]] int64_t groups() const {
    return (transposed_filter ? output : input).sizes[3] / std::max<int64_t>(filter.sizes[3], 1);
  }
};

enum class ProductKind : uint8_t { convolution, fully_connected, matrix_product };

class Products {
 public:
  /// TFLite may multiply the scales in float32 for uint8, and for a matrix with one scale.
  Products(const Evaluation& op, ProductKind kind)
      : op_(op),
        kind_(kind),
        x_(op.input(0)),
        w_(op.input(1)),
        narrow_product_(op.rules.float32_factors &&
                        (x_.type.element == DataType::uint8 ||
                         (kind != ProductKind::convolution && w_.type.quantization.per_tensor()))),
        in_float64_(kind == ProductKind::fully_connected && op.rules.float64_fully_connected) {}

  void add(const Geometry& geometry) {
    if (geometry.output.sizes.product() == 0) return;
    const bool small = is_8_bit(x_.type.element) && is_8_bit(w_.type.element);
    const Layout layout(geometry);
    if (is_float(x_.type.element)) {
      add_floats(layout);
    } else if (small && layout.terms <= INT32_MAX / (255 * 255)) {
      add_codes<int16_t, int32_t>(layout);
    } else {
      add_codes<int64_t, int64_t>(layout);
    }
  }

 private:
  /// The terms of a sum count the window's rows, its columns, and the channels of a group.
  struct Layout : Geometry {
    explicit Layout(const Geometry& geometry)
        : Geometry(geometry),
          group_count(std::max<int64_t>(groups(), 1)),
          depth(input.sizes[3] / group_count),
          width(output.sizes[3] / group_count),
          terms(filter.sizes[1] * filter.sizes[2] * depth) {}

    [[nodiscard]] int64_t weight(int64_t channel, int64_t term) const {
      const int64_t row = term / depth / filter.sizes[2];
      const int64_t column = term / depth % filter.sizes[2];
      if (!transposed_filter) return filter.at(channel, row, column, term % depth);
      return filter.at(channel / width * depth + term % depth, row, column, channel % width);
    }

    /// Calls `visit` with an output's position and channel, the element of `data` for each term,
    /// and the taps inside the image, each by its first term. The other terms hold 0.
    template <class Number, class Data, class Visit>
    void for_each_output(const Data& data, Visit visit) const {
      std::vector<Tap> taps;
      std::vector<Number> window;
      for_each_index(output.sizes.part(0, 3), [&](const Dims& at) {
        taps.clear();
        for (const Tap row : rows[at[1]]) {
          for (const Tap column : columns[at[2]]) {
            taps.push_back({(row.index * filter.sizes[2] + column.index) * depth,
                            input.at(at[0], row.place, column.place, 0)});
          }
        }
        window.assign(terms, 0);
        for (int64_t group = 0, channel = 0; group < group_count; ++group) {
          for (const auto [term, place] : taps) {
            for (int64_t i = 0; i < depth; ++i) {
              window[term + i] =
                  static_cast<Number>(data[place + (group * depth + i) * input.strides[3]]);
            }
          }
          for (; channel < (group + 1) * width; ++channel) {
            visit(output.at(at[0], at[1], at[2], channel), channel, window, std::span(taps));
          }
        }
      });
    }

    int64_t group_count;
    int64_t depth;
    int64_t width;  // the output channels of a group
    int64_t terms;
  };

  /// Less their zero points, channel after channel.
  template <class Number>
  std::vector<Number> weights(const Layout& layout) const {
    std::vector<Number> all;
    for (int64_t channel = 0; channel < layout.output.sizes[3]; ++channel) {
      for (int64_t term = 0; term < layout.terms; ++term) {
        const auto weight = static_cast<double>(w_.centred(layout.weight(channel, term)));
        all.push_back(static_cast<Number>(weight));
      }
    }
    return all;
  }

  /// Taps outside the image are left out, since a weight may be infinite.
  void add_floats(const Layout& layout) {
    const std::vector<float> all = weights<float>(layout);
    layout.for_each_output<float>(x_.stored, [&](int64_t at, int64_t channel,
                                                 std::span<const float> window,
                                                 std::span<const Tap> taps) {
      const std::span own = std::span(all).subspan(channel * layout.terms);
      Float sum;
      for (const Tap tap : taps) {
        sum = with_products(sum, window.subspan(tap.index, layout.depth), own.subspan(tap.index));
      }
      if (op_.has_input(2)) sum = sum + op_.input(2).real(channel);
      op_.put(at, kind_ == ProductKind::matrix_product ? op_.from_float(sum, at)
                                                       : op_.from_finite_float(sum, at));
    });
  }

  /// The sum is exact, and a bias counts in the steps of a product.
  template <class Code, class Sum>
  void add_codes(const Layout& layout) {
    const std::vector<Code> all = weights<Code>(layout);
    std::vector<Real> biases(layout.output.sizes[3]);
    for (size_t i = 0; op_.has_input(2) && i < biases.size(); ++i)
      biases[i] = op_.input(2).stored[i];
    const std::vector<Factor> factors = channel_factors(layout.output.sizes[3]);
    const Rounding rounding = op_.rounding(in_float64_       ? Rounding::away
                                           : has_long_sums() ? Rounding::up
                                                             : Rounding::twice);
    const Real doubt = in_float64_ ? 0x1p-52L : 0;  // the rounding of the product
    if (codes_.empty()) {
      const Real zero = zero_at(x_.type, 0);
      codes_.resize(x_.stored.size());
      for (size_t i = 0; i < codes_.size(); ++i) codes_[i] = small_integer(x_.stored[i] - zero);
    }

    layout.for_each_output<Code>(
        codes_, [&](int64_t at, int64_t channel, std::span<const Code> window, auto /*taps*/) {
          const auto own = all.begin() + channel * layout.terms;
          const Real sum =
              biases[channel] + std::inner_product(window.begin(), window.end(), own, Sum{0});
          op_.put(at, factors.empty() ? op_.from_plain_integer(exact_integer(sum))
                                      : op_.from_integer(widened(Expected::exactly(sum), 0, doubt),
                                                         factors[channel], rounding));
        });
  }

  [[nodiscard]] bool has_long_sums() const {
    const bool short_sums = op_.has_input(2) ? op_.input(2).type.element == DataType::int32
                                             : has_int32_sums(op_.node().attributes);
    return op_.dialect.sum_width == SumWidth::of_bias && x_.type.element == DataType::int16 &&
           !short_sums;
  }

  /// None for plain integers. The groups of a transposed filter share their scales.
  [[nodiscard]] std::vector<Factor> channel_factors(int64_t channels) const {
    const std::vector<float>& scales = w_.type.quantization.scales;
    std::vector<Factor> factors;
    for (int64_t channel = 0; channel < channels && !scales.empty(); ++channel) {
      factors.push_back(factor(scales[channel % scales.size()]));
    }
    return factors;
  }

  /// TFLite gives 64-bit sums a multiplier of 15 bits.
  [[nodiscard]] Factor factor(float weight_scale) const {
    const double step = op_.output.quantization.scale();
    const Real real = Real{x_.scale()} * weight_scale / step;
    if (in_float64_ && !op_.numerics.rounding && !op_.numerics.multiplier_bits) {
      return {real, double{x_.scale()} * weight_scale / step, 31};
    }
    const Factor full =
        narrow_product_ ? op_.factor(real, x_.scale() * weight_scale / step) : op_.factor(real);
    if (!has_long_sums() || in_float64_ || op_.numerics.multiplier_bits || full.shift < 16)
      return full;
    const int shift = full.shift - 16;
    const Real multiplier = std::min<Real>(std::round(std::ldexp(full.held, shift)), INT16_MAX);
    return {real, std::ldexp(multiplier, -shift), shift};
  }

  const Evaluation& op_;
  const ProductKind kind_;
  const Operand& x_;
  const Operand& w_;
  const bool narrow_product_;
  const bool in_float64_;
  std::vector<int32_t> codes_;  // of the input, less its zero point
};

Geometry images_of(const Evaluation& op, const Image& filter) {
  return {op.image(op.input(0).type.shape), filter, op.image(op.output.shape)};
}

void convolve(const Evaluation& op, const Image& filter) {
  Geometry geometry = images_of(op, filter);
  const auto taps = [&](size_t axis) {
    return WindowAxis(geometry.input.sizes[axis + 1], filter.sizes[axis + 1],
                      op.attributes<ConvAttributes>().sliding, axis)
        .inside(geometry.output.sizes[axis + 1]);
  };
  geometry.rows = taps(0);
  geometry.columns = taps(1);
  Products(op, ProductKind::convolution).add(geometry);
}

}  // namespace

void evaluate_conv_2d(const Evaluation& op) { convolve(op, op.image(op.input(1).type.shape)); }

void evaluate_depthwise_conv_2d(const Evaluation& op) {
  convolve(op, {op.input(1).type.shape, Dims{3, 1, 2, 0}});
}

/// Each input pixel spreads over a window of the output, which the pads then crop.
void evaluate_transpose_conv(const Evaluation& op) {
  Geometry geometry = images_of(op, op.image(op.input(1).type.shape));
  const Sliding& sliding = op.attributes<ConvAttributes>().sliding;
  geometry.transposed_filter = sliding.channels_first;
  Sliding uncropped = sliding;
  uncropped.pad_before = uncropped.pad_after = {};
  const auto taps = [&](size_t axis) {
    WindowAxis window(geometry.output.sizes[axis + 1], geometry.filter.sizes[axis + 1], uncropped,
                      axis);
    window.before += sliding.pad_before.at(axis);
    std::vector<std::vector<Tap>> gathered(window.size);
    for (int64_t from = 0; const auto& spread : window.inside(geometry.input.sizes[axis + 1])) {
      for (const auto [index, to] : spread) gathered[to].push_back({index, from});
      ++from;
    }
    return gathered;
  };
  geometry.rows = taps(0);
  geometry.columns = taps(1);
  Products(op, ProductKind::convolution).add(geometry);
}

void evaluate_fully_connected(const Evaluation& op) {
  const Dims& weights = op.input(1).type.shape;
  const int64_t rows = op.input(0).type.shape.product() / weights[1];
  const Dims axes = {0, -1, -1, 1};
  const Geometry geometry{{{rows, weights[1]}, axes}, {weights, axes}, {{rows, weights[0]}, axes}};
  Products(op, ProductKind::fully_connected).add(geometry);
}

void evaluate_batch_matmul(const Evaluation& op) {
  const auto batches = [](const Dims& shape) { return shape.part(0, shape.size() - 2); };
  const auto matrix = [](const Dims& shape, bool turned) {
    return Image(shape.part(shape.size() - 2, shape.size()),
                 turned ? Dims{1, -1, -1, 0} : Dims{0, -1, -1, 1});
  };
  const Dims& a = op.input(0).type.shape;
  const Dims& b = op.input(1).type.shape;
  const Broadcast lefts(batches(a), batches(op.output.shape));
  const Broadcast rights(batches(b), batches(op.output.shape));
  Geometry geometry{matrix(a, op.attributes<MatMulAttributes>().transposed[0]),
                    matrix(b, !op.attributes<MatMulAttributes>().transposed[1]),
                    matrix(op.output.shape, false)};
  Products products(op, ProductKind::matrix_product);
  for (size_t batch = 0; batch < lefts.size(); ++batch) {
    geometry.input.first = lefts[batch] * geometry.input.sizes.product();
    geometry.filter.first = rights[batch] * geometry.filter.sizes.product();
    products.add(geometry);
    geometry.output.first += geometry.output.sizes.product();
  }
}

}  // namespace tilesim::reference
