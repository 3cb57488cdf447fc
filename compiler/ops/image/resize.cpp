// A resize goes along one axis and then the other. Each band of an axis is an elementwise kernel
// over strided views, so nothing is looked up while the program runs.

#include <cmath>

#include "compiler/kernel/elementwise.h"
#include "compiler/ops/image/sampling.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/image.h"
#include "compiler/ops/support/movement.h"
#include "compiler/ops/support/numerics.h"
#include "isa/layout/axis_order.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

using enum DataType;

DataType narrowest_for(int64_t magnitude) {
  return magnitude <= INT16_MAX ? int16 : magnitude <= INT32_MAX ? int32 : int64;
}

Shapes infer_resize(const OpView& op) {
  const Dims image = input_image_shape(op);
  const std::vector<int64_t> size = op.integers(1);
  if (size.size() == 2) return {from_image(op, {image[0], size[0], size[1], image[3]})};
  throw InputError("the new size is {}; accepted: rows and columns", bracketed(size));
}

void check_resize(const OpView& op) {
  const TensorType& input = op.input_type(0);
  const std::vector<int64_t> size = op.integers(1);
  require_shape("size tensor", op.input_type(1), {2});
  if (input.shape.size() == 3 && size[0] != 1) {
    throw InputError("the new size is {}; accepted for one axis: 1 row", bracketed(size));
  }
  if (input.bytes() == 0 && op.output_type().bytes() > 0) {
    throw InputError("the input has shape {}; accepted: 1 pixel or more", bracketed(input.shape));
  }
}

void check_resize_bilinear(const OpView& op) {
  check_resize(op);
  require_alike(op);
}

class Resize {
 public:
  Resize(OperatorContext& op, bool linear) : op_(op), type_(op.input_type(0)), input_(op.input(0)) {
    if (op.output_type().bytes() == 0) {
      input_ = input_.broadcast(op.output_type().shape);
      return;
    }
    const Dims from = input_image_shape(op);
    const std::vector<int64_t> to = op.integers(1);
    const auto& attributes = op.attributes<ResizeAttributes>();
    const auto& [grid, nearest, factors, rounded_step] = attributes.sampling;
    const size_t columns = input_.rank() - (attributes.channels_first ? 1 : 2);
    for (size_t i = input_.rank() == 4 ? 0 : 1; i < to.size(); ++i) {
      const Resampling axis{from[i + 1], to[i], grid, factors.at(i), rounded_step};
      axes_.push_back(
          {columns - 1 + i, linear ? axis.linear_taps(type_.element) : axis.nearest_taps(nearest)});
    }
  }

  void nearest() {
    if (finish_as_view()) return;
    const BufferView result = output();
    const auto move = [&](const BufferView& to, const BufferView& from, const SampledAxis& axis) {
      for (const Band& band : axis.bands) {
        move_part(op_, band.targets(to, axis.index), band.lows(from, axis.index));
      }
    };
    if (axes_.size() == 1) return move(result, input_, axes_[0]);
    if (const SampledAxis& columns = axes_[1]; columns.bands.size() <= 2) {  // both axes in one go
      for (const Band& band : columns.bands) {
        move(band.targets(result, columns.index), band.lows(input_, columns.index), axes_[0]);
      }
      return;
    }
    order_axes();
    const SampledAxis& first = axes_[0];
    const BufferView half = halfway(result, type_.element);
    for (const Band& band : first.bands) {
      copy(op_.builder(), band.targets(half, first.index), band.lows(input_, first.index));
    }
    move(result, half, axes_[1]);
  }

  void bilinear() {
    // A blend along each axis of anything but exact codes would apply the scales.
    const bool sums_corners = op_.attributes<ResizeAttributes>().sums_corners ||
                              (op_.dialect().ignores_scales && !is_float(type_.element));
    const bool unsigned_codes = sums_corners && type_.element == uint8;
    // Sums of uint8 codes, which may reach 10 bits, are exact in float32 with two weights of 7.
    const int most_bits = unsigned_codes ? 7 : kWeightBits;
    const bool exact =
        all_per_tensor(op_) && std::ranges::all_of(axes_, [&](const SampledAxis& axis) {
          return axis.weight_bits() <= most_bits;
        });
    if (sums_corners && !exact && !axes_.empty()) return sum_four_corners();
    if (finish_as_view()) return;
    order_axes();
    if (exact) return blend_codes();
    blend_reals();
  }

