#pragma once

#include "sim/verify/reference/evaluation.h"

namespace tilesim::reference {

/// Takes elements of an operand to the first output, as the same real numbers.
class Recoding {
 public:
  Recoding(const Evaluation& op, const Operand& x) : op_(op), x_(x) {
    const Quantization& from = x.type.quantization;
    const Quantization& to = op.output.quantization;
    alike_ = x.type.element == op.output.element && from.scales == to.scales &&
             from.zero_points == to.zero_points;
    if (from.per_tensor() && to.per_tensor()) factor_ = op.factor(Real{x.scale()} / to.scale());
  }

  [[nodiscard]] bool keeps_codes() const {
    return alike_ || op_.dialect.ignores_scales || x_.is_plain_integer();
  }

  [[nodiscard]] Expected moved(size_t from, size_t to) const {
    return keeps_codes() ? Expected::exactly(x_.stored[from]) : converted(from, to);
  }

  [[nodiscard]] Expected converted(size_t from, size_t to) const {
    if (!factor_) return op_.from_float(x_.real(from), to);
    return op_.from_integer(Expected::exactly(x_.centred(from)), *factor_, op_.rounding());
  }

 private:
  const Evaluation& op_;
  const Operand& x_;
  bool alike_;
  std::optional<Factor> factor_;
};

/// The first output, from the first input's elements at `sources`.
inline void moved(const Evaluation& op, const Positions& sources) {
  const Recoding x(op, op.input(0));
  op.each([&](size_t i) { return x.moved(sources.at(i), i); });
}

}  // namespace tilesim::reference
