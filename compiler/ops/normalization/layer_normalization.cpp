// Layer and RMS normalisation over all axes from `axis`, in float32 and in several kernels, so that
// a row may be longer than the scratchpad. The statistics are stages, which a dump shows.

#include <cmath>

#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "isa/layout/axis_order.h"

namespace tilesim {
namespace {

using enum DataType;

ReducedShape rows_of(const OpView& op) {
  const Dims& shape = op.input_shape(0);
  const size_t first = checked_axis(op.attributes<NormalizationAttributes>().axis, shape);
  return {shape, plain_order(shape.size()).part(first, shape.size())};
}

void check_normalization(const OpView& op) {
  const Dims& shape = op.input_shape(0);
  require_alike(op, op.has_input(2) ? 3 : 2);
  require_broadcast("scale", op.input_type(1), shape);
  if (op.has_input(2)) require_broadcast("bias", op.input_type(2), shape);
  const float epsilon = op.attributes<NormalizationAttributes>().epsilon;
  if (!std::isfinite(epsilon) || epsilon < 0) {
    throw InputError("epsilon is {}; accepted: finite values from 0", epsilon);
  }
  if (rows_of(op).count == 0) {
    throw InputError("it normalises no elements of {}; accepted: 1 or more", bracketed(shape));
  }
  for (size_t i = 1; i < op.output_count(); ++i) {
    require_type(i == 1 ? "the mean" : "the rsqrt", op.output_type(i).element, {float32});
  }
}

/// The statistics may be further outputs.
Shapes infer_normalization(const OpView& op) {
  Shapes shapes(std::clamp<size_t>(op.output_count(), 1, 3), rows_of(op).with_ones);
  shapes[0] = op.input_shape(0);
  return shapes;
}

class Normalization {
 public:
  explicit Normalization(OperatorContext& op)
      : op_(op), per_row_(rows_of(op).with_ones), count_(rows_of(op).count) {}

  /// Codes are added up as integers, which is exact and goes at their own rate.
  void find_mean() {
    const TensorType& type = op_.input_type(0);
    const bool codes = type.quantization.per_tensor();
    const BufferView sum = op_.builder().temporary(codes ? int64 : float32, per_row_);
    VectorExpression add(op_.builder());
    if (codes) {
      const Primitive exact({.opcode = Opcode::vreduce, .acc_bits = 64},
                            ReduceBlock{type.quantization.zero_point()});
      add.build_reduction(exact, sum, add.read(op_.input(0)));
    } else {
      add.build_reduction(Instruction{.opcode = Opcode::vreduce}, sum, read_real(add, op_, 0));
    }

    mean_ = statistic("mean", 1);
    VectorExpression divide(op_.builder());
    const Value mean = convert(divide.read(sum), float32) / static_cast<float>(count_);
    divide.write(*mean_, codes ? mean * type.quantization.scale() : mean);
    divide.build();
  }

  void normalise() {
    const BufferView rsqrt = find_rsqrt();
    VectorExpression expression(op_.builder());
    // Named, since C++ compilers differ in which operand they evaluate first.
    const Value factor = expression.read(rsqrt);
    Value result = deviation(expression) * factor;
    result = result * read_real(expression, op_, 1);
    write_real(op_, op_.has_input(2) ? result + read_real(expression, op_, 2) : result);
  }

 private:
  BufferView statistic(const std::string& name, size_t output) {
    return output < op_.output_count() ? op_.output_at(output)
                                       : op_.intermediate(name, float32, per_row_);
  }

  Value deviation(VectorExpression& expression) {
    const Value x = read_real(expression, op_, 0);
    return mean_ ? x - expression.read(*mean_) : x;
  }

  /// 1 / sqrt(variance + epsilon)
  BufferView find_rsqrt() {
    const BufferView squares = op_.builder().temporary(float32, per_row_);
    VectorExpression add(op_.builder());
    const Value distance = deviation(add);
    add.build_reduction(Instruction{.opcode = Opcode::vreduce}, squares, distance * distance);

    const BufferView rsqrt = statistic("rsqrt", 2);
    VectorExpression root(op_.builder());
    const Value variance = root.read(squares) / static_cast<float>(count_);
    root.write(op_.intermediate("variance", float32, per_row_), variance);
    root.write(rsqrt, 1.0F / unary(Opcode::vsqrt,
                                   variance + op_.attributes<NormalizationAttributes>().epsilon));
    root.build();
    return rsqrt;
  }

  OperatorContext& op_;
  Dims per_row_;
  int64_t count_;
  std::optional<BufferView> mean_;
};

void lower_layer_normalization(OperatorContext& op) {
  Normalization normalization(op);
  normalization.find_mean();
  normalization.normalise();
}

void lower_rms_normalization(OperatorContext& op) { Normalization(op).normalise(); }

}  // namespace

OpDef define_layer_normalization() {
  return {.accepts = kReal,
          .most_inputs = 3,
          .most_outputs = 3,
          .attributes = NormalizationAttributes(),
          .check = check_normalization,
          .infer = infer_normalization,
          .lower = lower_layer_normalization,
          .grouping = Grouping::any,
          .mixing = Mixing::any};
}

OpDef define_rms_normalization() {
  return {.accepts = kReal,
          .most_inputs = 2,
          .attributes = NormalizationAttributes(),
          .check = check_normalization,
          .infer = infer_normalization,
          .lower = lower_rms_normalization,
          .grouping = Grouping::any,
          .mixing = Mixing::any};
}

}  // namespace tilesim
