// The input is copied into the middle of the result, and the border is added an axis at a time.

#include "compiler/kernel/elementwise.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/movement.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

int64_t kept_of(int64_t size, int64_t before, int64_t after) {
  return size + std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0);
}

/// A negative padding crops.
Shapes infer_pad(const OpView& op) {
  const Dims& shape = op.input_shape(0);
  const std::vector<int64_t> pads = op.integers(1);
  require_shape("paddings tensor", op.input_type(1), {std::ssize(shape), 2});
  const PadMode mode = op.attributes<PadAttributes>().mode;
  Dims padded;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t before = pads[2 * axis];
    const int64_t after = pads[2 * axis + 1];
    const Bounds accepted{-shape[axis], kMaxTensorBytes};
    if (!accepted.contains(before) || !accepted.contains(after)) {
      throw InputError("the paddings are {}; accepted: {} to {} on axis {}", bracketed(pads),
                       accepted.min, accepted.max, axis);
    }
    const int64_t kept = kept_of(shape[axis], before, after);
    padded.push_back(before + shape[axis] + after);
    if (kept < 0 || (kept == 0 && padded.back() > 0 && mode != PadMode::constant)) {
      throw InputError("the paddings {} leave {} positions of axis {}; accepted: {} or more",
                       bracketed(pads), kept, axis, mode == PadMode::constant ? 0 : 1);
    }
  }
  return {padded};
}

/// What is left of the input after negative paddings, and where it lies in the result.
struct Inside {
  BufferView data;
  Dims before;
};

Inside inside_of(OperatorContext& op) {
  Inside inside{op.input(0)};
  const std::vector<int64_t> pads = op.integers(1);
  for (size_t axis = 0; axis < inside.data.rank(); ++axis) {
    const int64_t before = pads[2 * axis];
    inside.data = inside.data.slice(axis, std::max<int64_t>(-before, 0),
                                    kept_of(inside.data.shape[axis], before, pads[2 * axis + 1]));
    inside.before.push_back(std::max<int64_t>(before, 0));
  }
  return inside;
}

/// The constant third input as the result stores it, in the form that `fill` takes.
int64_t stored_constant(const OperatorContext& op, ByteView bytes) {
  const TensorType& type = op.input_type(2);
  if (is_float(type.element)) {
    return stored_value(decode_floats(type.element, bytes)[0], op.output_type());
  }
  const int64_t code = decode_integers(type.element, bytes)[0];
  if (keeps_codes(op, type)) return code;
  const Quantization& own = type.quantization;
  return stored_value(static_cast<float>(code - own.zero_point()) * own.scale(), op.output_type());
}

/// Returns what fills a part of the border with the padding's value.
std::function<void(const BufferView&)> filler(OperatorContext& op) {
  const auto filling = [&op](int64_t value) {
    return [&op, value](const BufferView& part) { fill(op.builder(), part, value); };
  };
  if (!op.has_input(2)) return filling(stored_value(0, op.output_type()));
  const TensorType& type = op.input_type(2);
  if (type.shape.product() != 1) require_shape("value", type, {});
  if (op.dialect().one_element_type || !holds_reals(type) || !holds_reals(op.output_type())) {
    require_type("the value", type.element, {op.output_type().element});
  }
  if (const std::optional<ByteView>& bytes = op.constant(2)) {
    return filling(stored_constant(op, *bytes));
  }
  const BufferView given = op.input(2).permuted({});
  const BufferView value = op.builder().temporary(op.output_type().element, {1});
  if (keeps_codes(op, type)) {
    copy(op.builder(), value, given);
  } else {
    recode(op, value, given, type);
  }
  return [&op, value](const BufferView& part) { copy(op.builder(), part, value); };
}

/// Continues the first `filled` positions of `axis` to its end. Each step takes all that is there,
/// so a border much wider than the data needs few.
void extend(OperatorContext& op, const BufferView& view, size_t axis, int64_t filled) {
  const PadMode mode = filled == 1 ? PadMode::edge : op.attributes<PadAttributes>().mode;
  const int64_t mirrored = mode == PadMode::reflect ? 1 : 0;  // an edge that is not repeated
  while (filled < view.shape[axis]) {
    const int64_t rest = view.shape[axis] - filled;
    const int64_t count = mode == PadMode::edge ? rest : std::min(rest, filled - mirrored);
    const BufferView source = mode == PadMode::edge ? view.slice(axis, filled - 1, 1)
                              : mode == PadMode::wrap
                                  ? view.slice(axis, 0, count)
                                  : view.slice(axis, filled - 1 - mirrored, count, -1);
    copy(op.builder(), view.slice(axis, filled, count), source);
    filled += count;
  }
}

void lower_pad(OperatorContext& op) {
  const TensorType& type = op.output_type();
  const auto [data, before] = inside_of(op);
  if (data.shape == type.shape) return move_to_output(op, 0, data);

  // The part of the result that has all of the first `axes` axes, and the data's part of the rest.
  const BufferView output = op.output();
  const auto core = [&](size_t axes) {
    BufferView part = output;
    for (size_t axis = axes; axis < part.rank(); ++axis) {
      part = part.slice(axis, before[axis], data.shape[axis]);
    }
    return part;
  };
  move_part(op, core(0), data);
  const bool constant = op.attributes<PadAttributes>().mode == PadMode::constant;
  const std::function<void(const BufferView&)> fill_part = constant ? filler(op) : nullptr;
  for (size_t axis = 0; axis < output.rank(); ++axis) {
    const BufferView part = core(axis + 1);
    const int64_t end = before[axis] + data.shape[axis];
    const int64_t after = part.shape[axis] - end;
    if (constant) {
      fill_part(part.slice(axis, 0, before[axis]));
      fill_part(part.slice(axis, end, after));
    } else {
      extend(op, part.slice(axis, end - 1, end, -1), axis, data.shape[axis]);
      extend(op, part.slice(axis, before[axis], data.shape[axis] + after), axis, data.shape[axis]);
    }
  }
}

}  // namespace

OpDef define_mirror_pad() {
  return {.accepts = kUniform,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .attributes = PadAttributes(),
          .check = check_padded_output,
          .infer = infer_pad,
          .lower = lower_pad,
          .tflite = {"MIRROR_PAD", 3}};
}

OpDef define_pad() {
  return {.accepts = kUniform,
          .most_inputs = 3,
          .shape_inputs = 0b10,
          .attributes = PadAttributes(),
          .check = check_padded_output,
          .infer = infer_pad,
          .lower = lower_pad,
          .grouping = Grouping::moves,
          .tflite = {"PAD", 6}};
}

OpDef define_padv2() {
  return {.accepts = kUniform,
          .most_inputs = 3,
          .shape_inputs = 0b10,
          .attributes = PadAttributes(),
          .check = check_padded_output,
          .infer = infer_pad,
          .lower = lower_pad,
          .tflite = {"PADV2", 6}};
}

}  // namespace tilesim
