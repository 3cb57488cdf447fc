#include "compiler/ops/support/movement.h"

#include <numeric>

#include "compiler/kernel/elementwise.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "isa/layout/axis_order.h"
#include "isa/types/elements.h"

namespace tilesim {

BufferView as_two_axes(BufferView view, size_t axis, int64_t first, Pair sizes, Pair steps) {
  const auto replaced = [&](const Dims& dims, const Dims& two) {
    return dims.part(0, axis).followed_by(two).followed_by(dims.part(axis + 1, dims.size()));
  };
  const int64_t stride = view.strides[axis];
  view.offset += first * stride;
  view.shape = replaced(view.shape, Dims(sizes));
  view.strides = replaced(view.strides, {steps[0] * stride, steps[1] * stride});
  return view;
}

std::optional<BufferView> view_of(const BufferView& view, size_t axis,
                                  std::span<const int64_t> positions) {
  const int64_t step = positions.size() > 1 ? positions[1] - positions[0] : 1;
  const auto uneven = [&](int64_t one, int64_t next) { return next - one != step; };
  if (std::ranges::adjacent_find(positions, uneven) != positions.end()) return std::nullopt;
  return view.slice(axis, positions[0], std::ssize(positions), step);
}

BufferView temporary_like(OperatorContext& op, const BufferView& like, DataType type,
                          const Dims& shape) {
  const Dims order = storage_order(like);
  return op.builder().temporary(type, in_order(shape, order)).permuted(inverse_order(order));
}

void check_padded_output(const OpView& op) {
  const TensorType& type = op.output_type();
  if (!type.quantization.scales.empty()) require_quantized("output", type, {type.element});
}

void move_part(OperatorContext& op, const BufferView& part, const BufferView& codes) {
  if (keeps_codes(op, op.input_type(0))) return copy(op.builder(), part, codes);
  recode(op, part, codes, op.input_type(0));
}

void reshape_to_output(OperatorContext& op, const BufferView& view) {
  if (const std::optional<BufferView> reshaped = view.reshaped(op.output_type().shape)) {
    return move_to_output(op, 0, *reshaped);
  }
  move_part(op, op.output(view.shape), view);
}

BufferView positions_along(OperatorContext& op, size_t axis) {
  using enum DataType;
  const Dims& input = op.input_type(0).shape;
  std::vector<int64_t> positions(input[axis]);
  std::iota(positions.begin(), positions.end(), 0);
  const int64_t last = positions.back();
  const DataType type = last <= UINT8_MAX ? uint8 : last <= INT16_MAX ? int16 : int32;
  Bytes bytes(positions.size() * size_of(type));
  encode_integers(type, positions, bytes);
  Dims shape = Dims::filled(input.size(), 1);
  shape[axis] = input[axis];
  return op.builder().constant("positions", type, shape, bytes);
}

}  // namespace tilesim
