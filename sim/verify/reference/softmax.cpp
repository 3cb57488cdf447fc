// Softmax and its logarithm. docs/operators/bounds.md derives the errors of TFLite's kernels.

#include "sim/verify/reference/curves.h"
#include "sim/verify/reference/evaluation.h"

namespace tilesim::reference {
namespace {

int64_t axis_of(const Evaluation& op) {
  return op.node().kind == OpKind::softmax ? op.attributes<SoftmaxAttributes>().axis
                                           : op.attributes<AxisAttributes>().axis;
}

/// `function` gets a row's positions, and how far each lies below the row's maximum: in codes if
/// they have one scale. It sets the row's results.
template <class Function>
void each_row(const Evaluation& op, Function function) {
  const Operand& x = op.input(0);
  const Dims& shape = x.type.shape;
  std::vector<Real> below;
  const Rows rows(shape, axis_in(shape, axis_of(op)));
  for (int64_t number = 0; number < rows.size(); ++number) {
    const Positions row = rows[number];
    below.clear();
    Float top{-kRealInfinity};
    for (const int64_t at : row) {
      below.push_back(x.type.quantization.per_tensor() ? x.stored[at] : x.dequantized(at));
      top = larger(top, {below.back()});
    }
    const auto* own = std::get_if<SoftmaxAttributes>(&op.node().attributes);
    if (own != nullptr && own->allows_empty_rows && top.value == -kRealInfinity) {
      for (const int64_t at : row) op.put(at, op.from_float({}, at));
      continue;
    }
    for (Real& value : below) value -= top.value;
    function(row, below);
  }
}

void of_floats(const Evaluation& op, Real beta, bool logarithmic) {
  const Operand& x = op.input(0);
  const Float factor = Float{beta} * Float{x.type.quantization.per_tensor() ? x.scale() : 1};
  each_row(op, [&](const Positions& row, std::span<const Real> below) {
    std::vector<Float> exponents;
    std::vector<Float> powers;
    Float sum;
    for (const Real distance : below) {
      exponents.push_back(Float{distance}.rounded() * factor);
      sum = sum + powers.emplace_back(exp_of(exponents.back()));
    }
    const Float logarithm = log_of(sum);
    for (size_t i = 0; i < row.size(); ++i) {
      op.put(row[i],
             op.from_float(logarithmic ? exponents[i] - logarithm : powers[i] / sum, row[i]));
    }
  });
}

/// TFLite's exponents and exponentials of bytes, by distance below the maximum.
struct ByteTables {
  explicit ByteTables(Real step) {
    const Real farthest = std::ldexp(31.0L, -1 - std::ilogb(step));
    for (int distance = 0; distance < 256; ++distance) {
      const Real x = -step * distance;
      if (distance > farthest) {  // it could pass -31, and so is taken for -32, whose power is 0
        exponents.push_back({x, -32, -32});
        powers.push_back({std::exp(x), 0, 0});
      } else {
        exponents.push_back(widened(Expected::exactly(x), 0x1p-26L, 0x1p-31L));
        const auto exponential = [](Real at) { return std::exp(at); };
        powers.push_back(widened(rising(exponential, exponents.back()), 0x1p-28L, 3e-7L));
      }
      terms.push_back(nearest_whole(powers.back() * 0x1p19L));
    }
  }

  /// Its terms have 19 fraction bits, and it saturates at 32 bits.
  [[nodiscard]] Expected sum(std::span<const Real> below) const {
    Expected total;
    for (const Real distance : below) total = total + terms[small_integer(-distance)];
    return smaller(total, {kRealInfinity, INT32_MAX, INT32_MAX}) * 0x1p-19L;
  }

