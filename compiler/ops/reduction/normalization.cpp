// Layer and RMS normalisation over all axes from `axis`, in float32 and in passes, so that a row
// may be longer than the scratchpad. The statistics are stages, which a dump shows.

#include <cmath>

#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"

namespace tilesim {
namespace {

using enum DataType;

class Normalization {
 public:
  explicit Normalization(OperatorContext& op) : op_(op), per_row_(op.input_type(0).shape) {
    const Dims& shape = op.input_type(0).shape;
    require_alike(op, op.has_input(2) ? 3 : 2);
    require_shape("output", op.output_type(), shape);
    require_broadcast("scale", op.input_type(1), shape);
    if (op.has_input(2)) require_broadcast("bias", op.input_type(2), shape);
    if (const float epsilon = op.attributes().epsilon; !std::isfinite(epsilon) || epsilon < 0) {
      throw InputError("epsilon is {}; accepted: finite values from 0", epsilon);
    }
    for (size_t axis = checked_axis(op.attributes().axis, shape); axis < shape.size(); ++axis) {
      count_ *= std::exchange(per_row_[axis], 1);
    }
    if (count_ == 0)
      throw InputError("it normalises no elements of {}; accepted: 1 or more", bracketed(shape));
  }

  /// Codes are added up as integers, which is exact and goes at their own rate.
  void find_mean() {
    const TensorType& type = op_.input_type(0);
    const bool codes = type.quantization.per_tensor();
    const Tile sum = op_.emission().temporary(codes ? int64 : float32, per_row_);
    Formula add(op_.emission());
    if (codes) {
      const Primitive exact({.opcode = Opcode::vreduce, .acc_bits = 64},
                            ReduceBlock{type.quantization.zero_point()});
      add.run_reduction(exact, sum, add.read(op_.input(0)));
    } else {
      add.run_reduction(Instruction{.opcode = Opcode::vreduce}, sum, read_real(add, op_, 0));
    }

    mean_ = statistic("mean", 1);
    Formula divide(op_.emission());
    const Value mean = convert(divide.read(sum), float32) / static_cast<float>(count_);
    divide.write(*mean_, codes ? mean * type.quantization.scale() : mean);
    divide.run();
  }

  void normalise() {
    const Tile rsqrt = find_rsqrt();
    Formula formula(op_.emission());
    // Named, since C++ compilers differ in which operand they evaluate first.
    const Value factor = formula.read(rsqrt);
    Value result = deviation(formula) * factor;
    result = result * read_real(formula, op_, 1);
    write_real(op_, op_.has_input(2) ? result + read_real(formula, op_, 2) : result);
  }

 private:
  /// ONNX can ask for it as a further output.
  Tile statistic(const std::string& name, size_t output) {
    if (output >= op_.output_count()) return op_.stage(name, float32, per_row_);
    require_type("the " + name, op_.output_type(output).element, {float32});
    require_shape(name, op_.output_type(output), per_row_);
    return op_.output_at(output);
  }

  Value deviation(Formula& formula) {
    const Value x = read_real(formula, op_, 0);
    return mean_ ? x - formula.read(*mean_) : x;
  }

  /// 1 / sqrt(variance + epsilon)
  Tile find_rsqrt() {
    const Tile squares = op_.emission().temporary(float32, per_row_);
    Formula add(op_.emission());
    const Value distance = deviation(add);
    add.run_reduction(Instruction{.opcode = Opcode::vreduce}, squares, distance * distance);

    const Tile rsqrt = statistic("rsqrt", 2);
    Formula root(op_.emission());
    const Value variance = root.read(squares) / static_cast<float>(count_);
    root.write(op_.stage("variance", float32, per_row_), variance);
    root.write(rsqrt, 1.0F / unary(Opcode::vsqrt, variance + op_.attributes().epsilon));
    root.run();
    return rsqrt;
  }

  OperatorContext& op_;
  Dims per_row_;
  int64_t count_ = 1;
  std::optional<Tile> mean_;
};

}  // namespace

void lower_layer_normalization(OperatorContext& op) {
  Normalization normalization(op);
  normalization.find_mean();
  normalization.normalise();
}

void lower_rms_normalization(OperatorContext& op) { Normalization(op).normalise(); }

}  // namespace tilesim
