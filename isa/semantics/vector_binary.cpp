// Vector instructions with two sources.

#include "isa/semantics/stages.h"
#include "isa/timing/vector_cost.h"
#include "isa/types/float_order.h"

namespace tilesim {
namespace {

struct Add {
  static Wide integer(Wide a, Wide b, Rounding /*exact*/) { return a + b; }
  static float real(float a, float b) { return a + b; }
};

struct Sub {
  static Wide integer(Wide a, Wide b, Rounding /*exact*/) { return a - b; }
  static float real(float a, float b) { return a - b; }
};

struct Mul {
  static Wide integer(Wide a, Wide b, Rounding /*exact*/) { return a * b; }
  static float real(float a, float b) { return a * b; }
};

struct Div {
  static Wide integer(Wide a, Wide b, Rounding rounding) {
    if (b == 0) throw Fault(Fault::Kind::bad_operand, "it divides an integer by zero");
    return divide_rounded(a, b, rounding);
  }
  static float real(float a, float b) { return a / b; }
};

struct Max {
  static Wide integer(Wide a, Wide b, Rounding /*exact*/) { return std::max(a, b); }
  static float real(float a, float b) { return float_max(a, b); }
};

struct Min {
  static Wide integer(Wide a, Wide b, Rounding /*exact*/) { return std::min(a, b); }
  static float real(float a, float b) { return float_min(a, b); }
};

/// Counts past `largest` would change nothing more.
int shift_count(Wide count, int largest) {
  if (count < 0) {
    throw Fault(Fault::Kind::bad_operand, "a shift count is {}; accepted: from 0", saturate(count));
  }
  return static_cast<int>(std::min<Wide>(count, largest));
}

struct Shl {
  static Wide integer(Wide a, Wide b, Rounding /*exact*/) { return a << shift_count(b, 63); }
};

struct Shr {
  static Wide integer(Wide a, Wide b, Rounding rounding) {
    return shift_rounded(a, shift_count(b, 65), rounding);
  }
};

template <class Operation>
constexpr bool kHasFloats = requires { Operation::real; };

void check_integers(const Instruction& instruction) {
  require_integer("dst_type", instruction.dst_type);
  require_integer("src_type", instruction.src_type);
  require_integer("src2_type", instruction.src2_type);
}

void check_one_domain(const Instruction& instruction) {
  require_one_domain(instruction,
                     {instruction.dst_type, instruction.src_type, instruction.src2_type});
}

template <class Operation>
void binary(const Execution& execution) {
  const Instruction& instruction = execution.instruction;
  if constexpr (kHasFloats<Operation>) {
    if (is_float(instruction.dst_type)) {
      std::vector<float> a = execution.floats(instruction.src_tile());
      std::ranges::transform(a, execution.floats(instruction.src2_tile()), a.begin(),
                             [](float x, float y) { return Operation::real(x, y); });
      return encode_floats(instruction.dst_type, a, execution.result);
    }
  }
  const auto block = execution.block<BinaryBlock>();
  auto a = read_source(execution, instruction.src_tile(), block.src, block.widen);
  const auto b = read_source(execution, instruction.src2_tile(), block.src2, block.widen);
  const Rounding rounding = instruction.round;
  std::ranges::transform(a, b, a.begin(), [=](int64_t x, int64_t y) {
    return narrowed(Operation::integer(x, y, rounding));
  });
  write_result(execution, a, block.output);
}

template <class Operation>
constexpr InstructionSemantics kBinary{kHasFloats<Operation> ? check_one_domain : check_integers,
                                       binary_footprint, elementwise_cost<binary_footprint>,
                                       binary<Operation>};

// vscale

void check_scale(const Instruction& instruction) {
  check_integers(instruction);
  require_type("src2_type", instruction.src2_type, {DataType::int64});
}

void scale(const Execution& execution) {
  const Instruction& instruction = execution.instruction;
  const auto [zero, min, max] = execution.block<ScaleBlock>();
  std::vector<int64_t> values = execution.integers(instruction.src_tile());
  const std::vector<int64_t> entries = execution.integers(instruction.src2_tile());
  for (size_t i = 0; i < values.size(); ++i) {
    const Scale factor = std::bit_cast<ChannelScale>(entries[i]).scale();
    values[i] = rescale(values[i], factor, instruction.round);
  }
  write_result(execution, values, {{}, zero, min, max});
}

// vmac

void check_mac(const Instruction& instruction) {
  check_integers(instruction);
  require_type("dst_type", instruction.dst_type, {instruction.accumulator().type()});
}

Footprint mac_footprint(const Instruction& instruction) {
  Footprint tiles = binary_footprint(instruction);
  tiles.reads.push_back(tiles.write);
  return tiles;
}

Cost mac_cost(const Instruction& instruction, const Settings& settings) {
  Cost cost = elementwise_cost<mac_footprint>(instruction, settings);
  cost.macs = Dims(instruction.shape).product();
  return cost;
}

void multiply_accumulate(const Execution& execution) {
  const Instruction& instruction = execution.instruction;
  const auto [src_zero, src2_zero] = execution.block<MacBlock>();
  const auto a = read_source(execution, instruction.src_tile(), {src_zero, {}});
  const auto b = read_source(execution, instruction.src2_tile(), {src2_zero, {}});
  std::vector<int64_t> sums = execution.integers(instruction.dst_tile());
  const Accumulator accumulator = instruction.accumulator();
  for (size_t i = 0; i < sums.size(); ++i) {
    sums[i] = accumulated(accumulator, sums[i], narrowed(Wide{a[i]} * b[i]));
  }
  encode_integers(instruction.dst_type, sums, execution.result);
}

}  // namespace

std::vector<InstructionDef> binary_instructions() {
  using namespace field;  // NOLINT(google-build-using-namespace): the rows read as in the manual
  // clang-format off
  const Fields pairwise = {&dst, &src, &src2, &shape, &params, &dst_type, &src_type, &src2_type, &round, &dst_strides, &src_strides, &src2_strides};
  return {
    {Opcode::vadd, "vadd", Unit::vector, pairwise, 4, "binary", kBinary<Add>, "`dst = output(a + b)`"},
    {Opcode::vsub, "vsub", Unit::vector, pairwise, 4, "binary", kBinary<Sub>, "`dst = output(a - b)`"},
    {Opcode::vmul, "vmul", Unit::vector, pairwise, 4, "binary", kBinary<Mul>, "`dst = output(a * b)`"},
    {Opcode::vdiv, "vdiv", Unit::vector, pairwise, 4, "binary", kBinary<Div>, "`dst = output(round(a / b))`. An integer `b` of 0 faults."},
    {Opcode::vmax, "vmax", Unit::vector, pairwise, 4, "binary", kBinary<Max>, "`dst = output(max(a, b))`"},
    {Opcode::vmin, "vmin", Unit::vector, pairwise, 4, "binary", kBinary<Min>, "`dst = output(min(a, b))`"},
    {Opcode::vshl, "vshl", Unit::vector, pairwise, 4, "binary", kBinary<Shl>, "`dst = output(a * 2^b)`. Integers only; a negative `b` faults."},
    {Opcode::vshr, "vshr", Unit::vector, pairwise, 4, "binary", kBinary<Shr>, "`dst = output(round(a / 2^b))`. Integers only; a negative `b` faults."},
    {Opcode::vscale, "vscale", Unit::vector, pairwise, 4, "scale",
     {{check_scale, binary_footprint, elementwise_cost<binary_footprint>, scale}},
     "`dst = output(src)`, with each element's multiplier and shift from a channel scale in `src2`, whose type is int64. Integers only."},
    {Opcode::vmac, "vmac", Unit::vector, {&dst, &src, &src2, &shape, &params, &dst_type, &src_type, &src2_type, &dst_strides, &src_strides, &src2_strides, &acc_bits, &overflow}, 4, "mac",
     {{check_mac, mac_footprint, mac_cost, multiply_accumulate}},
     "`dst += (src - src_zero) * (src2 - src2_zero)`, where `dst` has the accumulator's type. Integers only."},
  };
  // clang-format on
}

}  // namespace tilesim
