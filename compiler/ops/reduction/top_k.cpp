// The largest or smallest elements along an axis, in order, and their positions. Equal ones come in
// the order of their positions, and NaN is the largest. Each takes two passes over the axis, which
// look only at what comes after the one before.

#include "compiler/graph/shapes.h"
#include "compiler/kernel/elementwise.h"
#include "compiler/kernel/indexed.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/movement.h"
#include "isa/types/type_set.h"

namespace tilesim {
namespace {

using enum DataType;

Shapes infer_top_k(const OpView& op) {
  const auto& own = op.attributes<TopKAttributes>();
  Dims shape = op.input_shape(0);
  int64_t& length = shape[checked_axis(own.axis, shape)];
  if (!Bounds{0, length}.contains(own.count)) {
    throw InputError("k is {}; accepted: 0 to {}", own.count, length);
  }
  length = own.count;
  return {shape, shape};
}

void check_top_k(const OpView& op) {
  require_type("the output", op.output_type().element, {op.input_type(0).element});
  require_type("the indices tensor", op.output_type(1).element, {int32, int64});
}

/// Integers in the same order as the input, which for floats is then a total one.
BufferView keys_of(OperatorContext& op) {
  const BufferView input = op.input(0);
  if (!is_float(input.type)) return input;
  const BufferView keys = temporary_like(op, input, int32, input.shape);
  VectorExpression expression(op.builder());
  const Value bits = (expression.read(input) + 0.0F).as(int32);  // with one zero and one NaN
  const Value negative = compare(Comparison::lt, bits, expression.integer(0));
  expression.write(keys, select(negative, expression.integer(INT32_MIN) - bits, bits));
  expression.build();
  return keys;
}

class Ranking {
 public:
  Ranking(OperatorContext& op, size_t axis)
      : op_(op),
        largest_(op.attributes<TopKAttributes>().largest),
        keys_(keys_of(op)),
        positions_(positions_along(op, axis)),
        length_(keys_.shape[axis]) {}

  /// Writes the position of the next element of each row.
  void pick(const BufferView& position) {
    const BufferView key = temporary_like(op_, keys_, keys_.type, position.shape);
    const Bounds all = bounds_of(keys_.type);
    VectorExpression find(op_.builder());
    const Value candidate =
        if_left(find.read(keys_), find.integer(largest_ ? all.min : all.max, keys_.type));
    find.build_reduction(Instruction{.opcode = Opcode::vreduce,
                                     .kind = largest_ ? ReduceKind::max : ReduceKind::min,
                                     .acc_bits = keys_.type == int64 ? 64 : 32},
                         key, candidate);

    VectorExpression locate(op_.builder());
    const Value own = locate.read(keys_);
    const Value holds = compare(Comparison::eq, own, locate.read(key));
    const Value last = locate.integer(length_ - 1, positions_.type);
    const Value place = if_left(select(holds, locate.read(positions_), last), last);
    locate.build_reduction(Instruction{.opcode = Opcode::vreduce, .kind = ReduceKind::min},
                           position, place);
    picked_ = {key, position};
  }

 private:
  /// `value` for the elements that have yet to be picked, and `other` for the rest.
  Value if_left(Value value, Value other) const {
    if (!picked_) return value;
    VectorExpression& expression = *value.expression;
    const Value own = expression.read(keys_);
    const Value key = expression.read(picked_->first);
    const Value place = expression.read(positions_);
    const Value later = compare(Comparison::gt, place, expression.read(picked_->second));
    const Value behind = compare(largest_ ? Comparison::lt : Comparison::gt, own, key);
    const Value ties = compare(Comparison::eq, own, key);
    return select(select(ties, later, behind), value, other);
  }

  OperatorContext& op_;
  bool largest_;
  BufferView keys_;
  BufferView positions_;
  int64_t length_;
  /// The key and the position of the last pick.
  std::optional<std::pair<BufferView, BufferView>> picked_;
};

void lower_top_k(OperatorContext& op) {
  const size_t axis = checked_axis(op.attributes<TopKAttributes>().axis, op.input_shape(0));
  const BufferView input = op.input(0);
  const BufferView values = op.output_at(0);
  const BufferView indices = op.output_at(1);
  if (values.elements() == 0) return;
  if (input.shape[axis] == 1) {
    fill(op.builder(), indices, 0);
    return copy(op.builder(), values, input);
  }
  Ranking ranking(op, axis);
  for (int64_t rank = 0; rank < indices.shape[axis]; ++rank) {
    const BufferView part = indices.slice(axis, rank, 1);
    const BufferView position = temporary_like(op, input, part.type, part.shape);
    ranking.pick(position);
    copy(op.builder(), part, position);
  }
  tilesim::load_indexed(op.builder(), values, table_along(input, axis), indices);
}

}  // namespace

OpDef define_top_k() {
  return {.accepts = kPlain,
          .most_outputs = 2,
          .attributes = TopKAttributes(),
          .check = check_top_k,
          .infer = infer_top_k,
          .lower = lower_top_k,
          .mixing = Mixing::any};
}

}  // namespace tilesim
