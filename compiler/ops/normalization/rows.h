#pragma once

// An operator that works along one axis goes in passes, with a value for each row between them, so
// that a row may be longer than the scratchpad.

#include "compiler/kernel/formula.h"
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
  Rows(OperatorContext& op, int64_t axis) : emission_(op.emission()), shape_(op.input_shape(0)) {
    int64_t& length = shape_[checked_axis(axis, shape_)];
    length = std::min<int64_t>(length, 1);
  }

  // Each of these runs the formula of `value`, and returns a tile with an element for each row.

  [[nodiscard]] Tile maximum(Value value) const {
    const int64_t bits = value.type == DataType::int64 ? 64 : 32;
    return reduced({.opcode = Opcode::vreduce, .kind = ReduceKind::max, .acc_bits = bits}, value,
                   value.type);
  }
  [[nodiscard]] Tile sum(Value value) const {
    if (is_float(value.type)) return reduced({.opcode = Opcode::vreduce}, value, DataType::float32);
    return reduced({.opcode = Opcode::vreduce, .overflow = Overflow::saturate}, value,
                   DataType::int32);
  }
  [[nodiscard]] Tile keep(Value value) const {
    const Tile tile = written(value);
    value.formula->run();
    return tile;
  }
  /// The same, but the formula is yet to be run.
  [[nodiscard]] Tile written(Value value) const {
    const Tile tile = emission_.temporary(value.type, shape_);
    value.formula->write(tile, value);
    return tile;
  }

 private:
  [[nodiscard]] Tile reduced(const Instruction& instruction, Value value, DataType type) const {
    const Tile tile = emission_.temporary(type, shape_);
    value.formula->run_reduction(instruction, tile, value);
    return tile;
  }

  Emission& emission_;
  Dims shape_;
};

}  // namespace tilesim
