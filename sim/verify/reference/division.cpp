#include "sim/verify/reference/curves.h"
#include "sim/verify/reference/evaluation.h"

namespace tilesim::reference {
namespace {

/// Both are exact for any two integers of 64 bits, and the remainder for any two floats.
struct Division {
  Division(Real a, Real b) : remainder(std::fmod(a, b)), quotient(std::rint((a - remainder) / b)) {
    rounds_up = remainder != 0 && (remainder < 0) != (b < 0);
  }

  Real remainder;
  Real quotient;  // toward zero
  bool rounds_up;
};

/// The lowest int64 over -1 saturates.
Expected from_quotient(const Evaluation& op, Real quotient) {
  return op.from_plain_integer(exact_integer(std::fmin(quotient, Real{INT64_MAX})));
}

/// TFLite multiplies by a Newton reciprocal and by the factor, and each product keeps 28 bits or
/// more. With the reciprocal's error that is within 2^-26, and a shift then rounds once.
void divide_codes(const Evaluation& op) {
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  const float step = op.output.quantization.scale();
  const Real real = a.scale() / (Real{b.scale()} * step);
  const Factor factor =
      op.rules.float32_factors ? op.factor(real, a.scale() / (b.scale() * step)) : op.factor(real);
  op.each_pair([&](size_t /*i*/, size_t j, size_t k) {
    const Real quotient = a.centred(j) / b.centred(k);
    const Expected steps{quotient * factor.real, quotient * factor.held, quotient * factor.held};
    return op.from_steps(op.shifted(widened(steps, 0, kReciprocalError + 0x1p-27L)));
  });
}

}  // namespace

void evaluate_div(const Evaluation& op) {
  if (op.has_integer_kernel()) return divide_codes(op);
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  op.each_pair([&](size_t i, size_t j, size_t k) {
    if (a.is_plain_integer()) {
      return from_quotient(op, Division(a.stored[j], b.stored[k]).quotient);
    }
    return op.from_finite_float(a.real(j) / b.real(k), i);
  });
}

/// From 2^24 on, the quotient is rounded, and a correction by 1 is rounded again.
void evaluate_floor_div(const Evaluation& op) {
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  op.each_pair([&](size_t i, size_t j, size_t k) {
    const Division division(a.stored[j], b.stored[k]);
    const Real result = division.quotient - (division.rounds_up ? 1 : 0);
    if (a.is_plain_integer()) return from_quotient(op, result);
    if (std::fabs(result) < 0x1p24L) return op.from_float({result}, i);
    const Float quotient = a.real(j) / b.real(k);
    return op.from_float(Float{quotient.value, quotient.error + 1}.rounded(), i);
  });
}

/// A float's remainder is known only for quotients below 2^47.
void evaluate_floor_mod(const Evaluation& op) {
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  op.each_pair([&](size_t i, size_t j, size_t k) {
    const Division division(a.stored[j], b.stored[k]);
    const Real result = division.remainder + (division.rounds_up ? b.stored[k] : 0);
    if (a.is_plain_integer()) return op.from_plain_integer(exact_integer(result));
    const Real error = std::fabs(division.quotient) >= 0x1p47L ? kRealInfinity : 0;
    return op.from_float(Float{result, error}.rounded(), i);
  });
}

}  // namespace tilesim::reference
