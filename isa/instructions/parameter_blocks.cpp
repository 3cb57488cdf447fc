#include "isa/instructions/parameter_blocks.h"

#include "isa/base/text.h"
#include "isa/instructions/user_blocks.h"

namespace tilesim {
namespace {

constexpr Bounds kShifts{0, Scale::kMaxShift};
constexpr BlockField kSrcZero{"src_zero", "subtracted from each element of `src`"};
constexpr BlockField kSrc2Zero{"src2_zero", "subtracted from each element of `src2`"};
constexpr BlockField kMultiplier{"multiplier", "the result is scaled by multiplier / 2^shift"};
constexpr BlockField kShift{"shift", "see `multiplier`", kShifts};
constexpr BlockField kDstZero{"dst_zero", "added after scaling"};
constexpr BlockField kMin{"min", "lowest result; the default leaves only the type's limit"};
constexpr BlockField kMax{"max", "highest result; the default leaves only the type's limit"};

template <class Struct>
BlockLayout make_layout(std::string_view name, std::vector<BlockField> fields) {
  static_assert(sizeof(Struct) <= kParamRegisterBytes);
  if constexpr (requires { &Struct::output; }) {
    fields.insert(fields.end(), {kMultiplier, kShift, kDstZero, kMin, kMax});
  }
  const auto defaults = std::bit_cast<std::array<int32_t, sizeof(Struct) / 4>>(Struct{});
  if (fields.size() != defaults.size()) throw std::logic_error("a layout differs from its struct");
  return {name, std::move(fields), {defaults.begin(), defaults.end()}};
}

void check_field(const BlockField& field, int64_t value) {
  if (!field.bounds.contains(value)) {
    throw InputError("the parameter {} is {}; accepted: {} to {}", field.name, value,
                     field.bounds.min, field.bounds.max);
  }
}

}  // namespace

void OutputStage::finish(std::span<int64_t> scaled, DataType type) const {
  // Clamping before the zero point is added keeps the sum within 64 bits.
  const int64_t offset = zero;
  const int64_t least = saturate(Wide{bounds(type).min} - offset);
  const int64_t most = saturate(Wide{bounds(type).max} - offset);
  for (int64_t& value : scaled) value = std::min(std::max(value, least), most) + offset;
}

Bounds OutputStage::bounds(DataType type) const {
  const Bounds limits = bounds_of(type);
  const int64_t high = saturate(max == INT32_MAX ? INT64_MAX : max, limits);
  return {std::min(saturate(min == INT32_MIN ? INT64_MIN : min, limits), high), high};
}

Scale ChannelScale::scale() const {
  if (!kShifts.contains(shift)) {
    throw Fault(Fault::Kind::bad_operand, "a channel's shift is {}; accepted: 0 to {}", shift,
                kShifts.max);
  }
  return {multiplier, shift};
}

std::span<const BlockLayout> block_layouts() {
  static const std::array built_in = {
      make_layout<ConvertBlock>("convert", {kSrcZero}),
      make_layout<AbsBlock>("abs", {kSrcZero}),
      make_layout<SignBlock>("sign", {kSrcZero}),
      make_layout<LookupBlock>("lookup", {{"first_index", "the value that selects entry 0"}}),
      make_layout<BinaryBlock>(
          "binary", {kSrcZero,
                     {"src_multiplier", "`src` is scaled by src_multiplier / 2^src_shift"},
                     {"src_shift", "see `src_multiplier`", kShifts},
                     kSrc2Zero,
                     {"src2_multiplier", "`src2` is scaled by src2_multiplier / 2^src2_shift"},
                     {"src2_shift", "see `src2_multiplier`", kShifts},
                     {"widen", "both are multiplied by 2^widen before they are scaled", {0, 62}}}),
      make_layout<ScaleBlock>("scale", {kDstZero, kMin, kMax}),
      make_layout<MacBlock>("mac", {kSrcZero, kSrc2Zero}),
      make_layout<ReduceBlock>("reduce", {kSrcZero}),
      make_layout<MeanBlock>(
          "mean", {kSrcZero, {"divisor", "the scaled sum is divided by it", {1, INT32_MAX}}}),
      make_layout<MatrixBlock>(
          "matrix", {kSrcZero, {"weight_zero", "subtracted from each weight", signed_bounds(16)}}),
  };
  static const auto layouts = [] {
    std::vector all(built_in.begin(), built_in.end());
    std::ranges::copy(user_block_layouts(), std::back_inserter(all));
    return all;
  }();
  return layouts;
}

const BlockLayout& block_layout(std::string_view name) {
  static const auto names = names_of(block_layouts(), &BlockLayout::name);
  return block_layouts()[index_of(name, names, "block layout")];
}

// clang-format off
template <> const BlockLayout& layout_of<ConvertBlock>() { return block_layout("convert"); }
template <> const BlockLayout& layout_of<AbsBlock>() { return block_layout("abs"); }
template <> const BlockLayout& layout_of<SignBlock>() { return block_layout("sign"); }
template <> const BlockLayout& layout_of<LookupBlock>() { return block_layout("lookup"); }
template <> const BlockLayout& layout_of<BinaryBlock>() { return block_layout("binary"); }
template <> const BlockLayout& layout_of<ScaleBlock>() { return block_layout("scale"); }
template <> const BlockLayout& layout_of<MacBlock>() { return block_layout("mac"); }
template <> const BlockLayout& layout_of<ReduceBlock>() { return block_layout("reduce"); }
template <> const BlockLayout& layout_of<MeanBlock>() { return block_layout("mean"); }
template <> const BlockLayout& layout_of<MatrixBlock>() { return block_layout("matrix"); }
// clang-format on

ParameterBlock::ParameterBlock(const BlockLayout& layout, ByteView bytes) : ParameterBlock(layout) {
  std::memcpy(values_.data(), bytes.data(), values_.size() * sizeof(int32_t));
}

ParameterBlock& ParameterBlock::set(std::string_view field, int64_t value) {
  const size_t index = index_of(field, names_of(layout_->fields, &BlockField::name),
                                fmt::format("{} block field", layout_->name));
  check_field(layout_->fields[index], value);
  values_[index] = static_cast<int32_t>(value);
  return *this;
}

ParameterBlock& ParameterBlock::set_scale(std::string_view field, Scale scale) {
  const std::string prefix(field.substr(0, field.rfind("scale")));
  return set(prefix + "multiplier", scale.multiplier).set(prefix + "shift", scale.shift);
}

void ParameterBlock::check() const {
  for (size_t i = 0; i < values_.size(); ++i) check_field(layout_->fields[i], values_[i]);
}

}  // namespace tilesim
