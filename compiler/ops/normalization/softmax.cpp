// Softmax and its logarithm, in float32 unless the dialect has integer kernels.

#include <cfloat>
#include <cmath>

#include "compiler/ops/normalization/integer_softmax.h"
#include "compiler/ops/normalization/rows.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/function.h"

namespace tilesim {
namespace {

using enum DataType;

class RealSoftmax {
 public:
  /// Finds each row's maximum, and then its sum of exponentials.
  RealSoftmax(OperatorContext& op, const SoftmaxAttributes& own)
      : op_(op),
        type_(op.input_type(0)),
        rows_(op, own.axis),
        beta_(own.beta),
        allows_empty_rows_(own.allows_empty_rows && !has_codes()) {
    VectorExpression find(op.builder());
    maximum_ = rows_.maximum(has_codes() ? find.read(op.input(0)) : read_real(find, op, 0));
    if (has_codes() && is_8_bit(type_.element)) table_ = exponentials();
    VectorExpression add(op.builder());
    sum_ = rows_.sum(power(add));
  }

  void write_shares() {
    VectorExpression expression(op_.builder());
    const Value part = power(expression);
    const Value sum = expression.read(sum_);  // which is at least 1, unless the row is empty
    write_real(op_, part / (allows_empty_rows_ ? maximum(sum, expression.real(1)) : sum));
  }

  void write_logarithms() {
    VectorExpression expression(op_.builder());
    const Value part = exponent(expression);
    write_real(op_, part - unary(Opcode::vlog, expression.read(sum_)));
  }

 private:
  /// Then the maximum is a code, and distances from it are exact.
  [[nodiscard]] bool has_codes() const { return type_.quantization.per_tensor(); }

  /// By distance below the row's maximum.
  BufferView exponentials() {
    const double step = double{beta_} * type_.quantization.scale();
    std::vector<float> table(256);
    for (int distance = 0; distance < std::ssize(table); ++distance) {
      table[distance] = static_cast<float>(std::exp(-step * distance));
    }
    return op_.builder().constant("exponentials", float32, {std::ssize(table)}, bytes_of(table));
  }

  Value exponent(VectorExpression& expression) {
    const Value x = has_codes() ? expression.read(op_.input(0)) : read_real(expression, op_, 0);
    Value top = expression.read(maximum_);
    if (allows_empty_rows_) top = maximum(top, expression.real(-FLT_MAX));
    const Value below = convert(x - top, float32);
    const float factor = has_codes() ? beta_ * type_.quantization.scale() : beta_;
    return factor == 1 ? below : below * factor;
  }

  Value power(VectorExpression& expression) {
    if (!table_) return unary(Opcode::vexp, exponent(expression));
    const Value x = expression.read(op_.input(0));
    return expression.lookup(*table_, expression.apply(Instruction{.opcode = Opcode::vsub}, uint8,
                                                       {expression.read(maximum_), x}));
  }

  OperatorContext& op_;
  const TensorType& type_;
  Rows rows_;
  float beta_;
  bool allows_empty_rows_;
  BufferView maximum_;
  std::optional<BufferView> table_;
  BufferView sum_;
};

void check_softmax(const OpView& op) {
  const auto [axis, beta, allows_empty_rows] = op.attributes<SoftmaxAttributes>();
  if (!std::isfinite(beta) || beta <= 0) throw InputError("beta is {}; accepted: above 0", beta);
  has_integer_kernel(op) ? check_integer_softmax(op) : require_alike(op);
  check_rows(op, axis);
}

void lower_softmax(OperatorContext& op) {
  const auto& own = op.attributes<SoftmaxAttributes>();
  if (has_integer_kernel(op)) return integer_softmax(op, own.axis, own.beta);
  RealSoftmax(op, own).write_shares();
}

void check_log_softmax(const OpView& op) {
  has_integer_kernel(op) ? check_integer_log_softmax(op) : require_alike(op);
  check_rows(op, op.attributes<AxisAttributes>().axis);
}

void lower_log_softmax(OperatorContext& op) {
  const int64_t axis = op.attributes<AxisAttributes>().axis;
  if (has_integer_kernel(op)) return integer_log_softmax(op, axis);
  RealSoftmax(op, {axis}).write_logarithms();
}

}  // namespace

OpDef define_softmax() {
  return {.accepts = kReal,
          .attributes = SoftmaxAttributes(),
          .check = check_softmax,
          .infer = infer_same,
          .lower = lower_softmax,
          .grouping = Grouping::any,
          .mixing = Mixing::last_axis,
          .tflite = {"SOFTMAX", 4}};
}

OpDef define_log_softmax() {
  return {.accepts = kReal,
          .attributes = AxisAttributes{-1},
          .check = check_log_softmax,
          .infer = infer_same,
          .lower = lower_log_softmax,
          .grouping = Grouping::any,
          .mixing = Mixing::last_axis,
          .tflite = {"LOG_SOFTMAX", 2}};
}

}  // namespace tilesim
