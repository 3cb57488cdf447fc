// Elementwise arithmetic on integers of 8 and 16 bits, where no value can outgrow 32.

#include "isa/semantics/plans/plan.h"
#include "isa/semantics/plans/staging.h"
#include "isa/semantics/simd/column_scales.h"

namespace tilesim {
namespace {

using simd::ColumnScales;
constexpr int64_t kElementsInChunk = 2048;  // to stay in the first-level cache
using ChunkOfValues = std::array<int32_t, kElementsInChunk>;

/// The rescale kernel takes whole groups.
std::span<int32_t> in_groups(ChunkOfValues& values, int64_t count) {
  const std::span<int32_t> groups(values.data(), round_up(count, simd::kColumnGroup));
  std::ranges::fill(groups.subspan(count), 0);
  return groups;
}

/// One source, centred and scaled chunk by chunk.
class ScaledSource {
 public:
  ScaledSource(const Planning& planning, const Tile& tile, InputStage stage, int widen)
      : kernels_(&planning.kernels()),
        codes_(tile, planning.execution.scratchpad),
        type_(tile.type),
        stage_(stage),
        widen_(widen) {
    if (!is_short_integer(type_) || !is_small_zero(stage.zero)) return;
    const Rounding rounding = planning.instruction().round;
    if (stage.scale != Scale{} &&
        !scales_.emplace(simd::kColumnGroup, rounding).set_all(stage.scale)) {
      return;
    }
    int64_t largest = 0;
    for (const int64_t code : {bounds_of(type_).min, bounds_of(type_).max}) {
      const int64_t widened = saturate(Wide{code - stage.zero} << widen);
      if (!kInt32Bounds.contains(widened)) return;
      largest = std::max(largest, std::abs(rescale(widened, stage.scale, rounding)));
    }
    if (largest <= ColumnScales::kExactUpTo) largest_ = largest;
  }

  /// How far from zero its values can be. Empty if the kernels cannot make them.
  [[nodiscard]] std::optional<int64_t> largest() const { return largest_; }
  [[nodiscard]] const StagedSource& codes() const { return codes_; }

  void read(const uint8_t* codes, int64_t first, int64_t count, ChunkOfValues& values) const {
    with_code_type(type_, [&, zero = stage_.zero, widen = widen_]<class Code>(Code) {
      const uint8_t* __restrict from = codes + first * sizeof(Code);
      for (int64_t i = 0; i < count; ++i) {
        values[i] = (load_as<Code>(from + i * sizeof(Code)) - zero) << widen;
      }
    });
    if (!scales_) return;
    kernels_->rescale({in_groups(values, count),
                       scales_->with(0, {-ColumnScales::kExactUpTo, ColumnScales::kExactUpTo}),
                       nullptr});
  }

 private:
  const simd::KernelSet* kernels_;
  StagedSource codes_;
  DataType type_;
  InputStage stage_;
  int widen_;
  std::optional<ColumnScales> scales_;
  std::optional<int64_t> largest_;
};

/// Sends values through the output stage, chunk by chunk.
class ScaledResults {
 public:
  ScaledResults(const Planning& planning, const OutputStage& output)
      : kernels_(&planning.kernels()),
        results_(planning.target),
        count_(planning.target.elements()),
        size_(size_of(planning.target.type)),
        zero_(output.zero),
        bounds_(output.bounds(planning.target.type)),
        scales_(simd::kColumnGroup, planning.instruction().round),
        suits_(planning.target.type == DataType::int32
                   ? output.changes_nothing()
                   : is_short_integer(planning.target.type) && is_small_zero(output.zero) &&
                         scales_.set_all(output.scale)) {}

  [[nodiscard]] bool suit_kernels() const { return suits_; }

  /// Calls `produce(first, count, values)` for each chunk.
  template <class Produce>
  void make(uint8_t* results, Produce produce) const {
    results_.put(results, [&](uint8_t* dense) {
      alignas(64) ChunkOfValues values;
      for (int64_t first = 0; first < count_; first += kElementsInChunk) {
        const int64_t count = std::min(kElementsInChunk, count_ - first);
        produce(first, count, values);
        store(values, count, dense + first * size_);
      }
    });
  }

