#include "compiler/schedule/operand_buffer.h"

#include "compiler/schedule/estimate.h"

namespace tilesim {

BankSkew::BankSkew(bool skewed, const Settings& settings)
    : wrap_(bank_round(settings)), shift_(skewed ? bank_step(settings) % wrap_ : 0) {}

OperandBuffer::OperandBuffer(const LoopNest& nest, const KernelOperand& operand, int64_t alignment)
    : nest_(&nest),
      operand_(&operand),
      alignment_(alignment),
      order_(operand.one_row ? plain_order(operand.view.rank()) : storage_order(operand.view)),
      slot_{.type = operand.view.type} {
  for (size_t loop = 0; loop < nest.extents.size(); ++loop) {
    follows_[loop] = operand.follows(loop) && operand.whole_in == 0;
  }
}

bool OperandBuffer::resize(const Dims& size) {
  const Dims shape = largest_part(*operand_, size);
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
int64_t OperandBuffer::transfers(const Tiling& tiling) const {
  int64_t tiles = 1;
  int64_t moves = 1;
  for (const int64_t loop : tiling.order) {
    if (tiling.size[loop] == nest_->extents[loop]) continue;
    tiles *= ceil_div(nest_->extents[loop], tiling.size[loop]);
    if (follows_[loop]) moves = tiles;
  }
  return moves;
}

double OperandBuffer::fullness(const Dims& size) const {
  double share = 1;
  for (size_t loop = 0; loop < size.size(); ++loop) {
    const int64_t extent = nest_->extents[loop];
    if (follows_[loop] && size[loop] < extent) share *= ratio(extent, round_up(extent, size[loop]));
  }
  return share;
}

Dims largest_part(const KernelOperand& operand, const Dims& size) {
  Dims shape = operand.view.shape;
  for (size_t axis = 0; axis < shape.size() && operand.whole_in == 0; ++axis) {
    const AffineIndex& index = operand.map[axis];
    if (!index.terms.empty()) shape[axis] = std::min(shape[axis], index.elements(size));
  }
  return shape;
}

int64_t local_bytes(const LoopNest& nest, const LocalBuffer& local, const Dims& size,
                    int64_t alignment) {
  if (local.place || (local.only_if_split && !nest.is_split(size))) return 0;
  return round_up(local.bytes_for(size), alignment);
}

}  // namespace tilesim
