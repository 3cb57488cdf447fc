// Vector instructions with one source, or none.

#include <cmath>

#include "isa/layout/copy_run.h"
#include "isa/semantics/stages.h"
#include "isa/timing/vector_cost.h"

namespace tilesim {
namespace {

/// dst = output(function(src - src_zero)), on integers.
template <class Function>
void map_integers(const Execution& execution, int32_t src_zero, const OutputStage& output,
                  Function function) {
  std::vector<int64_t> values = execution.integers(execution.instruction.src_tile());
  for (int64_t& value : values) value = narrowed(function(Wide{value} - src_zero));
  write_result(execution, values, output);
}

// vfill

void check_fill(const Instruction& instruction) {
  const DataType type = instruction.dst_type;
  const Bounds bounds = is_float(type) ? unsigned_bounds(bits_of(type)) : bounds_of(type);
  if (!bounds.contains(instruction.value)) {
    throw InputError("value is {}; accepted for {}: {}{} to {}", instruction.value, name_of(type),
                     is_float(type) ? "bit patterns from " : "", bounds.min, bounds.max);
  }
}

Footprint fill_footprint(const Instruction& instruction) { return {instruction.dst_tile(), {}}; }

void fill(const Execution& execution) {
  const Instruction& instruction = execution.instruction;
  const Tile repeated{
      .type = instruction.dst_type, .shape = Dims(instruction.shape), .strides = {0, 0, 0}};
  gather(repeated, bytes_of(std::span(&instruction.value, 1)), execution.result);
}

// vconvert

void check_convert(const Instruction& instruction) {
  if (is_float(instruction.src_type) && is_float(instruction.dst_type)) {
    require_one_domain(instruction, {instruction.src_type, instruction.dst_type});
  }
}

void convert(const Execution& execution) {
  const Instruction& instruction = execution.instruction;
  const auto [src_zero, output] = execution.block<ConvertBlock>();
  const Tile src = instruction.src_tile();
  if (is_float(src.type) && is_float(instruction.dst_type)) {
    encode_floats(instruction.dst_type, execution.floats(src), execution.result);
  } else if (is_float(instruction.dst_type)) {
    const std::vector<int64_t> centred = read_source(execution, src, {src_zero, {}});
    encode_floats(instruction.dst_type, std::vector<float>(centred.begin(), centred.end()),
                  execution.result);
  } else if (is_float(src.type)) {
    std::vector<int64_t> values(src.elements());
    std::ranges::transform(execution.floats(src), values.begin(),
                           [&](float real) { return round_to_integer(real, instruction.round); });
    write_result(execution, values, {{}, output.zero, output.min, output.max});
  } else {
    map_integers(execution, src_zero, output, std::identity());
  }
}

// vabs

void check_abs(const Instruction& instruction) {
  require_one_domain(instruction, {instruction.dst_type, instruction.src_type});
}

void absolute(const Execution& execution) {
  const Instruction& instruction = execution.instruction;
  const auto [src_zero, output] = execution.block<AbsBlock>();
  if (is_float(instruction.src_type)) {
    std::vector<float> values = execution.floats(instruction.src_tile());
    for (float& value : values) value = std::fabs(value);
    encode_floats(instruction.dst_type, values, execution.result);
  } else {
    map_integers(execution, src_zero, output, [](Wide x) { return x < 0 ? -x : x; });
  }
}

// vsign

void check_sign(const Instruction& instruction) {
  require_one_domain(instruction, {instruction.dst_type, instruction.src_type});
  require_type("dst_type", instruction.dst_type,
               TypeSet::of(NumberClass::signed_integer) | kFloatTypes);
}

template <class Number>
Number sign_of(Number value) {
  return value > 0 ? 1 : value < 0 ? -1 : 0;
}

void sign(const Execution& execution) {
  const Instruction& instruction = execution.instruction;
  if (!is_float(instruction.src_type)) {
    return map_integers(execution, execution.block<SignBlock>().src_zero, {}, sign_of<Wide>);
  }
  std::vector<float> values = execution.floats(instruction.src_tile());
  for (float& value : values) value = std::isnan(value) ? value : sign_of(value);
  encode_floats(instruction.dst_type, values, execution.result);
}

// vclz

void check_clz(const Instruction& instruction) {
  require_integer("dst_type", instruction.dst_type);
  require_integer("src_type", instruction.src_type);
}

void count_leading_zeros(const Execution& execution) {
  const int bits = bits_of(execution.instruction.src_type);
  map_integers(execution, 0, {}, [&](Wide x) {
    return std::min(std::countl_zero(static_cast<uint64_t>(x) << (64 - bits)), bits);
  });
}

// vlookup

void check_lookup(const Instruction& instruction) {
  require_integer("src_type", instruction.src_type);
}

Tile lookup_table(const Instruction& instruction) {
  return Tile::dense(Space::scratchpad, instruction.src2.offset, instruction.dst_type,
                     {instruction.entries});
}

Footprint lookup_footprint(const Instruction& instruction) {
  return {instruction.dst_tile(), {instruction.src_tile(), lookup_table(instruction)}};
}

void lookup(const Execution& execution) {
  const Instruction& instruction = execution.instruction;
  const int64_t first = execution.block<LookupBlock>().first_index;
  const Bounds indices{first, first + instruction.entries - 1};
  const int64_t size = size_of(instruction.dst_type);
  const ByteView table = execution.scratchpad.subspan(instruction.src2.offset.value);
  uint8_t* out = execution.result.data();
  for (const int64_t index : execution.integers(instruction.src_tile())) {
    if (!indices.contains(index)) {
      throw Fault(Fault::Kind::bad_operand, "an index is {}; the table covers {} to {}", index,
                  indices.min, indices.max);
    }
    copy_run(out, &table[(index - first) * size], size);
    out += size;
  }
}

}  // namespace

std::vector<InstructionDef> unary_instructions() {
  using namespace field;  // NOLINT(google-build-using-namespace): the rows read as in the manual
  // clang-format off
  const Fields unary = {&dst, &src, &shape, &params, &dst_type, &src_type, &round, &dst_strides, &src_strides};
  const Fields plain = {&dst, &src, &shape, &dst_type, &src_type, &dst_strides, &src_strides};
  return {
    {Opcode::vfill, "vfill", Unit::vector, {&dst, &value, &shape, &dst_type, &dst_strides}, 3, "",
     {{check_fill, fill_footprint, elementwise_cost<fill_footprint>, fill}},
     "`dst = value`"},
    {Opcode::vconvert, "vconvert", Unit::vector, unary, 3, "convert",
     {{check_convert, unary_footprint, elementwise_cost<unary_footprint>, convert}},
     "Between integers, `dst = output(src - src_zero)`. From a float, `dst = clamp(round(src) + dst_zero)`, and NaN gives the lowest result. To a float, `dst = src - src_zero`. The multiplier and shift apply only between integers."},
    {Opcode::vabs, "vabs", Unit::vector, unary, 3, "abs",
     {{check_abs, unary_footprint, elementwise_cost<unary_footprint>, absolute}},
     "`dst = output(abs(src - src_zero))`"},
    {Opcode::vclz, "vclz", Unit::vector, plain, 3, "",
     {{check_clz, unary_footprint, elementwise_cost<unary_footprint>, count_leading_zeros}},
     "Counts the zeros above the highest set bit of `src`, in the width of `src_type`. Integers only."},
    {Opcode::vlookup, "vlookup", Unit::vector, {&dst, &src, &table, &shape, &entries, &params, &dst_type, &src_type, &dst_strides, &src_strides}, 4, "lookup",
     {{check_lookup, lookup_footprint, elementwise_cost<unary_footprint>, lookup}},
     "`dst = table[src - first_index]`. An index outside the table faults."},
    {Opcode::vsign, "vsign", Unit::vector, {&dst, &src, &shape, &params, &dst_type, &src_type, &dst_strides, &src_strides}, 3, "sign",
     {{check_sign, unary_footprint, elementwise_cost<unary_footprint>, sign}},
     "`dst` = -1, 0 or 1 as `src` is below, at or above `src_zero`. The result has no scale and no zero point. `dst_type` is signed. Either float zero gives +0, and NaN stays NaN."},
  };
  // clang-format on
}

}  // namespace tilesim
