// Each takes four kernels: a row's maximum, its sum of exponentials, the reciprocal or the
// logarithm of that, and the result.

#include "compiler/ops/normalization/integer_softmax.h"

#include "compiler/ops/normalization/rows.h"
#include "compiler/ops/support/fixed_point.h"
#include "compiler/ops/support/interpolation.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

using enum DataType;

/// x in Q5.26, by distance below the row's maximum. Where it could pass -31 it is the lowest int32.
std::vector<int32_t> exponents(double step) {
  const Scale scale = Scale::from_real(std::min<double>(std::ldexp(step, 26), INT32_MAX));
  const double farthest = std::ldexp(31.0, scale.shift - 5);
  std::vector<int32_t> table(256, INT32_MIN);
  for (int distance = 0; distance < std::ssize(table) && distance <= farthest; ++distance) {
    table[distance] = static_cast<int32_t>(rescale(-distance, scale, Rounding::twice));
  }
  return table;
}

constexpr int32_t kWordRange = UINT16_MAX;

/// exp(x) from -10 to 0, and 1 / (1 + x) from 0 to 1, both in Q0.15.
template <class Real>
std::array<std::vector<int16_t>, 2> word_tables() {
  constexpr auto kRange = Real{kWordRange};
  return {
      sample_curve<Real>([](Real x) { return std::exp(x); }, 10 / kRange, INT16_MAX, 2 / kRange),
      sample_curve<Real>([](Real x) { return 1 / (1 + x); }, 1 / kRange, INT16_MIN, 2 / kRange)};
}

class IntegerSoftmax {
 public:
  IntegerSoftmax(OperatorContext& op, int64_t axis, float beta)
      : op_(op),
        rows_(op, axis),
        beta_(beta),
        scale_(op.input_type(0).quantization.scale()),
        rounding_(Numerics(op).rounding(Rounding::away)),
        input_(op.input(0)),
        output_(op.output()) {
    VectorExpression expression(op.builder());
    maximum_ = rows_.maximum(expression.read(input_));
  }

  /// TFLite spreads 0 to 1 over all the codes, whatever the output's scale says.
  void of_bytes() {
    const BufferView table = exponentials();
    const BufferView sum = sum_of(table);
    VectorExpression invert(op_.builder());
    const Value total = invert.read(sum);
    const Value leading = unary(Opcode::vclz, total);
    const BufferView zeros = rows_.written(leading);
    const BufferView reciprocal = rows_.keep(half_reciprocal(normalised(total, leading)));

    // The sum is 2^(12 - zeros) times a number in [1, 2), and the result keeps 8 or 16 bits of 31.
    const auto shift = static_cast<int32_t>(12 + 31 - 8 * size_of(output_.type));
    VectorExpression expression(op_.builder());
    const Value power = by_distance(expression, table);
    const Value share = times(power, expression.read(reciprocal));
    finish(Opcode::vshr, share, zeros,
           {.src2 = {shift, {-1, 0}},
            .output = {.zero = static_cast<int32_t>(bounds_of(output_.type).min)}},
           rounding_);
  }

  /// The result is in steps of 1/16, down from the highest code.
  void logarithm_of_bytes() {
    const BufferView sum = sum_of(exponentials());
    VectorExpression take_logarithm(op_.builder());
    const BufferView logarithm = rows_.keep(fixed_logarithm(take_logarithm.read(sum)));
    VectorExpression expression(op_.builder());
    finish(Opcode::vsub, by_distance(expression, constant("exponents", exponents(scale_))),
           logarithm, {.output = {{1, 26 - 4}, static_cast<int32_t>(bounds_of(output_.type).max)}},
           rounding_);
  }

  void of_words() {
    const Numerics numerics(op_);
    const auto [powers, reciprocals] =
        numerics.rules().float32_softmax_tables ? word_tables<float>() : word_tables<double>();
    const double step = numerics.function_factor(scale_, beta_, 1);
    const BinaryBlock to_table{.output = {Scale::from_real(step / (10.0 / kWordRange)), INT16_MAX}};

    // The output holds the exponentials until they are divided.
    VectorExpression raise(op_.builder());
    const Value x = raise.read(input_);
    raise.write(output_, follow_curve(powers, staged(Opcode::vsub, x, raise.read(maximum_),
                                                     to_table, Rounding::twice, int16)));
    raise.build();
    VectorExpression add(op_.builder());
    const BufferView sum = rows_.sum(add.read(output_));

    VectorExpression invert(op_.builder());
    const Value total = invert.read(sum);
    const Value leading = unary(Opcode::vclz, total);
    const BufferView zeros = rows_.written(leading);
    const Value above_one = staged(normalised(total, leading),
                                   {0, {{1, 14}, INT16_MIN - (1 << 16)}}, Rounding::up, int16);
    const BufferView reciprocal = rows_.keep(follow_curve(reciprocals, above_one));

    VectorExpression expression(op_.builder());
    const Value power = expression.read(output_);
    finish(Opcode::vshr, power * expression.read(reciprocal), zeros,
           {.src2 = {31, {-1, 0}}, .output = {.min = 0}}, numerics.rounding(Rounding::up));
  }

 private:
  BufferView constant(std::string_view name, const std::vector<int32_t>& table) {
    return op_.builder().constant(name, int32, {std::ssize(table)}, bytes_of(table));
  }

  BufferView exponentials() {
    std::vector<int32_t> table = exponents(double{beta_} * scale_);
    for (int32_t& x : table) x = x == INT32_MIN ? 0 : fixed_exp(x, 26);
    return constant("exponentials", table);
  }

  Value by_distance(VectorExpression& expression, const BufferView& table) const {
    const Value x = expression.read(input_);
    return expression.lookup(table, expression.apply(Instruction{.opcode = Opcode::vsub}, uint8,
                                                     {expression.read(maximum_), x}));
  }

  /// In Q12.19.
  BufferView sum_of(const BufferView& table) {
    VectorExpression expression(op_.builder());
    return rows_.sum(scaled(by_distance(expression, table), {1, 12}, Rounding::away));
  }

  void finish(Opcode opcode, Value value, const BufferView& per_row, const BinaryBlock& block,
              Rounding rounding) const {
    VectorExpression& expression = *value.expression;
    expression.write(
        output_, staged(opcode, value, expression.read(per_row), block, rounding, output_.type));
    expression.build();
  }

  OperatorContext& op_;
  Rows rows_;
  float beta_;
  float scale_;
  Rounding rounding_;
  BufferView input_;
  BufferView output_;
  BufferView maximum_;
};

}  // namespace

void check_integer_softmax(const OpView& op) {
  const DataType type = op.input_type(0).element;
  if (is_8_bit(type)) return require_quantized("output", op.output_type(), {type, int16});
  require_alike(op);
  require_symmetric(op);
  require_output_codes(op, 0x1p-15F, 0);
}

void integer_softmax(OperatorContext& op, int64_t axis, float beta) {
  IntegerSoftmax softmax(op, axis, beta);
  is_8_bit(op.input_type(0).element) ? softmax.of_bytes() : softmax.of_words();
}

void check_integer_log_softmax(const OpView& op) {
  require_alike(op);
  require_output_codes(op, 1.0F / 16,
                       static_cast<int32_t>(bounds_of(op.output_type().element).max));
}

void integer_log_softmax(OperatorContext& op, int64_t axis) {
  IntegerSoftmax(op, axis, 1).logarithm_of_bytes();
}

}  // namespace tilesim
