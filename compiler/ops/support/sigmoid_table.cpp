#include "compiler/ops/support/sigmoid_table.h"

#include "compiler/ops/support/fixed_point.h"
#include "compiler/ops/support/interpolation.h"

namespace tilesim {
namespace {

constexpr int32_t kLastEntry = 255;

/// Both functions are odd about their middle, so the table has one half.
Value swing(const BufferView& table, Value x, int32_t segment_bits, const OutputStage& output) {
  const Value position = x.expression->apply(
      {{.opcode = Opcode::vabs}, AbsBlock{0, {.max = (kLastEntry << segment_bits) - 1}}},
      DataType::int32, {x});
  const Value height = between_entries(table, position, segment_bits);
  return staged(Opcode::vmul, height, unary(Opcode::vsign, x), {.output = output}, Rounding::away,
                DataType::int16);
}

}  // namespace

/// logistic(i / 24) - 1/2 in steps of 2^-16. Each entry moves by half of the error at the middle of
/// its segment, and the last is the highest code.
BufferView sigmoid_table(KernelBuilder& builder) {
  const auto curve = [](double i) { return 32768 * std::tanh(i / 48); };
  std::vector<int16_t> table(kLastEntry + 1, INT16_MAX);
  for (int i = 0; i < kLastEntry; ++i) {
    const double error = (curve(i) + curve(i + 1)) / 2 - curve(i + 0.5);
    table[i] = static_cast<int16_t>(std::lround(curve(i) - error / 2));
  }
  return builder.constant("table", DataType::int16, {kLastEntry + 1}, bytes_of(table));
}

Value table_logistic(const BufferView& table, Value x, Scale to_steps) {
  return swing(table, scaled(x, to_steps), 9, {{1, 10}, 1 << 14});
}

Value table_tanh(const BufferView& table, Value x, Scale to_steps) {
  return swing(table, scaled(x, to_steps), 8, {{1, 8}});
}

}  // namespace tilesim