 private:
  /// Evenly spaced picks need no kernel. Returns whether that is all that there is to do.
  bool finish_as_view() {
    std::vector<SampledAxis> rest;
    for (SampledAxis& axis : axes_) {
      std::vector<int64_t> lows(axis.taps.size());
      std::ranges::transform(axis.taps, lows.begin(), &Tap::low);
      const std::optional<BufferView> view = view_of(input_, axis.index, lows);
      if (view && axis.weight_bits() == 0) {
        input_ = *view;
      } else {
        rest.push_back(std::move(axis));
      }
    }
    axes_ = std::move(rest);
    if (axes_.empty()) move_to_output(op_, 0, input_);
    return axes_.empty();
  }

  /// A kernel along the columns has short rows, so it gets the image that has fewer of them.
  void order_axes() {
    if (std::ssize(axes_[0].taps) > input_.shape[axes_[0].index]) std::ranges::reverse(axes_);
  }

  BufferView output() {
    const Dims order = image_order(op_, input_.rank());
    return op_.output_permuted(order).permuted(inverse_order(order));
  }

  /// A buffer for the image once the first axis has its new size.
  BufferView halfway(const BufferView& result, DataType type) {
    Dims shape = input_.shape;
    shape[axes_[0].index] = std::ssize(axes_[0].taps);
    return temporary_like(op_, result, type, shape);
  }

  /// offset + gain * weight for each tap, along its axis.
  BufferView weights(const SampledAxis& axis, DataType type, float offset, float gain) {
    std::vector<float> values;
    values.reserve(axis.taps.size());
    for (const Tap& tap : axis.taps) values.push_back(offset + gain * tap.weight);
    Bytes bytes(values.size() * size_of(type));
    if (is_float(type)) {
      encode_floats(type, values, bytes);
    } else {
      encode_integers(type, std::vector<int64_t>(values.begin(), values.end()), bytes);
    }
    Dims shape = Dims::filled(input_.rank(), 1);
    shape[axis.index] = std::ssize(values);
    return op_.builder().constant("weights", type, shape, bytes);
  }

  /// Those of the low taps, and of the high.
  std::array<BufferView, 2> real_weights(const SampledAxis& axis) {
    return {weights(axis, float32, 1, -1), weights(axis, float32, 0, 1)};
  }

  /// low 2^bits + (high - low) weight is exact, so the last axis rounds once for both.
  void blend_codes() {
    const BufferView result = output();
    const Numerics numerics(op_);
    const int64_t range = bounds_of(type_.element).max - bounds_of(type_.element).min;
    int32_t zero = op_.dialect().ignores_scales ? 0 : type_.quantization.zero_point();
    int fraction = 0;
    BufferView from = input_;
    for (const SampledAxis& axis : axes_) {
      const int bits = axis.weight_bits();
      const DataType difference = narrowest_for(range << fraction);
      fraction += bits;
      const DataType product = narrowest_for(range << fraction);
      const bool last = &axis == &axes_.back();
      const BufferView to = last ? result : halfway(result, product);
      BinaryBlock sum{.src = {std::exchange(zero, 0), {1 << bits, 0}}};
      if (last && op_.dialect().ignores_scales) {
        sum.output.scale = {1, fraction};
      } else if (last) {
        const double ratio =
            double{type_.quantization.scale()} / op_.output_type().quantization.scale();
        sum.output = numerics.output_stage(std::ldexp(ratio, -fraction));
      }
      const Instruction add{.opcode = Opcode::vadd, .round = numerics.rounding(Rounding::away)};
      const BufferView shares = weights(axis, int16, 0, static_cast<float>(1 << bits));
      for (const Band& band : axis.bands) {
        VectorExpression expression(op_.builder());
        const Value low = expression.read(band.lows(from, axis.index));
        const Value high = expression.read(band.highs(from, axis.index));
        const Value share = expression.read(band.targets(shares, axis.index));
        const Value rise =
            expression.apply(Instruction{.opcode = Opcode::vsub}, difference, {high, low});
        const Value part =
            expression.apply(Instruction{.opcode = Opcode::vmul}, product, {rise, share});
        expression.write(band.targets(to, axis.index),
                         expression.apply({add, sum}, to.type, {low, part}));
        expression.build();
      }
      from = to;
    }
  }

