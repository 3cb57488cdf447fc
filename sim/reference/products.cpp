// Convolutions and matrix products. Each is a sum over a window of an image, and a matrix is an
// image of one pixel for each row.

#include <numeric>

#include "sim/reference/evaluation.h"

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

class Products {
 public:
  /// TFLite multiplies the scales in float32 for uint8, and for a matrix with one scale.
  Products(const Evaluation& op, bool matrices)
      : op_(op),
        x_(op.input(0)),
        w_(op.input(1)),
        narrow_product_(op.tflite && (x_.type.element == DataType::uint8 ||
                                      (matrices && w_.type.quantization.per_tensor()))),
        results_(op.blank()) {}

  Products& add(const Geometry& geometry) {
    if (geometry.output.sizes.product() == 0) return *this;
    const bool small = is_8_bit(x_.type.element) && is_8_bit(w_.type.element);
    const Layout layout(geometry);
    if (is_float(x_.type.element)) {
      add_floats(layout);
    } else if (small && layout.terms <= INT32_MAX / (255 * 255)) {
      add_codes<int16_t, int32_t>(layout);
    } else {
      add_codes<int64_t, int64_t>(layout);
    }
    return *this;
  }

  Results results() { return std::move(results_); }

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

    /// Calls `visit` with an output pixel's position, and the first term and the position in the
    /// input of each of its taps.
    template <class Visit>
    void for_each_pixel(Visit visit) const {
      std::vector<Tap> taps;
      for_each_index(output.sizes.part(0, 3), [&](const Dims& at) {
        taps.clear();
        for (const Tap row : rows[at[1]]) {
          for (const Tap column : columns[at[2]]) {
            taps.push_back({(row.index * filter.sizes[2] + column.index) * depth,
                            input.at(at[0], row.place, column.place, 0)});
          }
        }
        visit(output.at(at[0], at[1], at[2], 0), taps);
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

  void add_floats(const Layout& layout) {
    const std::vector<float> all = weights<float>(layout);
    layout.for_each_pixel([&](int64_t pixel, std::span<const Tap> taps) {
      for (int64_t channel = 0; channel < layout.output.sizes[3]; ++channel) {
        const int64_t first = channel / layout.width * layout.depth;
        Float sum;
        for (const auto [term, place] : taps) {
          for (int64_t i = 0; i < layout.depth; ++i) {
            sum = sum + Float{x_.stored[place + (first + i) * layout.input.strides[3]]} *
                            Float{all[channel * layout.terms + term + i]};
          }
        }
        if (op_.has_input(2)) sum = sum + op_.input(2).real(channel);
        const int64_t at = pixel + channel * layout.output.strides[3];
        results_[0][at] = op_.from_float(sum, at);
      }
    });
  }

  /// The sum is exact, and a bias counts in the steps of a product.
  template <class Code, class Sum>
  void add_codes(const Layout& layout) {
    const std::vector<Code> all = weights<Code>(layout);
    const std::vector<Real> biases =
        op_.has_input(2) ? op_.input(2).stored : std::vector<Real>(layout.output.sizes[3]);
    const std::vector<Factor> factors = channel_factors(layout.output.sizes[3]);
    const Rounding rounding = op_.rounding(has_long_sums() ? Rounding::up : Rounding::twice);
    if (codes_.empty()) {
      const Real zero = zero_at(x_.type, 0);
      for (const Real code : x_.stored) codes_.push_back(small_integer(code - zero));
    }

    std::vector<Code> window;
    layout.for_each_pixel([&](int64_t pixel, std::span<const Tap> taps) {
      window.assign(layout.terms, 0);
      for (int64_t group = 0, channel = 0; group < layout.group_count; ++group) {
        for (const auto [term, place] : taps) {
          for (int64_t i = 0; i < layout.depth; ++i) {
            window[term + i] = static_cast<Code>(
                codes_[place + (group * layout.depth + i) * layout.input.strides[3]]);
          }
        }
        for (; channel < (group + 1) * layout.width; ++channel) {
          const Real sum =
              biases[channel] + std::inner_product(window.begin(), window.end(),
                                                   all.begin() + channel * layout.terms, Sum{0});
          results_[0][pixel + channel * layout.output.strides[3]] =
              factors.empty()
                  ? op_.from_plain_integer(sum)
                  : op_.from_integer(Expected::exactly(sum), factors[channel], rounding);
        }
      }
    });
  }

  [[nodiscard]] bool has_long_sums() const {
    const bool short_sums =
        op_.has_input(2) ? op_.input(2).type.element == DataType::int32 : op_.attributes.int32_sums;
    return op_.tflite && x_.type.element == DataType::int16 && !short_sums;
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
    const Factor full =
        narrow_product_ ? op_.factor(real, x_.scale() * weight_scale / step) : op_.factor(real);
    if (!has_long_sums() || op_.numerics.multiplier_bits || full.shift < 16) return full;
    const int shift = full.shift - 16;
    const Real multiplier = std::min<Real>(std::round(std::ldexp(full.held, shift)), INT16_MAX);
    return {real, std::ldexp(multiplier, -shift), shift};
  }

  const Evaluation& op_;
  const Operand& x_;
  const Operand& w_;
  const bool narrow_product_;
  std::vector<int32_t> codes_;  // of the input, less its zero point
  Results results_;
};

Geometry images_of(const Evaluation& op, const Image& filter) {
  return {{op.input(0).type.shape, op.attributes}, filter, {op.output.shape, op.attributes}};
}

Results convolve(const Evaluation& op, const Image& filter) {
  Geometry geometry = images_of(op, filter);
  const auto taps = [&](size_t axis) {
    return WindowAxis(geometry.input.sizes[axis + 1], filter.sizes[axis + 1], op.attributes, axis)
        .inside(geometry.output.sizes[axis + 1]);
  };
  geometry.rows = taps(0);
  geometry.columns = taps(1);
  return Products(op, /*matrices=*/false).add(geometry).results();
}

}  // namespace

Results convolution(const Evaluation& op) {
  return convolve(op, {op.input(1).type.shape, op.attributes});
}

Results depthwise_convolution(const Evaluation& op) {
  return convolve(op, {op.input(1).type.shape, Dims{3, 1, 2, 0}});
}

/// Each input pixel spreads over a window of the output, which the pads then crop.
Results transposed_convolution(const Evaluation& op) {
  Geometry geometry = images_of(op, {op.input(1).type.shape, op.attributes});
  geometry.transposed_filter = op.attributes.channels_first;
  Attributes uncropped = op.attributes;
  uncropped.pad_before = uncropped.pad_after = {};
  const auto taps = [&](size_t axis) {
    WindowAxis window(geometry.output.sizes[axis + 1], geometry.filter.sizes[axis + 1], uncropped,
                      axis);
    window.before += op.attributes.pad_before.at(axis);
    std::vector<std::vector<Tap>> gathered(window.size);
    for (int64_t from = 0; const auto& spread : window.inside(geometry.input.sizes[axis + 1])) {
      for (const auto [index, to] : spread) gathered[to].push_back({index, from});
      ++from;
    }
    return gathered;
  };
  geometry.rows = taps(0);
  geometry.columns = taps(1);
  return Products(op, /*matrices=*/false).add(geometry).results();
}

Results fully_connected(const Evaluation& op) {
  const Dims& weights = op.input(1).type.shape;
  const int64_t rows = op.input(0).type.shape.product() / weights[1];
  const Dims axes = {0, -1, -1, 1};
  const Geometry geometry{{{rows, weights[1]}, axes}, {weights, axes}, {{rows, weights[0]}, axes}};
  return Products(op, /*matrices=*/true).add(geometry).results();
}

Results matrix_product(const Evaluation& op) {
  const auto batches = [](const Dims& shape) { return shape.part(0, shape.size() - 2); };
  const auto matrix = [](const Dims& shape, bool turned) {
    return Image(shape.part(shape.size() - 2, shape.size()),
                 turned ? Dims{1, -1, -1, 0} : Dims{0, -1, -1, 1});
  };
  const Dims& a = op.input(0).type.shape;
  const Dims& b = op.input(1).type.shape;
  const Positions lefts = broadcast_positions(batches(a), batches(op.output.shape));
  const Positions rights = broadcast_positions(batches(b), batches(op.output.shape));
  Geometry geometry{matrix(a, op.attributes.transposed[0]), matrix(b, !op.attributes.transposed[1]),
                    matrix(op.output.shape, false)};
  Products products(op, /*matrices=*/true);
  for (size_t batch = 0; batch < lefts.size(); ++batch) {
    geometry.input.first = lefts[batch] * geometry.input.sizes.product();
    geometry.filter.first = rights[batch] * geometry.filter.sizes.product();
    products.add(geometry);
    geometry.output.first += geometry.output.sizes.product();
  }
  return products.results();
}

}  // namespace tilesim::reference
