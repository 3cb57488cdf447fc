// A resize goes along one axis and then the other. Each band of an axis is an elementwise pass over
// strided views, so nothing is looked up while the program runs.

#include <cmath>

#include "compiler/kernel/passes.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/image.h"
#include "compiler/ops/support/movement.h"
#include "compiler/ops/support/numerics.h"
#include "compiler/ops/support/sampling.h"
#include "isa/layout/axis_order.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

using enum DataType;

DataType narrowest_for(int64_t magnitude) {
  return magnitude <= INT16_MAX ? int16 : magnitude <= INT32_MAX ? int32 : int64;
}

class Resize {
 public:
  Resize(OperatorContext& op, bool linear) : op_(op), type_(op.input_type(0)), input_(op.input(0)) {
    const std::array<Resampling, 2> sizes = checked_sizes();
    if (op.output_type().bytes() == 0) {
      input_ = input_.broadcast(op.output_type().shape);
      return;
    }
    const Format format = op.is_tflite() ? Format::tflite : Format::onnx;
    const size_t columns = input_.rank() - (op.attributes().channels_first ? 1 : 2);
    for (size_t i = input_.rank() == 4 ? 0 : 1; i < sizes.size(); ++i) {
      const Resampling& axis = sizes.at(i);
      axes_.push_back(
          {columns - 1 + i, linear ? axis.linear_taps(format, type_.element)
                                   : axis.nearest_taps(format, op.attributes().sampling.nearest)});
    }
  }

