#include "sim/verify/reference/recoding.h"

namespace tilesim::reference {
namespace {

class Pool {
 public:
  explicit Pool(const Evaluation& op)
      : op_(op),
        own_(op.attributes<PoolAttributes>()),
        input_(op.image(op.input(0).type.shape)),
        output_(op.image(op.output.shape)),
        axes_{WindowAxis(input_.sizes[1], own_.window[0], own_.sliding, 0),
              WindowAxis(input_.sizes[2], own_.window[1], own_.sliding, 1)} {}

  /// From a function of an element's position, those of its window inside the image, and the number
  /// of taps that an average counts.
  template <class Function>
  void each(Function function) const {
    const auto rows = axes_[0].inside(output_.sizes[1]);
    const auto columns = axes_[1].inside(output_.sizes[2]);
    Positions window;
    for_each_index(output_.sizes, [&](const Dims& at) {
      window.clear();
      for (const Tap row : rows[at[1]]) {
        for (const Tap column : columns[at[2]]) {
          window.push_back(input_.at(at[0], row.place, column.place, at[3]));
        }
      }
      const int64_t count =
          own_.count_padding ? with_padding(0, at[1]) * with_padding(1, at[2]) : std::ssize(window);
      const int64_t position = at.dot(output_.strides);
      op_.put(position, function(position, window, count));
    });
  }

  /// As ONNX counts the elements of the input.
  [[nodiscard]] int64_t index_of(int64_t position) const {
    if (!own_.column_major) return position;
    const int64_t height = input_.sizes[1];
    const int64_t width = input_.sizes[2];
    const int64_t pixel = position % (height * width);
    return position - pixel + pixel % width * height + pixel / width;
  }

 private:
  /// The taps that `ceil_mode` lets hang over the padding do not count.
  [[nodiscard]] int64_t with_padding(size_t axis, int64_t output) const {
    const WindowAxis& window = axes_.at(axis);
    const int64_t end = window.size + own_.sliding.pad_after.at(axis);
    int64_t count = window.taps;
    while (!own_.sliding.same_padding && window.place(output, count - 1) >= end) --count;
    return count;
  }

  const Evaluation& op_;
  const PoolAttributes& own_;
  const Image input_;
  const Image output_;
  const std::array<WindowAxis, 2> axes_;
};

}  // namespace

void evaluate_average_pool_2d(const Evaluation& op) {
  const Operand& x = op.input(0);
  if (is_float(x.type.element)) {
    return Pool(op).each([&](size_t i, const Positions& window, Real count) {
      Float sum;
      for (const int64_t at : window) sum = sum + x.real(at);
      return op.from_finite_float(sum / Float{count}.rounded(), i);
    });
  }
  const Factor factor = op.factor(Real{x.scale()} / op.output.quantization.scale());
  Pool(op).each([&](size_t /*i*/, const Positions& window, Real count) {
    Real sum = 0;
    for (const int64_t at : window) sum += op.dialect.ignores_scales ? x.stored[at] : x.centred(at);
    const Expected total = Expected::exactly(sum);
    return op.dialect.ignores_scales
               ? op.from_code(rescaled(total, {1, 1, 31}, op.rounding(Rounding::away), count))
               : op.from_integer(total, factor, op.rounding(), count);
  });
}

/// Even where NaN propagates, the index is that of a NaN only if it comes first.
void evaluate_max_pool_2d(const Evaluation& op) {
  const Operand& x = op.input(0);
  const Recoding recoding(op, x);
  const Pool pool(op);
  pool.each([&](size_t i, const Positions& window, Real /*count*/) {
    if (op.dialect.nan == NanRule::never_displaces && is_float(x.type.element)) {
      Real largest = -kRealInfinity;
      for (const int64_t at : window) largest = std::fmax(largest, x.stored[at]);
      return op.from_finite_float({largest}, i);
    }
    int64_t best = window.at(0);
    for (const int64_t at : window) best = x.stored[at] > x.stored[best] ? at : best;
    op.put(i, Expected::exactly(pool.index_of(best)), 1);
    for (const int64_t at : window) best = std::isnan(x.stored[at]) ? at : best;
    if (is_float(x.type.element) || !recoding.keeps_codes()) return recoding.converted(best, i);
    return op.from_code(Expected::exactly(x.stored[best]));
  });
}

}  // namespace tilesim::reference
