#pragma once

// Parameter blocks: what an instruction finds in its parameter register. Every field is a
// little-endian int32, in the order given here.

#include <span>
#include <string_view>
#include <vector>

#include "isa/base/bytes.h"
#include "isa/instructions/instruction.h"

namespace tilesim {

/// What becomes of a wide result: clamp(round(value * scale) + zero).
struct OutputStage {
  Scale scale;
  int32_t zero = 0;
  int32_t min = INT32_MIN;  // at their defaults, these leave only the limits of the type
  int32_t max = INT32_MAX;

  [[nodiscard]] bool changes_nothing() const {
    return scale == Scale{} && zero == 0 && min == INT32_MIN && max == INT32_MAX;
  }
  /// Where the stage and `type` disagree, the type wins; where min and max do, max wins.
  [[nodiscard]] Bounds bounds(DataType type) const;
  /// Adds the zero point and clamps.
  void finish(std::span<int64_t> scaled, DataType type) const;
};

struct InputStage {
  int32_t zero = 0;
  Scale scale;
};

struct ConvertBlock {
  int32_t src_zero = 0;
  OutputStage output;
};

struct AbsBlock {
  int32_t src_zero = 0;
  OutputStage output;
};

struct SignBlock {
  int32_t src_zero = 0;
};
struct LookupBlock {
  int32_t first_index = 0;
};

struct BinaryBlock {
  InputStage src;
  InputStage src2;
  int32_t widen = 0;
  OutputStage output;
};

struct ScaleBlock {
  int32_t zero = 0;
  int32_t min = INT32_MIN;
  int32_t max = INT32_MAX;
};

struct MacBlock {
  int32_t src_zero = 0;
  int32_t src2_zero = 0;
};

struct ReduceBlock {
  int32_t src_zero = 0;
  OutputStage output;
};

struct MeanBlock {
  int32_t src_zero = 0;
  int32_t divisor = 1;
  OutputStage output;
};

struct MatrixBlock {
  int32_t src_zero = 0;
  int32_t weight_zero = 0;
  OutputStage output;
};

/// One output channel's entry in a table of scales, which lies in the scratchpad as int64 elements.
struct ChannelScale {
  int32_t multiplier = 1;
  int16_t shift = 0;
  int16_t weight_zero = 0;

  static ChannelScale from(Scale scale) {
    return {scale.multiplier, static_cast<int16_t>(scale.shift)};
  }
  /// Faults if the shift is out of range.
  [[nodiscard]] Scale scale() const;
};

struct BlockField {
  std::string_view name;
  std::string_view meaning;
  Bounds bounds = kInt32Bounds;
};

struct BlockLayout {
  std::string_view name;
  std::vector<BlockField> fields;
  std::vector<int32_t> defaults;
};

std::span<const BlockLayout> block_layouts();

/// Throws an InputError for an unknown name.
const BlockLayout& block_layout(std::string_view name);

/// Defined for each of the block structs above.
template <class Struct>
const BlockLayout& layout_of();

/// The values of a block together with their layout.
class ParameterBlock {
 public:
  explicit ParameterBlock(const BlockLayout& layout) : layout_(&layout), values_(layout.defaults) {}

  /// Reads the layout's fields from the start of `bytes`, which must be long enough.
  ParameterBlock(const BlockLayout& layout, ByteView bytes);

  template <class Struct>
  static ParameterBlock from(const Struct& fields) {
    return {layout_of<Struct>(), bytes_of(std::span(&fields, 1))};
  }

  /// Throws an InputError for an unknown field or a value outside its range. The fields `scale`,
  /// `src_scale` and `src2_scale` of `set_scale` each stand for a multiplier and its shift.
  ParameterBlock& set(std::string_view field, int64_t value);
  ParameterBlock& set_scale(std::string_view field, Scale scale);

  /// Throws an InputError that names the first field outside its range.
  void check() const;

  [[nodiscard]] const BlockLayout& layout() const { return *layout_; }
  [[nodiscard]] std::span<const int32_t> values() const { return values_; }
  [[nodiscard]] ByteView bytes() const { return bytes_of(values_); }

  friend bool operator==(const ParameterBlock&, const ParameterBlock&) = default;

 private:
  const BlockLayout* layout_;
  std::vector<int32_t> values_;
};

}  // namespace tilesim