  void nearest() {
    if (finish_as_view()) return;
    const Tile result = output();
    const auto move = [&](const Tile& to, const Tile& from, const SampledAxis& axis) {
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
    const Tile half = halfway(result, type_.element);
    for (const Band& band : first.bands) {
      copy(op_.emission(), band.targets(half, first.index), band.lows(input_, first.index));
    }
    move(result, half, axes_[1]);
  }

  void bilinear() {
    require_alike(op_);
    const bool unsigned_codes = op_.is_tflite() && type_.element == uint8;
    // Sums of uint8 codes, which may reach 10 bits, are exact in float32 with two weights of 7.
    const int most_bits = unsigned_codes ? 7 : kWeightBits;
    const bool exact =
        all_per_tensor(op_) && std::ranges::all_of(axes_, [&](const SampledAxis& axis) {
          return axis.weight_bits() <= most_bits;
        });
    if (op_.is_tflite() && !exact && !axes_.empty()) return sum_four_corners();
    if (finish_as_view()) return;
    order_axes();
    if (exact) return blend_codes();
    blend_reals();
  }

 private:
  [[nodiscard]] Dims image_order() const {
    const size_t rank = input_.rank();
    return op_.attributes().channels_first ? channels_last_order(rank) : plain_order(rank);
  }

  [[nodiscard]] std::array<Resampling, 2> checked_sizes() const {
    const Dims image = image_shape(op_, "input", type_);
    const std::vector<int64_t> size = op_.shape_operand(1, "size");
    require_shape("size tensor", op_.input_type(1), {2});
    if (input_.rank() == 3 && size[0] != 1) {
      throw InputError("the new size is {}; accepted for one axis: 1 row", bracketed(size));
    }
    const Dims result = input_.rank() == 4 ? Dims{image[0], size[0], size[1], image[3]}
                                           : Dims{image[0], size[1], image[3]};
    require_shape("output", op_.output_type(), in_order(result, inverse_order(image_order())));
    if (image.product() == 0 && result.product() != 0) {
      throw InputError("the input has shape {}; accepted: 1 pixel or more", bracketed(type_.shape));
    }
    const Sampling& sampling = op_.attributes().sampling;
    return {{{image[1], size[0], sampling.grid, sampling.factors[0]},
             {image[2], size[1], sampling.grid, sampling.factors[1]}}};
  }

  /// Evenly spaced picks need no pass. Returns whether that is all that there is to do.
  bool finish_as_view() {
    std::vector<SampledAxis> rest;
    for (SampledAxis& axis : axes_) {
      std::vector<int64_t> lows(axis.taps.size());
      std::ranges::transform(axis.taps, lows.begin(), &Tap::low);
      const std::optional<Tile> view = view_of(input_, axis.index, lows);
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

  /// A pass along the columns has short rows, so it gets the image that has fewer of them.
  void order_axes() {
    if (std::ssize(axes_[0].taps) > input_.shape[axes_[0].index]) std::ranges::reverse(axes_);
  }

  Tile output() {
    return op_.output_permuted(image_order()).permuted(inverse_order(image_order()));
  }

  /// Room for the image once the first axis has its new size.
  Tile halfway(const Tile& result, DataType type) {
    Dims shape = input_.shape;
    shape[axes_[0].index] = std::ssize(axes_[0].taps);
    return temporary_like(op_, result, type, shape);
  }

  /// offset + gain * weight for each tap, along its axis.
  Tile weights(const SampledAxis& axis, DataType type, float offset, float gain) {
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
    return op_.emission().constant("weights", type, shape, bytes);
  }

  /// Those of the low taps, and of the high.
  std::array<Tile, 2> real_weights(const SampledAxis& axis) {
    return {weights(axis, float32, 1, -1), weights(axis, float32, 0, 1)};
  }

  /// low 2^bits + (high - low) weight is exact, so the last axis rounds once for both.
  void blend_codes() {
    const Tile result = output();
    const Numerics numerics(op_);
    const int64_t range = bounds_of(type_.element).max - bounds_of(type_.element).min;
    int32_t zero = op_.is_tflite() ? 0 : type_.quantization.zero_point();
    int fraction = 0;
    Tile from = input_;
    for (const SampledAxis& axis : axes_) {
      const int bits = axis.weight_bits();
      const DataType difference = narrowest_for(range << fraction);
      fraction += bits;
      const DataType product = narrowest_for(range << fraction);
      const bool last = &axis == &axes_.back();
      const Tile to = last ? result : halfway(result, product);
      BinaryBlock sum{.src = {std::exchange(zero, 0), {1 << bits, 0}}};
      if (last && op_.is_tflite()) {
        sum.output.scale = {1, fraction};
      } else if (last) {
        const double ratio =
            double{type_.quantization.scale()} / op_.output_type().quantization.scale();
        sum.output = numerics.output_stage(std::ldexp(ratio, -fraction));
      }
      const Instruction add{.opcode = Opcode::vadd, .round = numerics.rounding(Rounding::away)};
      const Tile shares = weights(axis, int16, 0, static_cast<float>(1 << bits));
      for (const Band& band : axis.bands) {
        Formula formula(op_.emission());
        const Value low = formula.read(band.lows(from, axis.index));
        const Value high = formula.read(band.highs(from, axis.index));
        const Value share = formula.read(band.targets(shares, axis.index));
        const Value rise =
            formula.apply(Instruction{.opcode = Opcode::vsub}, difference, {high, low});
        const Value part =
            formula.apply(Instruction{.opcode = Opcode::vmul}, product, {rise, share});
        formula.write(band.targets(to, axis.index),
                      formula.apply({add, sum}, to.type, {low, part}));
        formula.run();
      }
      from = to;
    }
  }

  void blend_reals() {
    const Tile result = output();
    // Scales along an axis belong to the whole result, so that is encoded in one go.
    const bool per_axis = op_.output_type().quantization.scales.size() > 1;
    Tile from = input_;
    for (const SampledAxis& axis : axes_) {
      const bool last = &axis == &axes_.back();
      const Tile to = !last      ? halfway(result, float32)
                      : per_axis ? temporary_like(op_, result, float32, result.shape)
                                 : result;
      const std::array<Tile, 2> shares = real_weights(axis);
      for (const Band& band : axis.bands) {
        Formula formula(op_.emission());
        const auto weighted = [&](const Tile& source, const Tile& share) {
          Value x = formula.read(source);
          if (!is_float(x.type)) x = decode(x, type_);
          return x * formula.read(band.targets(share, axis.index));
        };
        const Value low = weighted(band.lows(from, axis.index), shares[0]);
        const Value sum = low + weighted(band.highs(from, axis.index), shares[1]);
        if (last && !per_axis) {
          write_real(op_, sum, band.targets(to, axis.index));
        } else {
          formula.write(band.targets(to, axis.index), sum);
          formula.run();
        }
      }
      from = to;
    }
    if (per_axis) recode(op_, result, from, {float32, from.shape});
  }

  /// The two rows of each output row, with their weights applied but not yet added.
  std::array<Tile, 2> weighted_rows(const Tile& result) {
    const SampledAxis& rows = axes_[0];
    const std::array<Tile, 2> shares = real_weights(rows);
    const std::array<Tile, 2> weighted = {halfway(result, float32), halfway(result, float32)};
    for (const Band& band : rows.bands) {
      Formula formula(op_.emission());
      const std::array sources = {band.lows(input_, rows.index), band.highs(input_, rows.index)};
      for (size_t i = 0; i < sources.size(); ++i) {
        const Value x = convert(formula.read(sources.at(i)), float32);
        formula.write(band.targets(weighted.at(i), rows.index),
                      x * formula.read(band.targets(shares.at(i), rows.index)));
      }
      formula.run();
    }
    return weighted;
  }

  /// TFLite's float32 sum, whose order of rounding does not let the axes come apart.
  void sum_four_corners() {
    const Tile result = output();
    const auto [upper, lower] = weighted_rows(result);
    const SampledAxis& columns = axes_[1];
    const size_t axis = columns.index;
    const std::array<Tile, 2> shares = real_weights(columns);
    const std::optional<Rounding> rounding = op_.settings().numerics.rounding;
    for (const Band& band : columns.bands) {
      Formula formula(op_.emission());
      const Value left = formula.read(band.targets(shares[0], axis));
      const Value right = formula.read(band.targets(shares[1], axis));
      Value sum = formula.read(band.lows(upper, axis)) * left;
      sum = sum + formula.read(band.lows(lower, axis)) * left;
      sum = sum + formula.read(band.highs(upper, axis)) * right;
      sum = sum + formula.read(band.highs(lower, axis)) * right;
      if (is_float(result.type)) {
        sum = sum + 0.0F;  // which turns -0 into +0
      } else {
        sum = convert(rounding ? sum : sum + 0.5F, result.type, rounding.value_or(Rounding::trunc));
      }
      formula.write(band.targets(result, axis), sum);
      formula.run();
    }
  }

  OperatorContext& op_;
  const TensorType& type_;
  Tile input_;
  std::vector<SampledAxis>
      axes_;  // those that are still to be resized, at first rows and then columns
};

}  // namespace

void lower_resize_bilinear(OperatorContext& op) { Resize(op, true).bilinear(); }
void lower_resize_nearest(OperatorContext& op) { Resize(op, false).nearest(); }

}  // namespace tilesim
