#pragma once

// An operator that works along one axis takes several kernels, with a value for each row between
// them, so that a row may be longer than the scratchpad.

#include "compiler/kernel/vector_expression.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/context.h"

namespace tilesim {

inline void check_rows(const OpView& op, int64_t axis) {
  if (op.input_shape(0).empty())
    throw InputError("the input is a scalar; accepted: 1 axis or more");
  checked_axis(axis, op.input_shape(0));
}

class Rows {
 public:
  Rows(OperatorContext& op, int64_t axis) : builder_(op.builder()), shape_(op.input_shape(0)) {
    int64_t& length = shape_[checked_axis(axis, shape_)];
    length = std::min<int64_t>(length, 1);
  }

  // Each of these builds the expression of `value`, and returns a view with an element for each
  // row.

  [[nodiscard]] BufferView maximum(Value value) const {
    const int64_t bits = value.type == DataType::int64 ? 64 : 32;
    return reduced({.opcode = Opcode::vreduce, .kind = ReduceKind::max, .acc_bits = bits}, value,
                   value.type);
  }
  [[nodiscard]] BufferView sum(Value value) const {
    if (is_float(value.type)) return reduced({.opcode = Opcode::vreduce}, value, DataType::float32);
    return reduced({.opcode = Opcode::vreduce, .overflow = Overflow::saturate}, value,
                   DataType::int32);
  }
  [[nodiscard]] BufferView keep(Value value) const {
    const BufferView view = written(value);
    value.expression->build();
    return view;
  }
  /// The same, but the expression is yet to be built.
  [[nodiscard]] BufferView written(Value value) const {
    const BufferView view = builder_.temporary(value.type, shape_);
    value.expression->write(view, value);
    return view;
  }

 private:
  [[nodiscard]] BufferView reduced(const Instruction& instruction, Value value,
                                   DataType type) const {
    const BufferView view = builder_.temporary(type, shape_);
    value.expression->build_reduction(instruction, view, value);
    return view;
  }

  KernelBuilder& builder_;
  Dims shape_;
};

}  // namespace tilesim
