// A float sum goes in ascending order of index, so its error is that of each partial sum in turn.

#include <set>

#include "sim/verify/reference/evaluation.h"

namespace tilesim::reference {
namespace {

enum class Kind : uint8_t { sum, mean, max, min };

/// The elements of a tensor that go into each result.
class Groups {
 public:
  Groups(const Dims& shape, std::span<const int64_t> axes) : shape_(shape), kept_(shape) {
    std::vector<Positions> indices(shape.size(), {0});
    for (const int64_t axis : axes) {
      kept_[axis_in(shape, axis)] = 1;
      indices[axis_in(shape, axis)] = counting(shape[axis_in(shape, axis)]);
      named_.insert(axis_in(shape, axis));
    }
    offsets_ = crossed(shape, indices);
  }

  [[nodiscard]] Real count() const { return offsets_.size(); }
  [[nodiscard]] bool spans_all_axes() const { return named_.size() == shape_.size(); }

  /// `step` gets the result so far and the next element of a group.
  template <class Number, class Step>
  [[nodiscard]] Number folded(size_t group, Number result, Step step) const {
    Dims index = kept_;
    for (size_t axis = index.size(); axis-- > 0; group /= kept_[axis]) {
      index[axis] = static_cast<int64_t>(group) % kept_[axis];
    }
    const int64_t first = position_of(index, shape_);
    for (const int64_t offset : offsets_) result = step(result, first + offset);
    return result;
  }

  /// `term` gives an element as a Float or an Expected.
  template <class Term>
  [[nodiscard]] auto combined(size_t group, Kind kind, Term term) const {
    using Number = decltype(term(0));
    const Real start = kind == Kind::max ? -kRealInfinity : kind == Kind::min ? kRealInfinity : 0;
    return folded(group, Number::exactly(start), [&](const Number& result, size_t i) {
      return kind == Kind::max   ? larger(result, term(i))
             : kind == Kind::min ? smaller(result, term(i))
                                 : result + term(i);
    });
  }

  [[nodiscard]] Expected combined_codes(size_t group, Kind kind, const Operand& x) const {
    return combined(group, kind, [&](size_t i) { return Expected::exactly(x.centred(i)); });
  }

 private:
  Dims shape_;
  Dims kept_;
  std::set<size_t> named_;
  Positions offsets_;
};

bool is_extreme(Kind kind) { return kind == Kind::max || kind == Kind::min; }

void of_plain_integers(const Evaluation& op, const Groups& groups, Kind kind) {
  const Operand& x = op.input(0);
  op.each([&](size_t i) {
    if (is_extreme(kind)) return clamped(groups.combined_codes(i, kind, x), op.output.element);
    const Wide sum = groups.folded(
        i, Wide{0}, [&](Wide before, size_t at) { return before + exact_integer(x.stored[at]); });
    if (kind == Kind::sum) return Expected::exactly(wrapped(sum, op.output.element));
    return Expected::exactly(std::trunc(wrapped(sum, DataType::int64) / groups.count()));
  });
}

/// Only a number that is farther out displaces the value that it starts from.
void extreme_without_nan(const Evaluation& op, const Groups& groups, Kind kind) {
  const StoredValues& x = op.input(0).stored;
  const Real direction = kind == Kind::max ? 1 : -1;
  const bool from_first =
      op.rules.whole_extreme_starts_at_first && groups.spans_all_axes() && groups.count() > 0;
  const auto step = [&](Real best, size_t at) {
    return direction * x[at] > direction * best ? x[at] : best;
  };
  op.each([&](size_t i) {
    return op.from_float({groups.folded(i, from_first ? x[0] : -direction * kLargestFloat, step)},
                         i);
  });
}

void of_floats(const Evaluation& op, const Groups& groups, Kind kind) {
  if (op.dialect.nan == NanRule::never_displaces && is_extreme(kind))
    return extreme_without_nan(op, groups, kind);
  const Float count = Float{groups.count()}.rounded();
  op.each([&](size_t i) {
    const Float result = groups.combined(i, kind, [&](size_t at) { return op.input(0).real(at); });
    return op.from_float(kind == Kind::mean ? result / count : result, i);
  });
}

/// TFLite divides the multiplier by the count, after a shift that keeps it large, and truncates.
Factor with_reciprocal(const Factor& factor, Real count) {
  const int shift = std::min(factor.shift + std::ilogb(count), 62);
  const Real multiplier = std::floor(std::ldexp(factor.held, shift) / count);
  return {factor.real / count, std::ldexp(multiplier, -shift), shift};
}

void of_codes(const Evaluation& op, const Groups& groups, Kind kind) {
  Factor factor = op.factor(Real{op.input(0).scale()} / op.output.quantization.scale());
  Real divisor = kind == Kind::mean ? groups.count() : 1;
  if (op.is_fixed_point() && !op.numerics.rounding && !op.numerics.multiplier_bits) {
    factor = with_reciprocal(factor, std::exchange(divisor, 1));
  }
  op.each([&](size_t i) {
    return op.from_integer(groups.combined_codes(i, kind, op.input(0)), factor, op.rounding(),
                           divisor);
  });
}

/// Each term is first rounded to 2^-fraction of an output step, which is as fine as a 31-bit
/// multiplier and a 63-bit sum allow.
void of_channels(const Evaluation& op, const Groups& groups, Kind kind) {
  const Operand& x = op.input(0);
  const Real step = op.output.quantization.scale();
  const Bounds codes = size_of(x.type.element) > 4 ? kInt32Bounds : bounds_of(x.type.element);
  const auto [lowest, highest] = std::ranges::minmax(x.type.quantization.zero_points);
  const Real terms = kind == Kind::sum || kind == Kind::mean ? groups.count() : 1;
  const int sum_bits = std::ilogb(std::max(codes.max - lowest, highest - codes.min) * terms) + 1;
  const int ratio_bits = std::ilogb(std::ranges::max(x.type.quantization.scales) / step) + 1;
  const int fraction = std::clamp(std::min(30, 62 - sum_bits) - ratio_bits, 0, 62);

  const auto term = [&](size_t i) {
    const Factor factor = op.factor(std::ldexp(scale_at(x.type, i) / step, fraction));
    return rescaled(Expected::exactly(x.centred(i)), factor, Rounding::even);
  };
  const Real fine = std::ldexp(1.0L, -fraction);
  op.each([&](size_t i) {
    return op.from_integer(groups.combined(i, kind, term), {fine, fine, fraction}, op.rounding(),
                           kind == Kind::mean ? groups.count() : 1);
  });
}

void reduce(const Evaluation& op, Kind kind) {
  const Operand& x = op.input(0);
  const Groups groups(x.type.shape, op.input(1).integers());
  if (x.is_plain_integer()) return of_plain_integers(op, groups, kind);
  if (is_float(x.type.element) || !op.output.quantization.per_tensor() || groups.count() == 0) {
    return of_floats(op, groups, kind);
  }
  (x.type.quantization.per_tensor() ? of_codes : of_channels)(op, groups, kind);
}

}  // namespace

void evaluate_sum(const Evaluation& op) { reduce(op, Kind::sum); }
void evaluate_mean(const Evaluation& op) { reduce(op, Kind::mean); }
void evaluate_reduce_max(const Evaluation& op) { reduce(op, Kind::max); }
void evaluate_reduce_min(const Evaluation& op) { reduce(op, Kind::min); }

}  // namespace tilesim::reference
