// Making a mask, and choosing by one.

#include <functional>

#include "isa/semantics/semantics.h"
#include "isa/timing/vector_cost.h"

namespace tilesim {
namespace {

// vcompare

void check_compare(const Instruction& instruction) {
  require_one_domain(instruction, {instruction.src_type, instruction.src2_type});
}

Footprint compare_footprint(const Instruction& instruction) {
  Footprint tiles = binary_footprint(instruction);
  tiles.write.type = DataType::boolean;
  return tiles;
}

template <class Number>
void test_pairs(const Execution& execution, const std::vector<Number>& a,
                const std::vector<Number>& b) {
  const auto apply = [&](auto test) {
    std::ranges::transform(a, b, execution.result.begin(), test);
  };
  switch (execution.instruction.test) {
    case Comparison::eq: return apply(std::equal_to());
    case Comparison::ne: return apply(std::not_equal_to());
    case Comparison::lt: return apply(std::less());
    case Comparison::le: return apply(std::less_equal());
    case Comparison::gt: return apply(std::greater());
    case Comparison::ge: return apply(std::greater_equal());
  }
}

void compare(const Execution& execution) {
  const Tile a = execution.instruction.src_tile();
  const Tile b = execution.instruction.src2_tile();
  if (is_float(a.type)) return test_pairs(execution, execution.floats(a), execution.floats(b));
  test_pairs(execution, execution.integers(a), execution.integers(b));
}

// vselect

void check_select(const Instruction& /*any type will do*/) {}

Footprint select_footprint(const Instruction& in) {
  return {in.dst_tile().as(in.src_type),
          {in.src_tile(), in.src2_tile().as(in.src_type), in.mask_tile()}};
}

void select(const Execution& execution) {
  const std::vector<Tile> sources = select_footprint(execution.instruction).reads;
  const Bytes where_set = gather(sources[0], execution.scratchpad);
  const Bytes elsewhere = gather(sources[1], execution.scratchpad);
  const Bytes mask = gather(sources[2], execution.scratchpad);
  const std::array choices = {elsewhere.data(), where_set.data()};
  const auto choose = [&]<class Element>(Element) {
    uint8_t* const result = execution.result.data();
    for (size_t at = 0; const uint8_t flag : mask) {
      store_as(result + at, load_as<Element>(choices[flag != 0 ? 1 : 0] + at));
      at += sizeof(Element);
    }
  };
  switch (size_of(sources[0].type)) {
    case 1: return choose(uint8_t{});
    case 2: return choose(uint16_t{});
    case 4: return choose(uint32_t{});
    default: return choose(uint64_t{});
  }
}

}  // namespace

std::vector<InstructionDef> select_instructions() {
  using namespace field;  // NOLINT(google-build-using-namespace): the rows read as in the manual
  // clang-format off
  return {
    {Opcode::vcompare, "vcompare", Unit::vector, {&test, &dst, &src, &src2, &shape, &src_type, &src2_type, &dst_strides, &src_strides, &src2_strides}, 5, "",
     {{check_compare, compare_footprint, elementwise_cost<compare_footprint>, compare}},
     "Writes a bool for each pair: whether `src` and `src2` pass the test. They are both integers or both floats. With NaN only `ne` holds, and the two zeros are equal."},
    {Opcode::vselect, "vselect", Unit::vector, {&dst, &src, &src2, &mask, &shape, &type, &dst_strides, &src_strides, &src2_strides, &mask_strides}, 5, "",
     {{check_select, select_footprint, elementwise_cost<select_footprint>, select}},
     "`dst` gets the bits of `src` where `mask` is not zero, and those of `src2` elsewhere."},
  };
  // clang-format on
}

}  // namespace tilesim
