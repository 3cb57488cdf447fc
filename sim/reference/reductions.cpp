// A float sum goes in ascending order of index, so its error is that of each partial sum in turn.

#include "sim/reference/evaluation.h"

namespace tilesim::reference {
namespace {

enum class Kind : uint8_t { sum, mean, max, min };

/// The elements of a tensor that go into each result.
class Groups {
 public:
  Groups(const Dims& shape, std::span<const int64_t> axes) : kept_(shape) {
    for (const int64_t axis : axes) count_ *= std::exchange(kept_[axis_in(shape, axis)], 1);
    group_of_ = broadcast_positions(kept_, shape);
  }

  [[nodiscard]] Real count() const { return count_; }
  [[nodiscard]] size_t of(size_t element) const { return group_of_[element]; }

  /// `term` gives an element as a Float or an Expected.
  template <class Term>
  [[nodiscard]] auto combined(Kind kind, Term term) const {
    using Number = decltype(term(0));
    const Real start = kind == Kind::max ? -kRealInfinity : kind == Kind::min ? kRealInfinity : 0;
    std::vector<Number> results(kept_.product(), Number::exactly(start));
    for (size_t i = 0; i < group_of_.size(); ++i) {
      Number& result = results[of(i)];
      result = kind == Kind::max   ? larger(result, term(i))
               : kind == Kind::min ? smaller(result, term(i))
                                   : result + term(i);
    }
    return results;
  }

  [[nodiscard]] Expectation combined_codes(Kind kind, const Operand& x) const {
    return combined(kind, [&](size_t i) { return Expected::exactly(x.centred(i)); });
  }

 private:
  Dims kept_;
  int64_t count_ = 1;
  Positions group_of_;
};

/// A sum wraps at each term, which keeps it exact.
Results of_plain_integers(const Evaluation& op, const Groups& groups, Kind kind) {
  const Operand& x = op.input(0);
  if (kind == Kind::max || kind == Kind::min) {
    const Expectation extremes = groups.combined_codes(kind, x);
    return op.each([&](size_t i) { return clamped(extremes[i], op.output.element); });
  }
  const DataType width = kind == Kind::mean ? DataType::int64 : op.output.element;
  std::vector<Real> sums(op.output.shape.product());
  for (size_t i = 0; i < x.stored.size(); ++i) {
    sums[groups.of(i)] = wrapped(sums[groups.of(i)] + x.stored[i], width);
  }
  const Real divisor = kind == Kind::mean ? groups.count() : 1;
  return op.each([&](size_t i) { return Expected::exactly(std::trunc(sums[i] / divisor)); });
}

Results of_floats(const Evaluation& op, const Groups& groups, Kind kind) {
  const auto results = groups.combined(kind, [&](size_t i) { return op.input(0).real(i); });
  const Float count = Float{groups.count()}.rounded();
  return op.each([&](size_t i) {
    return op.from_float(kind == Kind::mean ? results[i] / count : results[i], i);
  });
}

/// TFLite divides the multiplier by the count, after a shift that keeps it large, and truncates.
Factor with_reciprocal(const Factor& factor, Real count) {
  const int shift = std::min(factor.shift + std::ilogb(count), 62);
  const Real multiplier = std::floor(std::ldexp(factor.held, shift) / count);
  return {factor.real / count, std::ldexp(multiplier, -shift), shift};
}

Results of_codes(const Evaluation& op, const Groups& groups, Kind kind) {
  const Expectation results = groups.combined_codes(kind, op.input(0));
  Factor factor = op.factor(Real{op.input(0).scale()} / op.output.quantization.scale());
  Real divisor = kind == Kind::mean ? groups.count() : 1;
  if (op.tflite && !op.numerics.rounding && !op.numerics.multiplier_bits) {
    factor = with_reciprocal(factor, std::exchange(divisor, 1));
  }
  return op.each(
      [&](size_t i) { return op.from_integer(results[i], factor, op.rounding(), divisor); });
}

/// Each term is first rounded to 2^-fraction of an output step, which is as fine as a 31-bit
/// multiplier and a 63-bit sum allow.
Results of_channels(const Evaluation& op, const Groups& groups, Kind kind) {
  const Operand& x = op.input(0);
  const Real step = op.output.quantization.scale();
  const Bounds codes = size_of(x.type.element) > 4 ? kInt32Bounds : bounds_of(x.type.element);
  const auto [lowest, highest] = std::ranges::minmax(x.type.quantization.zero_points);
  const Real terms = kind == Kind::sum || kind == Kind::mean ? groups.count() : 1;
  const int sum_bits = std::ilogb(std::max(codes.max - lowest, highest - codes.min) * terms) + 1;
  const int ratio_bits = std::ilogb(std::ranges::max(x.type.quantization.scales) / step) + 1;
  const int fraction = std::clamp(std::min(30, 62 - sum_bits) - ratio_bits, 0, 62);

  const Expectation results = groups.combined(kind, [&](size_t i) {
    const Factor factor = op.factor(std::ldexp(scale_at(x.type, i) / step, fraction));
    return rescaled(Expected::exactly(x.centred(i)), factor, Rounding::even);
  });
  const Real fine = std::ldexp(1.0L, -fraction);
  return op.each([&](size_t i) {
    return op.from_integer(results[i], {fine, fine, fraction}, op.rounding(),
                           kind == Kind::mean ? groups.count() : 1);
  });
}

Results reduce(const Evaluation& op, Kind kind) {
  const Operand& x = op.input(0);
  const Groups groups(x.type.shape, op.input(1).integers());
  if (x.is_plain_integer()) return of_plain_integers(op, groups, kind);
  if (is_float(x.type.element) || !op.output.quantization.per_tensor() || groups.count() == 0) {
    return of_floats(op, groups, kind);
  }
  return (x.type.quantization.per_tensor() ? of_codes : of_channels)(op, groups, kind);
}

}  // namespace

Results sum(const Evaluation& op) { return reduce(op, Kind::sum); }
Results mean(const Evaluation& op) { return reduce(op, Kind::mean); }
Results reduce_max(const Evaluation& op) { return reduce(op, Kind::max); }
Results reduce_min(const Evaluation& op) { return reduce(op, Kind::min); }

}  // namespace tilesim::reference
