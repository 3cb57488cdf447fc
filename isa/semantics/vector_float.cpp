// Functions of one float.

#include <cmath>

#include "isa/semantics/semantics.h"
#include "isa/timing/vector_cost.h"

namespace tilesim {
namespace {

void check(const Instruction& instruction) {
  require_type("dst_type", instruction.dst_type, kFloatTypes);
  require_type("src_type", instruction.src_type, kFloatTypes);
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

float sine(float value, Rounding /*to nearest*/) {
  return static_cast<float>(std::sin(double{value}));
}

float cosine(float value, Rounding /*to nearest*/) {
  return static_cast<float>(std::cos(double{value}));
}

template <float (*kFunction)(float, Rounding)>
void apply(const Execution& execution) {
  const Instruction& instruction = execution.instruction;
  std::vector<float> values = execution.floats(instruction.src_tile());
  for (float& value : values) value = kFunction(value, instruction.round);
  encode_floats(instruction.dst_type, values, execution.result);
}

template <float (*kFunction)(float, Rounding)>
constexpr InstructionSemantics kFunctionOf{check, unary_footprint,
                                           elementwise_cost<unary_footprint>, apply<kFunction>};

}  // namespace

std::vector<InstructionDef> float_instructions() {
  using namespace field;  // NOLINT(google-build-using-namespace): the rows read as in the manual
  // clang-format off
  const Fields plain = {&dst, &src, &shape, &dst_type, &src_type, &dst_strides, &src_strides};
  return {
    {Opcode::vround, "vround", Unit::vector, {&dst, &src, &shape, &dst_type, &src_type, &round, &dst_strides, &src_strides}, 3, "", kFunctionOf<whole>,
     "`dst = round(src)`, a whole number. A result of zero keeps the sign of `src`. Floats only."},
    {Opcode::vsqrt, "vsqrt", Unit::vector, plain, 3, "", kFunctionOf<root>, "The square root, correctly rounded to float32. Floats only."},
    {Opcode::vexp, "vexp", Unit::vector, plain, 3, "", kFunctionOf<exponential>, "`dst = e^src`, worked out in double precision and rounded. Floats only."},
    {Opcode::vlog, "vlog", Unit::vector, plain, 3, "", kFunctionOf<logarithm>, "The natural logarithm, worked out in double precision and rounded. Floats only."},
    {Opcode::vsin, "vsin", Unit::vector, plain, 3, "", kFunctionOf<sine>, "The sine of radians, worked out in double precision and rounded. Floats only."},
    {Opcode::vcos, "vcos", Unit::vector, plain, 3, "", kFunctionOf<cosine>, "The cosine of radians, worked out in double precision and rounded. Floats only."},
  };
  // clang-format on
}

}  // namespace tilesim
