// Input position i and tap k meet at output position i step + k dilation - crop. The outputs that
// are equal modulo the step, a phase, all meet the same taps. So each phase is an ordinary
// convolution with those taps in reverse, and no product has a zero that was only inserted.

#include <numeric>

#include "compiler/kernel/elementwise.h"
#include "compiler/ops/product/weighted_sum.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/image.h"
#include "isa/layout/axis_order.h"

namespace tilesim {
namespace {

/// The window of the convolution that this operator is the transpose of: it slides over the output.
Slide forward_slide(const OpView& op, int64_t outputs, int64_t taps, size_t axis) {
  Sliding sliding = op.attributes<ConvAttributes>().sliding;
  const int64_t crop = std::exchange(sliding.pad_before, {}).at(axis);
  sliding.pad_after = {};  // the output's size says the same
  Slide slide = slide_of(outputs, taps, sliding, axis);
  if (!kInt32Bounds.contains(crop)) throw InputError("a pad is {}; accepted: 32 bits", crop);
  slide.pad += crop;
  return slide;
}

/// Narrows a convolution to one phase of an axis.
void take_phase(Convolution& conv, size_t axis, const Slide& forward, int64_t phase) {
  const int64_t common = std::gcd(forward.step, forward.dilation);
  const int64_t between_taps = forward.step / common;
  int64_t last = forward.taps - 1;
  while (last >= 0 && (forward.position(0, last) - phase) % forward.step != 0) --last;
  const int64_t taps = last < 0 ? 0 : last / between_taps + 1;
  const int64_t outputs = ceil_div(forward.input - phase, forward.step);

  conv.weights = conv.weights.slice(conv.depthwise ? axis : axis + 1, last, taps, -between_taps);
  conv.output = conv.output.slice(axis + 1, phase, outputs, forward.step);
  conv.window.at(axis) = {.input = conv.input.shape[axis + 1],
                          .output = outputs,
                          .taps = taps,
                          .dilation = forward.dilation / common,
                          .pad = (forward.position(0, last) - phase) / forward.step};
}

/// The weights under another shape and then with their axes in `order`, stored densely.
BufferView rearranged_weights(OperatorContext& op, const Dims& shape, const Dims& order) {
  const DataType type = op.input_type(1).element;
  if (op.constant(1)) {
    const Tile stored = Tile::dense(Space::memory, {}, type, shape).permuted(order);
    return op.builder().constant("weights", type, stored.shape, gather(stored, *op.constant(1)));
  }
  const BufferView view = op.input(1, shape).permuted(order);
  const BufferView flat = op.builder().temporary(type, {view.elements()});
  const BufferView dense = flat.dense(view.shape);
  copy(op.builder(), dense, view);
  return dense;
}

/// `filter` is input channels, rows, columns, and the output channels of a group.
void take_channels_first_weights(OperatorContext& op, Convolution& conv, const Dims& filter) {
  const int64_t channels = conv.output.shape[3];
  const int64_t groups = channels / filter[3];
  const int64_t depth = filter[0] / groups;
  const Dims stored = {groups, depth, filter[3], filter[1], filter[2]};
  conv.depthwise = depth == 1 && groups > 1;
  const Dims order = conv.depthwise ? Dims{3, 4, 0, 2, 1} : Dims{0, 2, 3, 4, 1};
  const Dims shape = conv.depthwise ? Dims{filter[1], filter[2], channels}
                                    : Dims{channels, filter[1], filter[2], depth};
  conv.weights = rearranged_weights(op, stored, order).reshaped(shape).value();
}

int64_t channel_axis(const OpView& op) { return has_channels_first(op.node().attributes) ? 1 : 0; }

void check_transpose_conv(const OpView& op) {
  const Dims input = input_image_shape(op);
  require_filter(op, op.input_shape(0).size());
  require_rank("output", op.output_type(), op.input_shape(0).size());
  const Dims filter = input_image_shape(op, 1);
  const Dims output = as_image(op, op.output_type().shape);
  const int64_t groups = output[3] / filter[3];
  const bool channels_match = has_channels_first(op.node().attributes)
                                  ? filter[0] == input[3] && groups > 0 &&
                                        output[3] % filter[3] == 0 && input[3] % groups == 0
                                  : filter[0] == output[3] && filter[3] == input[3];
  if (input[0] != output[0] || !channels_match) {
    throw InputError(
        "the input, filter and output have shapes {}, {} and {}; accepted: one batch size, and "
        "the filter's channels",
        bracketed(op.input_type(0).shape), bracketed(op.input_type(1).shape),
        bracketed(op.output_type().shape));
  }
  check_weighted_sum(op, channel_axis(op));
}

/// Several sizes of output suit one input, so the node is given its size: as a fourth input, or
/// else in the type of its result.
Shapes infer_transpose_conv(const OpView& op) {
  if (!op.has_input(3)) return {op.output_type().shape};
  return {checked_shape(op.integers(3), op.input_type(0).element)};
}

void lower_transpose_conv(OperatorContext& op) {
  const Dims filter = input_image_shape(op, 1);
  const Dims output = as_image(op, op.output_type().shape);
  const WeightedSum sum(op, WeightedSum::Kind::convolution, channel_axis(op));
  const Slide rows = forward_slide(op, output[1], filter[1], 0);
  const Slide columns = forward_slide(op, output[2], filter[2], 1);

  Convolution whole{.input = input_image(op), .output = output_image(op)};
  if (has_channels_first(op.node().attributes)) {
    take_channels_first_weights(op, whole, filter);
  } else {
    whole.weights = input_image(op, 1);
  }
  whole.sum = sum.summation(output[3], filter.product() / output[3]);
  const Dims phases = {std::min(rows.step, output[1]), std::min(columns.step, output[2])};
  for_each_index(phases, [&](const Dims& phase) {
    Convolution part = whole;
    take_phase(part, 0, rows, phase[0]);
    take_phase(part, 1, columns, phase[1]);
    convolve(op.builder(), part);
  });
  activate_floats(op, whole.output, finite_limits(op));
}

}  // namespace

OpDef define_transpose_conv() {
  return {.accepts = kQuantized | kPlain,
          .most_inputs = 4,
          .shape_inputs = 0b1000,
          .attributes = ConvAttributes(),
          .check = check_transpose_conv,
          .infer = infer_transpose_conv,
          .lower = lower_transpose_conv,
          .grouping = Grouping::product,
          .mixing = Mixing::image,
          .tflite = {"TRANSPOSE_CONV", 5}};
}

}  // namespace tilesim
