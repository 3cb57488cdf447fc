// Sum, mean, maximum and minimum. Every set of axes is legal as it stands: the result is viewed
// with size 1 on them, and code generation turns that into the windows of an instruction.

#include <bit>
#include <cmath>

#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

using enum DataType;

/// TFLite folds 1 / count into the multiplier, and drops the remainder of that division.
Scale with_reciprocal(Scale scale, int64_t count) {
  const int extra = std::min<int>(std::bit_width<uint64_t>(count) - 1, 62 - scale.shift);
  return {static_cast<int32_t>((int64_t{scale.multiplier} << extra) / count), scale.shift + extra};
}

class Reduction {
 public:
  Reduction(OperatorContext& op, ReduceKind kind, bool averages)
      : op_(op),
        input_(op.input_type(0)),
        shape_(input_.shape, op.integers(1)),
        kind_(kind),
        averages_(averages),
        numerics_(op),
        expression_(op.builder()) {}

  void run() {
    if (op_.output_type().bytes() == 0) {
      op_.output();
    } else if (shape_.count == 0) {
      of_nothing();
    } else if (!holds_reals(input_)) {
      of_integers();
    } else if (is_float(input_.element) || !op_.output_type().quantization.per_tensor()) {
      of_floats();
    } else if (input_.quantization.per_tensor()) {
      of_codes();
    } else {
      of_channels();
    }
  }

 private:
  [[nodiscard]] BufferView with_ones(const BufferView& result) const {
    return result.reshaped(shape_.with_ones).value();
  }

  void of_nothing() {
    const Activation all = finite_limits(op_);
    const float identity = kind_ == ReduceKind::sum   ? 0
                           : kind_ == ReduceKind::max ? all.min
                                                      : all.max;
    write_real(op_, holds_reals(input_)
                        ? expression_.real(identity)
                        : expression_.integer(stored_value(identity, input_), input_.element));
  }

  /// A plain sum wraps around. A plain mean truncates, and faults if its sum outgrows int64.
  void of_integers() {
    if (kind_ == ReduceKind::sum) require_type("the input", input_.element, {int32, int64});
    const int64_t bits = averages_ || input_.element == int64 ? 64 : 32;
    const Value x = expression_.read(op_.input(0));
    const Primitive primitive =
        averages_ ? Primitive({.opcode = Opcode::vmean,
                               .round = Rounding::trunc,
                               .acc_bits = bits,
                               .overflow = Overflow::fault},
                              MeanBlock{0, static_cast<int32_t>(shape_.count)})
                  : Instruction{.opcode = Opcode::vreduce, .kind = kind_, .acc_bits = bits};
    expression_.build_reduction(primitive, with_ones(op_.output()), x);
  }

  /// Only a number that is farther out displaces the value that an extreme starts from.
  Value without_nan(Value x) {
    const bool is_max = kind_ == ReduceKind::max;
    const Comparison test = is_max ? Comparison::gt : Comparison::lt;
    if (!numerics_.rules().whole_extreme_starts_at_first || !shape_.without.empty()) {
      return first_if(test, x,
                      expression_.real(is_max ? finite_limits(op_).min : finite_limits(op_).max));
    }
    BufferView first = op_.input(0);
    first.shape = shape_.with_ones;
    return first_if(test, x, expression_.read(first));
  }

  void of_floats() {
    const Instruction combine{.opcode = Opcode::vreduce, .kind = kind_};
    Value x = read_real(expression_, op_, 0);
    if (op_.dialect().nan == NanRule::never_displaces && kind_ != ReduceKind::sum)
      x = without_nan(x);
    if (is_float(op_.output_type().element) && !averages_) {
      return expression_.build_reduction(combine, with_ones(op_.output()), x);
    }
    const BufferView combined = op_.builder().temporary(float32, op_.output_type().shape);
    expression_.build_reduction(combine, with_ones(combined), x);
    VectorExpression finish(op_.builder());
    const Value result = finish.read(combined);
    write_real(op_, averages_ ? result / static_cast<float>(shape_.count) : result);
  }

  void of_codes() {
    const double ratio =
        double{input_.quantization.scale()} / op_.output_type().quantization.scale();
    combine(expression_.read(op_.input(0)), input_.quantization.zero_point(),
            largest_centred(input_), numerics_.output_stage(ratio));
  }

