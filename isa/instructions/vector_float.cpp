// Functions of one float.

#include <cmath>

#include "isa/instructions/vector_cost.h"

namespace tilesim {
namespace {

void check(const Instruction& instruction) {
  require_type("dst_type", instruction.dst_type, {DataType::float16, DataType::float32});
  require_type("src_type", instruction.src_type, {DataType::float16, DataType::float32});
}

float whole(float value, Rounding rounding) {
  if (!std::isless(std::fabs(value), 0x1p23F)) return value;  // it has no fraction, or is NaN
  return std::copysign(static_cast<float>(round_to_integer(value, rounding)), value);
}

float root(float value, Rounding /*to nearest*/) { return std::sqrt(value); }

// Libraries differ in the last bit of a float function, but their doubles have 29 bits to spare.
float exponential(float value, Rounding /*to nearest*/) {
  return static_cast<float>(std::exp(double{value}));
}

float logarithm(float value, Rounding /*to nearest*/) {
  return static_cast<float>(std::log(double{value}));
}

template <float (*kFunction)(float, Rounding)>
void apply(const Execution& execution) {
  const Instruction& instruction = execution.instruction;
  std::vector<float> values = execution.floats(instruction.src_tile());
  for (float& value : values) value = kFunction(value, instruction.round);
  encode_floats(instruction.dst_type, values, execution.result);
}

template <float (*kFunction)(float, Rounding)>
constexpr Behaviour kFunctionOf{check, unary_footprint, elementwise_cost<unary_footprint>,
                                apply<kFunction>};

}  // namespace

const Behaviour kRound = kFunctionOf<whole>;
const Behaviour kSqrt = kFunctionOf<root>;
const Behaviour kExp = kFunctionOf<exponential>;
const Behaviour kLog = kFunctionOf<logarithm>;

}  // namespace tilesim
