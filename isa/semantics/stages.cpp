#include "isa/semantics/stages.h"

namespace tilesim {
namespace {

void apply_scale(std::span<int64_t> values, Scale scale, Rounding rounding, int32_t divisor) {
  if (divisor != 1) {
    for (int64_t& value : values) value = rescale(value, scale, rounding, divisor);
  } else if (scale.shift >= 31 || scale.multiplier != 1 << scale.shift) {
    rescale_all(values, {&scale, 1}, rounding);
  }
}

}  // namespace

std::vector<int64_t> read_source(const Execution& execution, const Tile& tile, InputStage stage,
                                 int widen) {
  std::vector<int64_t> values = execution.integers(tile);
  if (stage.zero != 0 || widen != 0) {
    const int64_t factor = int64_t{1} << widen;
    for (int64_t& value : values) {
      value = narrowed(Wide{narrowed(Wide{value} - stage.zero)} * factor);
    }
  }
  apply_scale(values, stage.scale, execution.instruction.round, 1);
  return values;
}

void write_result(const Execution& execution, std::span<int64_t> values, const OutputStage& output,
                  int32_t divisor) {
  const Instruction& instruction = execution.instruction;
  apply_scale(values, output.scale, instruction.round, divisor);
  output.finish(values, instruction.dst_type);
  encode_integers(instruction.dst_type, values, execution.result);
}

}  // namespace tilesim