  /// Codes with different scales are first brought to one, 2^-fraction of an output step. It is as
  /// fine as a multiplier and a 64-bit sum allow.
  void of_channels() {
    const std::vector<float>& scales = input_.quantization.scales;
    const double step = op_.output_type().quantization.scale();
    const int sum_bits =
        static_cast<int>(std::bit_width<uint64_t>(largest_centred(input_) * terms()));
    const int top = std::min(30, 62 - sum_bits);
    const int fraction = std::clamp(top - 1 - std::ilogb(std::ranges::max(scales) / step), 0, 62);

    std::vector<ChannelScale> factors;
    factors.reserve(scales.size());
    for (const float scale : scales) {
      factors.push_back(ChannelScale::from(numerics_.scale(std::ldexp(scale / step, fraction))));
    }
    const Value codes = centred(expression_.read(op_.input(0)), input_,
                                size_of(input_.element) < 4 ? int32 : int64);
    const Value common = expression_.apply(
        Instruction{.opcode = Opcode::vscale}, int64,
        {codes, read_per_axis(expression_, input_, "scales", int64, bytes_of(factors))});
    OutputStage stage = numerics_.output_stage(1);
    stage.scale = {1, fraction};
    combine(common, 0, INT64_MAX, stage);
  }

  /// How many values an accumulator holds at once.
  [[nodiscard]] int64_t terms() const { return kind_ == ReduceKind::sum ? shape_.count : 1; }

  /// The accumulator is wide enough for values of up to `largest` around `zero`.
  void combine(Value values, int32_t zero, int64_t largest, const OutputStage& stage) {
    Instruction instruction =
        numerics_.summing(averages_ ? Opcode::vmean : Opcode::vreduce, Wide{largest} * terms());
    instruction.kind = kind_;
    if (kind_ != ReduceKind::sum ||
        values.type == int64) {  // no sum of codes, so no setting applies
      instruction.acc_bits = largest > INT32_MAX ? 64 : 32;
    }
    MeanBlock mean{zero, static_cast<int32_t>(shape_.count), stage};
    if (averages_ && numerics_.is_exact_fixed_point()) {
      mean.output.scale = with_reciprocal(stage.scale, shape_.count);
      mean.divisor = 1;
    }
    expression_.build_reduction(
        averages_ ? Primitive(instruction, mean) : Primitive(instruction, ReduceBlock{zero, stage}),
        with_ones(op_.output()), values);
  }

  OperatorContext& op_;
  const TensorType& input_;
  const ReducedShape shape_;
  const ReduceKind kind_;
  const bool averages_;
  const Numerics numerics_;
  VectorExpression expression_;
};

void check_mean(const OpView& op) {
  require_alike(op);
  const Dims& input = op.input_shape(0);
  if (op.output_type().bytes() == 0 || ReducedShape(input, op.integers(1)).count > 0) return;
  throw InputError("it averages no elements of {}; accepted: 1 or more", bracketed(input));
}

Shapes infer_reduction(const OpView& op) {
  const ReducedShape shape(op.input_shape(0), op.integers(1));
  return {shape.result(op.attributes<ReduceAttributes>().keep_dims)};
}

void lower_sum(OperatorContext& op) { Reduction(op, ReduceKind::sum, false).run(); }
void lower_mean(OperatorContext& op) { Reduction(op, ReduceKind::sum, true).run(); }
void lower_reduce_max(OperatorContext& op) { Reduction(op, ReduceKind::max, false).run(); }
void lower_reduce_min(OperatorContext& op) { Reduction(op, ReduceKind::min, false).run(); }

}  // namespace

OpDef define_sum() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .attributes = ReduceAttributes(),
          .check = check_unary,
          .infer = infer_reduction,
          .lower = lower_sum,
          .grouping = Grouping::any,
          .tflite = {"SUM", 2}};
}

OpDef define_mean() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .attributes = ReduceAttributes(),
          .check = check_mean,
          .infer = infer_reduction,
          .lower = lower_mean,
          .grouping = Grouping::any,
          .tflite = {"MEAN", 3}};
}

OpDef define_reduce_max() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .attributes = ReduceAttributes(),
          .check = check_unary,
          .infer = infer_reduction,
          .lower = lower_reduce_max,
          .grouping = Grouping::any,
          .tflite = {"REDUCE_MAX", 3}};
}

OpDef define_reduce_min() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .attributes = ReduceAttributes(),
          .check = check_unary,
          .infer = infer_reduction,
          .lower = lower_reduce_min,
          .grouping = Grouping::any,
          .tflite = {"REDUCE_MIN", 3}};
}

}  // namespace tilesim