  std::vector<Expected> exponents;
  std::vector<Expected> powers;
  std::vector<Expected> terms;
};

Expected reciprocal(const Expected& x) { return {1 / x.ideal, 1 / x.high, 1 / x.low}; }

/// 0 to 1 spans all the codes, whatever the output's scale says.
void of_bytes(const Evaluation& op) {
  const ByteTables tables(Real{op.attributes<SoftmaxAttributes>().beta} * op.input(0).scale());
  const auto [lowest, highest] = bounds_of(op.output.element);
  each_row(op, [&](const Positions& row, std::span<const Real> below) {
    const Expected inverse = widened(reciprocal(tables.sum(below)), 0, kReciprocalError);
    for (size_t i = 0; i < row.size(); ++i) {
      const Expected share = widened(tables.powers[small_integer(-below[i])] * inverse, 0x1p-32L);
      op.put(row[i], op.from_code(op.shifted(share * (highest - lowest + 1)) + lowest));
    }
  });
}

/// In steps of 1/16. The logarithm's quotient of cubics errs by 2e-9, and with its roundings in 25
/// fraction bits, by under 2^-22.
void logarithm_of_bytes(const Evaluation& op) {
  const ByteTables tables(op.input(0).scale());
  each_row(op, [&](const Positions& row, std::span<const Real> below) {
    const Expected logarithm =
        widened(rising([](Real x) { return std::log(x); }, tables.sum(below)), 0x1p-22L);
    for (size_t i = 0; i < row.size(); ++i) {
      const Expected result = tables.exponents[small_integer(-below[i])] - logarithm;
      op.put(row[i], op.from_steps(op.shifted(result * 16)));
    }
  });
}

/// One table has exp(x) from -10 to 0. The sum is rounded to 17 bits, as 2^k (1 + x), and another
/// table has 1 / (1 + x).
void of_words(const Evaluation& op) {
  constexpr Real kOne = 0x1p15L;
  constexpr Real kScale = UINT16_MAX / 2.0L;  // of both tables' results
  const Real rounding = op.rules.float32_softmax_tables ? kRounding : 0x1p-53L;
  const Interpolation exponentials(
      [](Real code) { return kScale * std::exp((code - INT16_MAX) * 10 / UINT16_MAX); }, rounding);
  const Interpolation reciprocals(
      [](Real code) { return kScale / (1 + (code - INT16_MIN) / UINT16_MAX); }, rounding);
  const float beta = op.attributes<SoftmaxAttributes>().beta;
  const double step = op.rules.float32_function_factors ? op.input(0).scale() * beta
                                                        : double{op.input(0).scale()} * beta;
  const Factor to_table =
      Factor::nearest(Real{op.input(0).scale()} * beta, step / (10.0 / UINT16_MAX), 31);

  each_row(op, [&](const Positions& row, std::span<const Real> below) {
    std::vector<Expected> powers;
    Expected sum;
    for (const Real distance : below) {
      const Expected at = whole(rescaled(Expected::exactly(distance), to_table, Rounding::twice));
      sum = sum + powers.emplace_back(exponentials.over(clamped(at + INT16_MAX, DataType::int16),
                                                        kOne * std::exp(at.ideal)));
    }
    const auto inverse_of = [&](Real total) {
      const Real power = std::ldexp(1.0L, std::ilogb(total));
      const Expected at = nearest_whole(Expected::exactly((total / power - 1.5L) * 0x1p16L));
      return reciprocals.over(clamped(at, DataType::int16), 0) * (1 / power);
    };
    // The table never rises, and where the power of two changes it is off by at most one code.
    const Real seam = std::ilogb(sum.low) == std::ilogb(sum.high) ? 0 : 2 / kOne;
    const Expected inverse =
        widened({kOne / sum.ideal, inverse_of(sum.high).low, inverse_of(sum.low).high}, 0, seam);
    for (size_t i = 0; i < row.size(); ++i) {
      op.put(row[i], clamped(op.shifted(powers[i] * inverse, Rounding::up), 0, INT16_MAX));
    }
  });
}

}  // namespace

void evaluate_softmax(const Evaluation& op) {
  if (!op.has_integer_kernel())
    return of_floats(op, op.attributes<SoftmaxAttributes>().beta, /*logarithmic=*/false);
  is_8_bit(op.input(0).type.element) ? of_bytes(op) : of_words(op);
}

void evaluate_log_softmax(const Evaluation& op) {
  op.has_integer_kernel() ? logarithm_of_bytes(op) : of_floats(op, 1, /*logarithmic=*/true);
}

}  // namespace tilesim::reference
