#include "compiler/graph/shapes.h"
#include "sim/reference/evaluation.h"

namespace tilesim::reference {
namespace {

/// An image or a filter as batch or output channel, rows, columns and channels.
struct Image {
  Dims sizes;
  Dims strides;

  Image(const Dims& shape, const Dims& axes) {
    for (const int64_t axis : axes) {
      sizes.push_back(axis < 0 ? 1 : shape[axis]);
      strides.push_back(axis < 0 ? 0 : shape.part(axis + 1, shape.size()).product());
    }
  }
};

Dims image_axes(const Evaluation& op) {
  if (!op.attributes.channels_first) return {0, 1, 2, 3};
  return op.output.shape.size() == 4 ? Dims{0, 2, 3, 1} : Dims{0, -1, 2, 1};
}

class Convolution {
 public:
  Convolution(const Evaluation& op, const Dims& filter_axes)
      : op_(op),
        x_(op.input(0)),
        w_(op.input(1)),
        input_(x_.type.shape, image_axes(op)),
        filter_(w_.type.shape, filter_axes),
        output_(op.output.shape, image_axes(op)),
        rows_(slide_of(input_.sizes[1], filter_.sizes[1], op.attributes, 0)),
        columns_(slide_of(input_.sizes[2], filter_.sizes[2], op.attributes, 1)) {}

  [[nodiscard]] Results results() const {
    Results results(1, Expectation(op_.output.shape.product()));
    for_each_index(output_.sizes, [&](const Dims& at) {
      results[0][at.dot(output_.strides)] =
          is_float(x_.type.element) ? of_floats(at) : of_codes(at);
    });
    return results;
  }

 private:
  /// Visits the positions in the input and the filter of each product, in the order of the sum.
  template <class Visit>
  void for_each_product(const Dims& at, Visit visit) const {
    const int64_t depth = filter_.sizes[3];
    const int64_t group = at[3] / (filter_.sizes[0] / (input_.sizes[3] / depth));
    for_each_index(filter_.sizes.part(1, 3), [&](const Dims& tap) {
      const int64_t row = rows_.position(at[1], tap[0]);
      const int64_t column = columns_.position(at[2], tap[1]);
      if (row < 0 || row >= rows_.input || column < 0 || column >= columns_.input) return;
      const int64_t x = Dims{at[0], row, column, group * depth}.dot(input_.strides);
      const int64_t w = Dims{at[3], tap[0], tap[1], 0}.dot(filter_.strides);
      for (int64_t i = 0; i < depth; ++i) {
        visit(x + i * input_.strides[3], w + i * filter_.strides[3]);
      }
    });
  }

  [[nodiscard]] Expected of_floats(const Dims& at) const {
    Float sum;
    for_each_product(at, [&](size_t x, size_t w) { sum = sum + x_.real(x) * w_.real(w); });
    if (op_.has_input(2)) sum = sum + op_.input(2).real(at[3]);
    return op_.from_float(sum, at.dot(output_.strides));
  }

  /// A bias counts in the steps of a product.
  [[nodiscard]] Expected of_codes(const Dims& at) const {
    const size_t first_weight = at[3] * filter_.strides[0];
    const Real x_zero = zero_at(x_.type, 0);
    const Real w_zero = zero_at(w_.type, first_weight);
    Real sum = op_.has_input(2) ? op_.input(2).stored[at[3]] : 0;
    for_each_product(
        at, [&](size_t x, size_t w) { sum += (x_.stored[x] - x_zero) * (w_.stored[w] - w_zero); });
    if (x_.is_plain_integer()) return op_.from_plain_integer(sum);
    return op_.from_integer(Expected::exactly(sum), factor(scale_at(w_.type, first_weight)),
                            op_.rounding(has_long_sums() ? Rounding::up : Rounding::twice));
  }

  [[nodiscard]] bool has_long_sums() const {
    return op_.tflite && x_.type.element == DataType::int16 &&
           (!op_.has_input(2) || op_.input(2).type.element == DataType::int64);
  }

  /// TFLite multiplies uint8 scales in float32, and gives 64-bit sums a multiplier of 15 bits.
  [[nodiscard]] Factor factor(float weight_scale) const {
    const double step = op_.output.quantization.scale();
    const Real real = Real{x_.scale()} * weight_scale / step;
    if (op_.tflite && x_.type.element == DataType::uint8) {
      return op_.factor(real, x_.scale() * weight_scale / step);
    }
    const Factor full = op_.factor(real);
    if (!has_long_sums() || op_.numerics.multiplier_bits || full.shift < 16) return full;
    const int shift = full.shift - 16;
    const Real multiplier = std::min<Real>(std::round(std::ldexp(full.held, shift)), INT16_MAX);
    return {real, std::ldexp(multiplier, -shift), shift};
  }

  const Evaluation& op_;
  const Operand& x_;
  const Operand& w_;
  const Image input_;
  const Image filter_;
  const Image output_;
  const Slide rows_;
  const Slide columns_;
};

}  // namespace

Results convolution(const Evaluation& op) { return Convolution(op, image_axes(op)).results(); }

Results depthwise_convolution(const Evaluation& op) {
  return Convolution(op, {3, 1, 2, 0}).results();
}

}  // namespace tilesim::reference
