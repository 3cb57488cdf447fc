#pragma once

// The integer arithmetic that TFLite builds its nonlinear functions from, in expressions and on the
// host. Qm.n is a 32-bit number with n fraction bits. Results saturate.

#include <cmath>

#include "compiler/kernel/vector_expression.h"

namespace tilesim {

inline int32_t fixed(double real, int fraction_bits) {
  return static_cast<int32_t>(std::llround(std::ldexp(real, fraction_bits)));
}

/// The power of two that TFLite takes a scale for, if its logarithm is within 0.001 of one.
std::optional<int32_t> exponent_of(float scale);

/// One instruction with a parameter block.
Value staged(Value x, const ConvertBlock& block, Rounding rounding = Rounding::up,
             DataType result = DataType::int32);
Value staged(Opcode opcode, Value a, Value b, const BinaryBlock& block,
             Rounding rounding = Rounding::up, DataType result = DataType::int32);

int64_t scaled(int64_t x, Scale scale, Rounding rounding = Rounding::up);
Value scaled(Value x, Scale scale, Rounding rounding = Rounding::up);

/// a b / 2^31, with ties up.
int64_t times(int64_t a, int64_t b);
Value times(Value a, Value b);

/// A positive int32 with this many leading zeros, shifted up to lie in [1/2, 1) as Q0.31.
Value normalised(Value x, Value zeros);
/// 1 / (2 d) for d in [1/2, 1), both in Q0.31.
int64_t half_reciprocal(int64_t d);
Value half_reciprocal(Value d);
/// exp(x) in Q0.31, for x up to 0 with 26 or 27 fraction bits.
int32_t fixed_exp(int64_t x, int fraction_bits);
/// The logarithm of a Q12.19 from 1 up, in Q5.26.
Value fixed_logarithm(Value x);

/// 1 / sqrt(x) for a positive integer, as multiplier / 2^shift.
Scale inverse_root(int32_t x);
struct InverseRoot {
  explicit InverseRoot(Value x);

  Value shift{};
  Value multiplier{};
};

}  // namespace tilesim
