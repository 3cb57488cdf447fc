#include "isa/semantics/stages.h"

namespace tilesim {
namespace {

void rescale_all(std::span<int64_t> values, Scale scale, Rounding rounding, int32_t divisor) {
  if (divisor == 1 && scale.shift < 31 && scale.multiplier == 1 << scale.shift) return;
  for (int64_t& value : values) value = rescale(value, scale, rounding, divisor);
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
  rescale_all(values, stage.scale, execution.instruction.round, 1);
  return values;
}

void write_result(const Execution& execution, std::span<int64_t> values, const OutputStage& output,
                  int32_t divisor) {
  const Instruction& instruction = execution.instruction;
  rescale_all(values, output.scale, instruction.round, divisor);
  // Clamping before the zero point is added keeps the sum within 64 bits.
  const int64_t zero = output.zero;
  const Bounds bounds = output.bounds(instruction.dst_type);
  const int64_t least = saturate(Wide{bounds.min} - zero);
  const int64_t most = saturate(Wide{bounds.max} - zero);
  for (int64_t& value : values) value = std::min(std::max(value, least), most) + zero;
  encode_integers(instruction.dst_type, values, execution.result);
}

}  // namespace tilesim
