#include "isa/semantics/vector_fast.h"

#include "isa/semantics/simd/column_scales.h"

namespace tilesim {
namespace {

using simd::ColumnScales;
constexpr int64_t kColumns = simd::kColumnGroup;
constexpr int64_t kChunk = 2048;  // elements at a time, to stay in the first-level cache

/// One 8-bit source, centred and scaled chunk by chunk.
class Source {
 public:
  Source(const Execution& execution, const Tile& tile, InputStage stage, int widen)
      : execution_(execution),
        tile_(tile),
        stage_(stage),
        widen_(widen),
        scales_(kColumns, execution.instruction.round) {}

  /// Whether every scaled value stays within `limit` of zero.
  [[nodiscard]] bool prepare(int64_t limit) {
    if (!is_8_bit(tile_.type) || !signed_bounds(24).contains(stage_.zero)) return false;
    if (!scales_.set_all(stage_.scale)) return false;
    for (const int64_t code : {bounds_of(tile_.type).min, bounds_of(tile_.type).max}) {
      const int64_t widened = saturate(Wide{code - stage_.zero} << widen_);
      if (!kInt32Bounds.contains(widened)) return false;
      const int64_t scaled = rescale(widened, stage_.scale, execution_.instruction.round);
      if (std::abs(scaled) > limit) return false;
    }
    codes_.resize(round_up(tile_.elements(), kColumns));
    gather(tile_, execution_.scratchpad, codes_);
    return true;
  }

  void read(int64_t first, std::span<int32_t> values) {
    const uint8_t flip = tile_.type == DataType::int8 ? 0x80 : 0;
    const int32_t zero = stage_.zero + flip;
    const int widen = widen_;
    const uint8_t* codes = &codes_[first];
    for (size_t i = 0; i < values.size(); ++i) values[i] = ((codes[i] ^ flip) - zero) << widen;
    if (stage_.scale == Scale{}) return;
    execution_.kernels->rescale(
        {values, scales_.with(0, {-ColumnScales::kExactUpTo, ColumnScales::kExactUpTo}), nullptr});
  }

 private:
  const Execution& execution_;
  Tile tile_;
  InputStage stage_;
  int widen_;
  ColumnScales scales_;
  Bytes codes_;
};

/// Calls `produce(first, values)` for each chunk, and sends the values through the output stage.
template <class Produce>
bool try_chunks(const Execution& execution, const OutputStage& output, Produce produce) {
  ColumnScales scales(kColumns, execution.instruction.round);
  if (!scales.set_all(output.scale)) return false;
  const Bounds bounds = output.bounds(execution.instruction.dst_type);
  std::array<int32_t, kChunk> values;
  std::array<uint8_t, kChunk> bytes;
  const int64_t elements = std::ssize(execution.result);
  for (int64_t first = 0; first < elements; first += kChunk) {
    const int64_t count = std::min(kChunk, elements - first);
    const auto chunk = std::span(values).first(round_up(count, kColumns));
    produce(first, chunk);
    execution.kernels->rescale({chunk, scales.with(output.zero, bounds), bytes.data()});
    std::copy_n(bytes.begin(), count, &execution.result[first]);
  }
  return true;
}

template <class Operation>
bool try_binary(const Execution& execution, const BinaryBlock& block, int64_t limit,
                Operation operation) {
  Source a(execution, execution.instruction.src_tile(), block.src, block.widen);
  Source b(execution, execution.instruction.src2_tile(), block.src2, block.widen);
  if (!a.prepare(limit) || !b.prepare(limit)) return false;
  std::array<int32_t, kChunk> others;
  return try_chunks(execution, block.output, [&](int64_t first, std::span<int32_t> values) {
    a.read(first, values);
    b.read(first, std::span(others).first(values.size()));
    for (size_t i = 0; i < values.size(); ++i) values[i] = operation(values[i], others[i]);
  });
}

}  // namespace

bool fits_rescale_kernel(const OutputStage& output, DataType type) {
  return is_8_bit(type) && signed_bounds(24).contains(output.zero);
}

bool try_fast_unary(const Execution& execution, int32_t src_zero, bool absolute,
                    const OutputStage& output) {
  const Instruction& instruction = execution.instruction;
  if (execution.kernels == nullptr || !fits_rescale_kernel(output, instruction.dst_type)) {
    return false;
  }
  Source source(execution, instruction.src_tile(), {src_zero, {}}, 0);
  if (!source.prepare(ColumnScales::kExactUpTo)) return false;
  return try_chunks(execution, output, [&](int64_t first, std::span<int32_t> values) {
    source.read(first, values);
    if (!absolute) return;
    for (int32_t& value : values) value = std::abs(value);
  });
}

bool try_fast_binary(const Execution& execution, const BinaryBlock& block) {
  const Instruction& instruction = execution.instruction;
  if (execution.kernels == nullptr || !fits_rescale_kernel(block.output, instruction.dst_type)) {
    return false;
  }
  switch (instruction.opcode) {
    case Opcode::vadd: return try_binary(execution, block, ColumnScales::kExactUpTo, std::plus());
    case Opcode::vsub: return try_binary(execution, block, ColumnScales::kExactUpTo, std::minus());
    case Opcode::vmul: return try_binary(execution, block, INT16_MAX, std::multiplies());
    default: return false;
  }
}

}  // namespace tilesim