 private:
  void store(ChunkOfValues& values, int64_t count, uint8_t* __restrict to) const {
    if (size_ == 4) return void(std::memcpy(to, values.data(), 4 * count));
    std::array<uint8_t, kElementsInChunk> bytes;
    kernels_->rescale({in_groups(values, count), scales_.with(zero_, bounds_),
                       size_ == 1 ? bytes.data() : nullptr});
    if (size_ == 1) {
      std::copy_n(bytes.begin(), count, to);
    } else {
      for (int64_t i = 0; i < count; ++i) store_as(to + 2 * i, static_cast<uint16_t>(values[i]));
    }
  }

  const simd::KernelSet* kernels_;
  StagedResults results_;
  int64_t count_;
  int64_t size_;
  int32_t zero_;
  Bounds bounds_;
  ColumnScales scales_;
  bool suits_;
};

Plan plan_unary(const Planning& planning, int32_t src_zero, const OutputStage& output,
                bool absolute) {
  ScaledSource source(planning, planning.instruction().src_tile(), {src_zero, {}}, 0);
  ScaledResults results(planning, output);
  if (!source.largest() || !results.suit_kernels()) return {};
  return [source = std::move(source), results = std::move(results), absolute](ByteView scratchpad,
                                                                              uint8_t* to) {
    thread_local Bytes room;
    const uint8_t* codes = source.codes().in(scratchpad, room);
    results.make(to, [&](int64_t first, int64_t count, ChunkOfValues& values) {
      source.read(codes, first, count, values);
      for (int64_t i = 0; absolute && i < count; ++i) values[i] = std::abs(values[i]);
    });
    return true;
  };
}

template <class Operation>
Plan plan_binary(const Planning& planning, Operation operation) {
  const auto block = planning.execution.block<BinaryBlock>();
  ScaledSource a(planning, planning.instruction().src_tile(), block.src, block.widen);
  ScaledSource b(planning, planning.instruction().src2_tile(), block.src2, block.widen);
  ScaledResults results(planning, block.output);
  if (!a.largest() || !b.largest() || !results.suit_kernels()) return {};
  if (planning.instruction().opcode == Opcode::vmul && *a.largest() * *b.largest() > INT32_MAX) {
    return {};
  }
  return [a = std::move(a), b = std::move(b), results = std::move(results), operation](
             ByteView scratchpad, uint8_t* to) {
    thread_local std::array<Bytes, 2> rooms;
    const uint8_t* first_codes = a.codes().in(scratchpad, rooms[0]);
    const uint8_t* second_codes = b.codes().in(scratchpad, rooms[1]);
    results.make(to, [&](int64_t first, int64_t count, ChunkOfValues& values) {
      alignas(64) ChunkOfValues others;
      a.read(first_codes, first, count, values);
      b.read(second_codes, first, count, others);
      for (int64_t i = 0; i < count; ++i) values[i] = operation(values[i], others[i]);
    });
    return true;
  };
}

Plan plan_conversion(const Planning& planning) {
  const Instruction& in = planning.instruction();
  if (in.params == ParamRegister::none && in.src_type == in.dst_type &&
      in.src_type != DataType::boolean && !is_packable(in.src_type)) {
    return copying(in.src_tile(), planning.target);
  }
  const auto [src_zero, output] = planning.execution.block<ConvertBlock>();
  return plan_unary(planning, src_zero, output, /*absolute=*/false);
}

}  // namespace

Plan plan_integer_vector(const Planning& planning) {
  switch (planning.instruction().opcode) {
    case Opcode::vconvert: return plan_conversion(planning);
    case Opcode::vabs: {
      const auto [src_zero, output] = planning.execution.block<AbsBlock>();
      return plan_unary(planning, src_zero, output, /*absolute=*/true);
    }
    case Opcode::vadd: return plan_binary(planning, std::plus());
    case Opcode::vsub: return plan_binary(planning, std::minus());
    case Opcode::vmul: return plan_binary(planning, std::multiplies());
    case Opcode::vmax: return plan_binary(planning, std::ranges::max);
    case Opcode::vmin: return plan_binary(planning, std::ranges::min);
    default: return {};
  }
}

}  // namespace tilesim
