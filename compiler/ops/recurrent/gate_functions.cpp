#include "compiler/ops/recurrent/gate_functions.h"

#include "compiler/ops/support/fixed_point.h"

namespace tilesim {
namespace {

using enum DataType;
using enum Opcode;

constexpr int32_t kBits = 15;  // of a fraction
constexpr int32_t kOne = 1 << kBits;
constexpr int32_t kAlmostOne = kOne - 1;  // which stands for 1 wherever that has to be stored

Value product(Value a, Value b, InputStage on_b = {}) {
  return staged(vmul, a, b, {.src2 = on_b, .output = {{1, kBits}}}, Rounding::up, int16);
}

/// factor x + offset, with 15 fraction bits in the factor.
Value line(Value x, int32_t factor, int32_t offset) {
  return staged(x, {0, {{factor, kBits}, offset}}, Rounding::up, int16);
}

/// exp(y - 1/8) for y within 1/8 of 0, by Taylor's series up to y^4.
Value exp_near_an_eighth(Value y) {
  const Value square = product(y, y);
  const Value cube = product(square, y);
  const Value fourth = product(square, square);
  const Value upper = staged(vadd, fourth, cube, {.src = {0, {1, 2}}}, Rounding::away, int16);
  const Value curve = staged(vadd, line(upper, fixed(1.0 / 3, kBits), 0), square,
                             {.output = {{1, 1}}}, Rounding::away, int16);
  const int32_t centre = fixed(std::exp(-0.125), kBits);
  return line(staged(vadd, y, curve, {}, Rounding::up, int16), centre, centre);
}

/// exp(-|x|), for any x but 0. The series takes what is left after whole quarters, and each bit of
/// their number then multiplies the result by a constant of its own.
Value decay(Value x, int32_t fraction_bits) {
  constexpr int32_t kMostCountBits = 7;  // the last is for exp(-16), which rounds to 0
  const int32_t quarter_bits = fraction_bits - 2;
  const int32_t quarter = 1 << quarter_bits;
  const int32_t largest = quarter << (kMostCountBits - 1);
  // |x| - 1, so that a whole number of quarters leaves one to the series.
  const Value below = x.expression->apply(
      {{.opcode = vabs}, AbsBlock{0, {.zero = -1, .min = 0, .max = largest}}}, int16, {x});
  Value count = staged(below, {0, {{1, quarter_bits}}}, Rounding::floor, int16);
  Value result = exp_near_an_eighth(staged(
      vsub, count, below,
      {.src = {0, {quarter, 0}}, .src2 = {-1}, .output = {{kOne >> fraction_bits, 0}, kOne / 8}},
      Rounding::up, int16));
  for (int32_t bit = 0; bit < std::min(kBits - quarter_bits, kMostCountBits); ++bit) {
    const int32_t step = fixed(std::exp(-std::ldexp(0.25, bit)), kBits);
    const Value half = staged(count, {0, {{1, 1}}}, Rounding::floor, int16);
    // Less 1, so that it fits: 0 if the bit is clear.
    const Value factor =
        staged(vsub, count, half, {.src2 = {0, {2, 0}}, .output = {{step - kOne, 0}}}, Rounding::up,
               int16);
    result = product(result, factor, {-kOne});
    count = half;
  }
  return result;
}

constexpr int32_t kQuotientBits = 13;

/// 2 / (1 + e) for e from 0 to 1, by three of Newton's steps from the best straight line.
Value two_over_one_plus(Value e) {
  const Value half_sum = staged(e, {-kAlmostOne, {{1, 1}}}, Rounding::up, int16);
  Value x = line(half_sum, fixed(-32.0 / 17, kQuotientBits), fixed(48.0 / 17, kQuotientBits));
  for (int step = 0; step < 3; ++step) {
    const Value correction = product(x, product(half_sum, x), {1 << kQuotientBits, {-1, 0}});
    x = staged(vadd, x, correction, {.src2 = {0, {kOne >> kQuotientBits, 0}}}, Rounding::up, int16);
  }
  return x;
}

Value sign_of(Value x) { return x.expression->apply(Instruction{.opcode = vsign}, int16, {x}); }

}  // namespace

/// The result is r = 1 / (1 + exp(-|x|)), 1/2 or 1 - r, which is 1/2 + sign(x) (2 r - 1) / 2.
Value gate_logistic(Value x, int32_t fraction_bits) {
  const Value swing = staged(two_over_one_plus(decay(x, fraction_bits)),
                             {0, {{kOne >> kQuotientBits, 0}, -kAlmostOne}}, Rounding::up, int16);
  return staged(vmul, swing, sign_of(x), {.output = {{1, 1}, kOne / 2}}, Rounding::floor, int16);
}

/// tanh |x| = 2 / (1 + exp(-2 |x|)) - 1
Value gate_tanh(Value x, int32_t fraction_bits) {
  const Value size =
      staged(two_over_one_plus(decay(x, fraction_bits - 1)),
             {1 << kQuotientBits, {{kOne >> kQuotientBits, 0}}}, Rounding::up, int16);
  return staged(vmul, size, sign_of(x), {}, Rounding::up, int16);
}

}  // namespace tilesim
