// Truth values, choices and casts. All are exact, unless a comparison or a choice rescales.

#include "sim/verify/reference/recoding.h"

namespace tilesim::reference {
namespace {

Expected truth(bool value) { return Expected::exactly(value ? 1 : 0); }

/// TFLite first rounds each real number to a multiple of 1/256. The test may then come out as for
/// any difference that those roundings allow.
template <class Test>
void compare_bytes(const Evaluation& op, Test test) {
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  const Factor from_a = op.factor(a.scale());
  const Factor from_b = op.factor(b.scale());
  const auto fine = [&](Real steps, const Factor& factor) {
    return whole(rescaled(Expected::exactly(steps * 256), factor, op.rounding()));
  };
  op.each_pair([&](size_t /*i*/, size_t j, size_t k) {
    if (a.scale() == b.scale() && a.centred(j) == b.centred(k)) return truth(test(0, 0));
    const auto [ideal, low, high, saturated] =
        fine(a.centred(j), from_a) - fine(b.centred(k), from_b);
    const auto [surely, possibly] =
        std::minmax({test(low, 0), test(high, 0), test(std::clamp<Real>(0, low, high), 0)});
    return Expected{truth(test(ideal, 0)).ideal, truth(surely).ideal, truth(possibly).ideal};
  });
}

template <class Test>
void compare(const Evaluation& op, Test test) {
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  const bool rescales = is_8_bit(a.type.element) ||
                        (a.type.element == DataType::int16 && op.rules.rescales_int16_equality &&
                         op.node().is({OpKind::equal, OpKind::not_equal}));
  if (op.has_integer_kernel() && rescales) return compare_bytes(op, test);
  const bool codes = op.dialect.ignores_scales || (a.type.quantization.per_tensor() &&
                                                   a.type.quantization == b.type.quantization);
  op.each_pair([&](size_t /*i*/, size_t j, size_t k) {
    return truth(codes ? test(a.stored[j], b.stored[k]) : test(a.dequantized(j), b.dequantized(k)));
  });
}

void choose(const Evaluation& op, const Dims& mask_shape) {
  const Broadcast masks(mask_shape, op.output.shape);
  const std::array sources = {Broadcast(op.input(1).type.shape, op.output.shape),
                              Broadcast(op.input(2).type.shape, op.output.shape)};
  const bool codes = Recoding(op, op.input(1)).keeps_codes() &&
                     Recoding(op, op.input(2)).keeps_codes() &&
                     (op.dialect.ignores_scales || op.output.quantization.scales.size() <= 1);
  op.each([&](size_t i) {
    const size_t side = op.input(0).stored[masks[i]] != 0 ? 0 : 1;
    const Operand& x = op.input(1 + side);
    const int64_t from = sources.at(side)[i];
    return codes ? Expected::exactly(x.stored[from]) : op.from_float(x.real(from), i);
  });
}

/// A NaN that does not propagate displaces nothing, and nothing displaces it.
void position_of_extreme(const Evaluation& op, Real direction) {
  const Operand& x = op.input(0);
  const size_t axis = axis_in(x.type.shape, op.input(1).integers().at(0));
  const Quantization& quantization = x.type.quantization;
  const bool varies = quantization.scales.size() > 1 && std::cmp_equal(quantization.axis, axis);
  const auto beats = [&](size_t i, size_t j) {
    const Real a = direction * (varies ? x.dequantized(i) : x.stored[i]);
    const Real b = direction * (varies ? x.dequantized(j) : x.stored[j]);
    return a > b || (op.dialect.nan == NanRule::propagates && std::isnan(a) && !std::isnan(b));
  };
  const Rows rows(x.type.shape, axis);
  op.each([&](size_t i) {
    const Positions row = rows[static_cast<int64_t>(i)];
    size_t best = 0;
    for (size_t j = 1; j < row.size(); ++j) {
      if (op.attributes<ArgExtremeAttributes>().last_index ? !beats(row[best], row[j])
                                                           : beats(row[j], row[best]))
        best = j;
    }
    return Expected::exactly(best);
  });
}

}  // namespace

void evaluate_equal(const Evaluation& op) { compare(op, std::equal_to<Real>()); }
void evaluate_not_equal(const Evaluation& op) { compare(op, std::not_equal_to<Real>()); }
void evaluate_less(const Evaluation& op) { compare(op, std::less<Real>()); }
void evaluate_less_equal(const Evaluation& op) { compare(op, std::less_equal<Real>()); }
void evaluate_greater(const Evaluation& op) { compare(op, std::greater<Real>()); }
void evaluate_greater_equal(const Evaluation& op) { compare(op, std::greater_equal<Real>()); }

void evaluate_logical_and(const Evaluation& op) {
  compare(op, [](Real a, Real b) { return a != 0 && b != 0; });
}

void evaluate_logical_or(const Evaluation& op) {
  compare(op, [](Real a, Real b) { return a != 0 || b != 0; });
}

void evaluate_logical_not(const Evaluation& op) {
  op.each([&](size_t i) { return truth(op.input(0).stored[i] == 0); });
}

/// A condition with one axis goes along the first.
void evaluate_select(const Evaluation& op) {
  Dims shape = op.input(0).type.shape;
  if (shape.size() == 1) {
    while (shape.size() < op.output.shape.size()) shape.push_back(1);
  }
  choose(op, shape);
}

void evaluate_select_v2(const Evaluation& op) { choose(op, op.input(0).type.shape); }

void evaluate_arg_max(const Evaluation& op) { position_of_extreme(op, 1); }
void evaluate_arg_min(const Evaluation& op) { position_of_extreme(op, -1); }

void evaluate_band(const Evaluation& op) {
  const Operand& x = op.input(0);
  const auto limits = [&](size_t input) {
    return Broadcast(op.has_input(input) ? op.input(input).type.shape : Dims(), op.output.shape);
  };
  const Broadcast first = limits(1);
  const Broadcast last = limits(2);
  op.each([&](size_t i) {
    const auto column = static_cast<Real>(i % op.output.shape.back());
    const bool outside = (op.has_input(1) && column < op.input(1).stored[first[i]]) ||
                         (op.has_input(2) && column > op.input(2).stored[last[i]]);
    return Expected::exactly(outside ? op.attributes<BandAttributes>().fill : x.stored[i]);
  });
}

void evaluate_top_k(const Evaluation& op) {
  const Operand& x = op.input(0);
  const auto& own = op.attributes<TopKAttributes>();
  const size_t axis = axis_in(x.type.shape, own.axis);
  const Rows rows(x.type.shape, axis);
  const Rows results(op.output.shape, axis);
  const auto is_below = [](Real a, Real b) { return std::isnan(b) ? !std::isnan(a) : a < b; };
  for (int64_t number = 0; number < results.size(); ++number) {
    const Positions row = rows[number];
    Positions order = counting(std::ssize(row));
    std::ranges::stable_sort(order, [&](int64_t i, int64_t j) {
      return is_below(x.stored[row[own.largest ? j : i]], x.stored[row[own.largest ? i : j]]);
    });
    for (size_t rank = 0; const int64_t at : results[number]) {
      op.put(at, Expected::exactly(x.stored[row[order[rank]]]));
      op.put(at, Expected::exactly(order[rank++]), 1);
    }
  }
}

/// Of what is stored, whatever the scales say.
void evaluate_cast(const Evaluation& op) {
  const Operand& x = op.input(0);
  const DataType type = op.output.element;
  op.each([&](size_t i) {
    const Real value = x.stored[i];
    if (type == DataType::boolean) return truth(value != 0);
    if (is_float(type)) return op.from_float(Float{value}.rounded(), i);
    if (is_float(x.type.element) && is_packable(type)) {
      const Real whole = clamped(Expected::exactly(std::rint(value)), DataType::int32).low;
      return Expected::exactly(wrapped(exact_integer(whole), type));
    }
    if (is_float(x.type.element)) return clamped(Expected::exactly(std::trunc(value)), type);
    return Expected::exactly(wrapped(exact_integer(value), type));
  });
}

}  // namespace tilesim::reference
