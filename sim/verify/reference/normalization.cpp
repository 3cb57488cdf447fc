// A float sum goes in ascending order of index, so its error is that of each partial sum in turn.

#include "sim/verify/reference/curves.h"
#include "sim/verify/reference/evaluation.h"

namespace tilesim::reference {
namespace {

template <class Term>
Float sum_of(const Positions& row, Term term) {
  Float sum;
  for (const int64_t i : row) sum = sum + term(i);
  return sum;
}

/// Codes with one scale are added up exactly.
Float mean_of(const Operand& x, const Positions& row) {
  const Float count = Float{static_cast<Real>(row.size())}.rounded();
  if (!x.type.quantization.per_tensor()) {
    return sum_of(row, [&](size_t i) { return x.real(i); }) / count;
  }
  Real total = 0;
  for (const int64_t i : row) total += x.centred(i);
  return Float{total}.rounded() / count * Float{x.scale()};
}

/// The further outputs are each row's mean and inverse deviation.
void normalize(const Evaluation& op, bool centres) {
  const Operand& x = op.input(0);
  const Dims& shape = x.type.shape;
  const size_t axis = axis_in(shape, op.attributes<NormalizationAttributes>().axis);
  const Dims matrix = {shape.part(0, axis).product(), shape.part(axis, shape.size()).product()};
  const bool biased = op.has_input(2);
  const Broadcast gains(op.input(1).type.shape, shape);
  const Broadcast biases(biased ? op.input(2).type.shape : Dims(), shape);

  const Rows rows(matrix, 1);
  for (int64_t number = 0; number < rows.size(); ++number) {
    const Positions row = rows[number];
    const Float mean = centres ? mean_of(x, row) : Float{};
    const auto deviation = [&](size_t i) { return centres ? x.real(i) - mean : x.real(i); };
    const Float squares = sum_of(row, [&](size_t i) { return deviation(i) * deviation(i); });
    const Float variance = squares / Float{static_cast<Real>(row.size())}.rounded();
    const Float rsqrt =
        Float{1} / square_root(variance + Float{op.attributes<NormalizationAttributes>().epsilon});
    for (const int64_t i : row) {
      const Float scaled = deviation(i) * rsqrt * op.input(1).real(gains[i]);
      op.put(i, op.from_float(biased ? scaled + op.input(2).real(biases[i]) : scaled, i));
    }
    op.put(number, mean.range(), 1);
    op.put(number, rsqrt.range(), 2);
  }
}

/// In steps of 2^-7. Newton's method gives a multiplier of 28 bits for each pair of bits in the
/// sum. For int8 the 7 bits come off its shift, and for uint8 they go on the data.
void add_unit_codes(const Evaluation& op, const Positions& row) {
  const Operand& x = op.input(0);
  Real squares = 0;
  for (const int64_t i : row) squares += x.centred(i) * x.centred(i);
  squares = std::max<Real>(squares, 1);
  const Real gain = 128 / std::sqrt(squares);
  const int shift = (x.type.element == DataType::int8 ? 21 : 28) + (std::ilogb(squares) + 1) / 2;
  for (const int64_t i : row) {
    const Expected steps = widened(Expected::exactly(x.centred(i)), 0, kInverseRootError);
    op.put(i, op.from_integer(steps, {gain, gain, shift}, op.rounding()));
  }
}

}  // namespace

void evaluate_layer_normalization(const Evaluation& op) { normalize(op, /*centres=*/true); }
void evaluate_rms_normalization(const Evaluation& op) { normalize(op, /*centres=*/false); }

void evaluate_l2_normalization(const Evaluation& op) {
  const Operand& x = op.input(0);
  const Rows rows(x.type.shape, x.type.shape.size() - 1);
  for (int64_t number = 0; number < rows.size(); ++number) {
    const Positions row = rows[number];
    if (op.has_integer_kernel()) {
      add_unit_codes(op, row);
      continue;
    }
    const Float squares = sum_of(row, [&](size_t i) { return x.real(i) * x.real(i); });
    const Float length = larger(square_root(squares), {1e-6F});
    for (const int64_t i : row) op.put(i, op.from_float(x.real(i) / length, i));
  }
}

}  // namespace tilesim::reference
