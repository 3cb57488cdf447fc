#include "compiler/ops/support/interpolation.h"

#include "compiler/ops/support/fixed_point.h"

namespace tilesim {
namespace {

using enum DataType;

constexpr int32_t kSegments = 512;
constexpr int32_t kSegmentBits = 7;

}  // namespace

Value between_entries(const BufferView& table, Value position, int32_t bits, int32_t first) {
  VectorExpression& expression = *position.expression;
  const InputStage whole{0, {1 << bits, 0}};
  const Value index = staged(position, {0, {{1, bits}}}, Rounding::floor, int16);
  const Value offset = staged(Opcode::vsub, position, index, {.src2 = whole}, Rounding::up, int16);
  const Value base = expression.lookup(table, index, first);
  const Value slope = (expression.lookup(table, index, first - 1) - base).as(int16);
  return staged(Opcode::vadd, base, slope * offset, {.src = whole});
}

/// Each entry but the last moves by half of the error at the middle of its segment. Every product
/// is rounded by itself, as in TFLite's builds for x86-64.
template <class Real>
std::vector<int16_t> sample_curve(const std::function<Real(Real)>& function, Real input_scale,
                                  int32_t input_zero, Real output_scale) {
  const Real first = input_scale * static_cast<Real>(INT16_MIN - input_zero);
  const Real last = input_scale * static_cast<Real>(INT16_MAX - input_zero);
  const Real step = (last - first) / kSegments;
  const Real gain = Real{1 << 16} / (output_scale * INT16_MAX - output_scale * INT16_MIN);
  const auto steps = [&](Real x) { return function(x) * gain; };
  const auto start = [&](int segment) { return first + static_cast<Real>(segment) * step; };

  std::vector<int16_t> table;
  const auto append = [&](Real code) {  // an overflow, which ends in NaN, gives the highest
    table.push_back(static_cast<int16_t>(std::fmax(std::fmin(code, INT16_MAX), INT16_MIN)));
  };
  for (int segment = 0; segment < kSegments; ++segment) {
    const Real sample = std::round(steps(start(segment)));
    const Real chord = std::round((steps(start(segment + 1)) + sample) / 2);
    const Real middle = std::round(steps(start(segment) + step / 2));
    append(sample - std::round((chord - middle) / 2));
  }
  append(std::round(steps(last)));
  return table;
}

template std::vector<int16_t> sample_curve(const std::function<float(float)>&, float, int32_t,
                                           float);
template std::vector<int16_t> sample_curve(const std::function<double(double)>&, double, int32_t,
                                           double);

Value follow_curve(std::span<const int16_t> table, Value codes) {
  const BufferView entries =
      codes.expression->builder().constant("table", int16, {std::ssize(table)}, bytes_of(table));
  return scaled(between_entries(entries, codes, kSegmentBits, -kSegments / 2), {1, kSegmentBits})
      .as(int16);
}

void require_symmetric(const OpView& op) {
  const int32_t input = op.input_type(0).quantization.zero_point();
  const int32_t output = op.output_type().quantization.zero_point();
  if (input == 0 && output == 0) return;
  throw InputError("the input and the output have zero points {} and {}; accepted for int16: 0",
                   input, output);
}

void require_output_codes(const OpView& op, float scale, int32_t zero_point) {
  const Quantization& output = op.output_type().quantization;
  if (std::fabs(output.scale() - scale) <= scale / 1000 && output.zero_point() == zero_point)
    return;
  throw InputError("the output has scale {} and zero point {}; accepted: 1/{} and {}",
                   output.scale(), output.zero_point(), 1 / scale, zero_point);
}

}  // namespace tilesim
