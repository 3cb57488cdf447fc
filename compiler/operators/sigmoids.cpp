// The logistic function, and tanh(x) = 2 logistic(2 x) - 1.

#include <cmath>

#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/fixed_point.h"
#include "compiler/operators/support/function.h"
#include "compiler/operators/support/interpolation.h"

namespace tilesim {
namespace {

using enum DataType;

constexpr int32_t kLastEntry = 255;

/// logistic(i / 24) - 1/2 in steps of 2^-16. Each entry moves by half of the error at the middle of
/// its segment, and the last is the highest code.
std::vector<int16_t> sigmoid_table() {
  const auto curve = [](double i) { return 32768 * std::tanh(i / 48); };
  std::vector<int16_t> table(kLastEntry + 1, INT16_MAX);
  for (int i = 0; i < kLastEntry; ++i) {
    const double error = (curve(i) + curve(i + 1)) / 2 - curve(i + 0.5);
    table[i] = static_cast<int16_t>(std::lround(curve(i) - error / 2));
  }
  return table;
}

/// To steps of 1 / (3 2^12). The factor is cut to 15 bits, unless the scale is about 2^-12 or a
/// power of two above that, up to 2^`largest_exact`.
Scale to_table_steps(float scale, int largest_exact) {
  const std::optional<int32_t> exponent = exponent_of(scale);
  if (exponent && *exponent >= -12 && *exponent <= largest_exact) return {3 << (*exponent + 12), 0};
  double multiplier = scale * 3.0 * 4096;
  int32_t shift = 0;
  for (; multiplier <= INT16_MAX / 2.0 && shift < 31; ++shift) multiplier *= 2;
  return {static_cast<int32_t>(std::min<double>(multiplier, INT32_MAX)), shift};
}

struct Int16Sigmoid {
  int largest_exact;
  int32_t segment_bits;
  OutputStage output;
};

/// Both functions are odd about their middle, so the table has one half.
void lower_int16(OperatorContext& op, const Int16Sigmoid& kind) {
  require_elementwise(op);
  require_symmetric(op);
  require_output_codes(op, 0x1p-15F, 0);
  Formula formula(op.emission());
  const Value x = scaled(formula.read(op.input(0)),
                         to_table_steps(op.input_type(0).quantization.scale(), kind.largest_exact));
  const Value position = formula.apply(
      {{.opcode = Opcode::vabs}, AbsBlock{0, {.max = (kLastEntry << kind.segment_bits) - 1}}},
      int32, {x});
  const Value height = between_entries(sigmoid_table(), position, kind.segment_bits);
  const Value result = staged(Opcode::vmul, height, unary(Opcode::vsign, x),
                              {.output = kind.output}, Rounding::away, int16);
  formula.write(op.output(), result);
  formula.run();
}

bool is_tflite_int16(const OperatorContext& op) {
  return has_tflite_codes(op) && op.input_type(0).element == int16;
}

}  // namespace

void lower_logistic(OperatorContext& op) {
  if (is_tflite_int16(op)) return lower_int16(op, {-12, 9, {{1, 10}, 1 << 14}});
  lower_function(op, [](auto x) { return 1 / (1 + std::exp(-x)); }, float_logistic);
}

void lower_tanh(OperatorContext& op) {
  if (is_tflite_int16(op)) return lower_int16(op, {-11, 8, {{1, 8}}});
  lower_function(op, [](auto x) { return std::tanh(x); }, float_tanh);
}

}  // namespace tilesim