  void blend_reals() {
    const BufferView result = output();
    // Scales along an axis belong to the whole result, so that is encoded in one go.
    const bool per_axis = op_.output_type().quantization.scales.size() > 1;
    BufferView from = input_;
    for (const SampledAxis& axis : axes_) {
      const bool last = &axis == &axes_.back();
      const BufferView to = !last      ? halfway(result, float32)
                            : per_axis ? temporary_like(op_, result, float32, result.shape)
                                       : result;
      const std::array<BufferView, 2> shares = real_weights(axis);
      for (const Band& band : axis.bands) {
        VectorExpression expression(op_.builder());
        const auto weighted = [&](const BufferView& source, const BufferView& share) {
          Value x = expression.read(source);
          if (!is_float(x.type)) x = decode(x, type_);
          return x * expression.read(band.targets(share, axis.index));
        };
        const Value low = weighted(band.lows(from, axis.index), shares[0]);
        const Value sum = low + weighted(band.highs(from, axis.index), shares[1]);
        if (last && !per_axis) {
          write_real(op_, sum, band.targets(to, axis.index));
        } else {
          expression.write(band.targets(to, axis.index), sum);
          expression.build();
        }
      }
      from = to;
    }
    if (per_axis) recode(op_, result, from, {float32, from.shape});
  }

  /// The two rows of each output row, with their weights applied but not yet added.
  std::array<BufferView, 2> weighted_rows(const BufferView& result) {
    const SampledAxis& rows = axes_[0];
    const std::array<BufferView, 2> shares = real_weights(rows);
    const std::array<BufferView, 2> weighted = {halfway(result, float32), halfway(result, float32)};
    for (const Band& band : rows.bands) {
      VectorExpression expression(op_.builder());
      const std::array sources = {band.lows(input_, rows.index), band.highs(input_, rows.index)};
      for (size_t i = 0; i < sources.size(); ++i) {
        const Value x = convert(expression.read(sources.at(i)), float32);
        expression.write(band.targets(weighted.at(i), rows.index),
                         x * expression.read(band.targets(shares.at(i), rows.index)));
      }
      expression.build();
    }
    return weighted;
  }

  /// A float32 sum whose order of rounding does not let the axes come apart.
  void sum_four_corners() {
    const BufferView result = output();
    const auto [upper, lower] = weighted_rows(result);
    const SampledAxis& columns = axes_[1];
    const size_t axis = columns.index;
    const std::array<BufferView, 2> shares = real_weights(columns);
    const std::optional<Rounding> rounding = op_.settings().numerics.rounding;
    for (const Band& band : columns.bands) {
      VectorExpression expression(op_.builder());
      const Value left = expression.read(band.targets(shares[0], axis));
      const Value right = expression.read(band.targets(shares[1], axis));
      Value sum = expression.read(band.lows(upper, axis)) * left;
      sum = sum + expression.read(band.lows(lower, axis)) * left;
      sum = sum + expression.read(band.highs(upper, axis)) * right;
      sum = sum + expression.read(band.highs(lower, axis)) * right;
      if (is_float(result.type)) {
        sum = sum + 0.0F;  // which turns -0 into +0
      } else {
        sum = convert(rounding ? sum : sum + 0.5F, result.type, rounding.value_or(Rounding::trunc));
      }
      expression.write(band.targets(result, axis), sum);
      expression.build();
    }
  }

  OperatorContext& op_;
  const TensorType& type_;
  BufferView input_;
  std::vector<SampledAxis>
      axes_;  // those that are still to be resized, at first rows and then columns
};

void lower_resize_bilinear(OperatorContext& op) { Resize(op, true).bilinear(); }
void lower_resize_nearest(OperatorContext& op) { Resize(op, false).nearest(); }

}  // namespace

OpDef define_resize_bilinear() {
  return {.accepts = kQuantized | kFloat,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .attributes = ResizeAttributes(),
          .check = check_resize_bilinear,
          .infer = infer_resize,
          .lower = lower_resize_bilinear,
          .grouping = Grouping::any,
          .mixing = Mixing::image,
          .tflite = {"RESIZE_BILINEAR", 4}};
}

OpDef define_resize_nearest_neighbor() {
  return {.accepts = kUniform,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .attributes = ResizeAttributes(),
          .check = check_resize,
          .infer = infer_resize,
          .lower = lower_resize_nearest,
          .grouping = Grouping::moves,
          .mixing = Mixing::image,
          .tflite = {"RESIZE_NEAREST_NEIGHBOR", 4}};
}

}  // namespace tilesim
