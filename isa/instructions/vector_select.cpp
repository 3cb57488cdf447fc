// Making a mask, and choosing by one.

#include "isa/instructions/vector_cost.h"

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
bool passes(Comparison test, Number a, Number b) {
  switch (test) {
    case Comparison::eq: return a == b;
    case Comparison::ne: return a != b;
    case Comparison::lt: return a < b;
    case Comparison::le: return a <= b;
    case Comparison::gt: return a > b;
    case Comparison::ge: return a >= b;
  }
  return false;
}

void compare(const Execution& execution) {
  const Instruction& in = execution.instruction;
  const auto test_all = [&](const auto& a, const auto& b) {
    for (size_t i = 0; i < a.size(); ++i) execution.result[i] = passes(in.test, a[i], b[i]);
  };
  if (is_float(in.src_type)) {
    test_all(execution.floats(in.src_tile()), execution.floats(in.src2_tile()));
  } else {
    test_all(execution.integers(in.src_tile()), execution.integers(in.src2_tile()));
  }
}

// vselect

void check_select(const Instruction& /*any type will do*/) {}

Footprint select_footprint(const Instruction& in) {
  return {in.dst_tile().as(in.src_type),
          {in.src_tile(), in.src2_tile().as(in.src_type), in.mask_tile()}};
}

void select(const Execution& execution) {
  const std::vector<Tile> sources = select_footprint(execution.instruction).reads;
  const Bytes chosen = gather(sources[0], execution.scratchpad);
  gather(sources[1], execution.scratchpad, execution.result);
  const Bytes mask = gather(sources[2], execution.scratchpad);
  const size_t size = size_of(sources[0].type);
  for (size_t i = 0; i < mask.size(); ++i) {
    if (mask[i] != 0) std::copy_n(&chosen[i * size], size, &execution.result[i * size]);
  }
}

}  // namespace

const Behaviour kCompare{check_compare, compare_footprint, elementwise_cost<compare_footprint>,
                         compare};
const Behaviour kSelect{check_select, select_footprint, elementwise_cost<select_footprint>, select};

}  // namespace tilesim
