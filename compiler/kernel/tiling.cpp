#include "compiler/kernel/tiling.h"

#include "compiler/kernel/memory_plan.h"
#include "isa/layout/axis_order.h"

namespace tilesim {

int64_t span_of(const Index& index, const Dims& size) {
  int64_t span = 1;
  for (const auto& [loop, step] : index.terms) span += (size[loop] - 1) * step;
  return span;
}

Spacing::Spacing(const Nest& nest, const Settings& settings)
    : wrap_(settings.scratchpad.banks * settings.scratchpad.alignment),
      shift_(nest.skewed ? bank_step(settings) % wrap_ : 0) {}

Staging::Staging(const Nest& nest, const Operand& operand, int64_t alignment)
    : nest_(&nest),
      operand_(&operand),
      alignment_(alignment),
      order_(operand.one_row ? plain_order(operand.whole.rank()) : storage_order(operand.whole)),
      slot_{.type = operand.whole.type} {
  for (const Index& index : operand.indices) {
    for (const Index::Term& term : index.terms) follows_.at(term.loop) = true;
  }
}

bool Staging::resize(const Dims& size) {
  Dims shape = operand_->whole.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Index& index = operand_->indices[axis];
    if (!index.terms.empty()) shape[axis] = std::min(shape[axis], span_of(index, size));
  }
  if (shape == slot_.shape) return false;
  slot_.shape = shape;
  Dims strides =
      padded_strides(in_order(shape, order_), slot_.type, operand_->one_row ? 1 : alignment_);
  if (operand_->one_row) strides[0] = round_up(strides[0], alignment_);
  slot_bytes_ = round_up(shape[order_[0]] * strides[0], alignment_);
  slot_.strides = in_order(strides, inverse_order(order_));
  return true;
}

/// The tile moves whenever a loop that it follows, or any loop outside such a one, takes a step.
int64_t Staging::transfers(const Tiling& tiling) const {
  int64_t tiles = 1;
  int64_t moves = 1;
  for (const int64_t loop : tiling.order) {
    if (tiling.size[loop] == nest_->extents[loop]) continue;
    tiles *= ceil_div(nest_->extents[loop], tiling.size[loop]);
    if (follows_[loop]) moves = tiles;
  }
  return moves;
}

Dims scratch_shape(const Scratch& scratch, const Dims& size) {
  Dims shape;
  for (const int64_t loop : scratch.loops) shape.push_back(size[loop]);
  return shape;
}

int64_t scratch_bytes(const Nest& nest, const Scratch& scratch, const Dims& size,
                      int64_t alignment) {
  if (scratch.only_if_split && !nest.is_split(size)) return 0;
  return round_up(scratch_shape(scratch, size).product() * size_of(scratch.type), alignment);
}

}  // namespace tilesim
