#include "compiler/ops/support/wrapping.h"

#include "compiler/ops/support/fixed_point.h"

namespace tilesim {
namespace {

using enum DataType;

Value exact(Opcode opcode, Value a, Value b, DataType type = int64) {
  return a.expression->apply(Instruction{.opcode = opcode}, type, {a, b});
}

// An int64 is 2^32 high + low, where low is its lower half with a sign.

Value high_of(Value x) { return staged(x, {0, {{1, 32}}}, Rounding::up, int64); }
Value low_of(Value x) { return size_of(x.type) > 4 ? x.as(int32) : x; }

/// 2^32 high + low, modulo 2^64. The lower half is made positive, so that nothing saturates.
Value joined(Value high, Value low) {
  const Value unit = low.expression->integer(int64_t{1} << 32, int64);
  const Value carry = staged(low, {0, {{1, 32}}}, Rounding::floor, int64);
  const Value lower = low - carry * unit;
  return (high + carry).as(int32) * unit + lower;
}

}  // namespace

Value wrapping(Opcode opcode, Value a, Value b) {
  // Twice the width holds any result.
  if (a.type != int64) return exact(opcode, a, b, size_of(a.type) < 4 ? int32 : int64);
  const Value a_high = high_of(a);
  const Value b_high = high_of(b);
  const Value b_low = low_of(b);
  const Value low = exact(opcode, low_of(a), b_low);
  if (opcode != Opcode::vmul) return joined(exact(opcode, a_high, b_high), low);
  const Value cross = (a_high * low_of(b)).as(int32);
  return joined(cross + b_high * low_of(a), low);
}

}  // namespace tilesim
