#pragma once

// The operands that instructions are made of, each named once.

#include <type_traits>

#include "isa/base/limits.h"
#include "isa/base/text.h"
#include "isa/instructions/instruction.h"

namespace tilesim {

/// How a field is written in assembly. A pointer has two values: its register, then its offset.
enum class Syntax : uint8_t { number, choice, reg, param_reg, pointer, target, sizes, strides };

struct Field {
  std::string_view name;
  Syntax syntax;
  std::string_view meaning;
  int count;  // of values
  int bits;   // of each value; it is two's complement if `bounds` has negative numbers
  Bounds bounds;
  Names choices;
  int64_t (*get)(const Instruction&, int index);
  void (*set)(Instruction&, int index, int64_t value);

  [[nodiscard]] constexpr bool is_base(int index) const {
    return syntax == Syntax::pointer && index == 0;
  }
  [[nodiscard]] constexpr int bits_at(int index) const { return is_base(index) ? 5 : bits; }
  [[nodiscard]] constexpr Bounds bounds_at(int index) const {
    return is_base(index) ? Bounds{0, kRegisterCount - 1} : bounds;
  }
  /// The same field with only its first values.
  [[nodiscard]] constexpr Field first(int values) const {
    Field shorter = *this;
    shorter.count = values;
    return shorter;
  }
};

namespace field {

template <auto kMember>
constexpr Field make(std::string_view name, Syntax syntax, int bits, Bounds bounds,
                     std::string_view meaning, Names choices = {}) {
  using Value = std::remove_cvref_t<decltype(Instruction{}.*kMember)>;
  Field field{name, syntax, meaning, 1, bits, bounds, choices, nullptr, nullptr};
  if constexpr (std::is_same_v<Value, Pointer>) {
    field.count = 2;
    field.get = [](const Instruction& in, int i) {
      return i == 0 ? static_cast<int64_t>((in.*kMember).base) : (in.*kMember).offset.value;
    };
    field.set = [](Instruction& in, int i, int64_t value) {
      if (i == 0) (in.*kMember).base = static_cast<Register>(value);
      if (i == 1) (in.*kMember).offset = Address(value);
    };
  } else if constexpr (std::is_class_v<Value>) {
    field.count = std::tuple_size_v<Value>;
    field.get = [](const Instruction& in, int i) { return (in.*kMember)[i]; };
    field.set = [](Instruction& in, int i, int64_t value) { (in.*kMember)[i] = value; };
  } else {
    field.get = [](const Instruction& in, int) { return static_cast<int64_t>(in.*kMember); };
    field.set = [](Instruction& in, int, int64_t value) {
      in.*kMember = static_cast<Value>(value);
    };
  }
  return field;
}

template <auto kMember>
constexpr Field reg(std::string_view name, std::string_view meaning) {
  return make<kMember>(name, Syntax::reg, 5, {0, kRegisterCount - 1}, meaning);
}
template <auto kMember>
constexpr Field choice(std::string_view name, int bits, Names choices, std::string_view meaning) {
  return make<kMember>(name, Syntax::choice, bits, {0, std::ssize(choices) - 1}, meaning, choices);
}
template <auto kMember>
constexpr Field data_type(std::string_view name, std::string_view meaning) {
  return choice<kMember>(name, 4, kDataTypeNames, meaning);
}
inline constexpr std::array<std::string_view, 2> kBooleans = {"false", "true"};
template <auto kMember>
constexpr Field boolean(std::string_view name, std::string_view meaning) {
  return choice<kMember>(name, 1, kBooleans, meaning);
}
template <auto kMember>
constexpr Field pointer(std::string_view name, std::string_view meaning) {
  return make<kMember>(name, Syntax::pointer, 32, {0, UINT32_MAX}, meaning);
}
template <auto kMember>
constexpr Field sizes(std::string_view name, int64_t least, std::string_view meaning) {
  return make<kMember>(name, Syntax::sizes, 32, {least, 1 << 28}, meaning);
}
template <auto kMember>
constexpr Field strides(std::string_view name, std::string_view meaning) {
  return make<kMember>(name, Syntax::strides, 32, kInt32Bounds, meaning);
}

using I = Instruction;
inline constexpr std::array<std::string_view, 3> kPatterns = {"none", "two_of_four", "one_of_four"};
inline constexpr Names kQueues = Names(kUnitNames).first(kQueueCount);

// clang-format off
inline constexpr Field rd = reg<&I::rd>("rd", "the register that is written");
inline constexpr Field rs = reg<&I::rs>("rs", "a register that is read");
inline constexpr Field rt = reg<&I::rt>("rt", "a second register that is read");
inline constexpr Field imm = make<&I::imm>("imm", Syntax::number, 32, kInt32Bounds, "a constant");
inline constexpr Field target = make<&I::target>("target", Syntax::target, 32, {0, UINT32_MAX}, "a position in the code, in words");

inline constexpr Field number = make<&I::imm>("number", Syntax::number, 8, {0, kMaxMemoryBytes / kSegmentBytes - 1}, "which 4 GiB of memory");
inline constexpr Field from = choice<&I::from>("from", 3, kQueues, "the queue that signals");
inline constexpr Field to = choice<&I::to>("to", 3, kQueues, "the queue that waits");
inline constexpr Field flag = make<&I::flag>("flag", Syntax::number, 3, {0, kFlagCount - 1}, "which of that pair's counters");
inline constexpr Field core = make<&I::core>("core", Syntax::number, 7, {1 - kMaxCores, kMaxCores - 1}, "the number of the other core, once `rs` is added");

inline constexpr Field pd = make<&I::params>("pd", Syntax::param_reg, 4, {1, kParamRegisterCount - 1}, "the parameter register that is loaded");
inline constexpr Field offset = make<&I::imm>("offset", Syntax::number, 24, signed_bounds(24), "bytes from the base; `params.near_reach` limits it further");
inline constexpr Field bytes = make<&I::bytes>("bytes", Syntax::number, 7, {1, kParamRegisterBytes}, "how much is loaded; it must cover the block that is then read");
inline constexpr Field params = make<&I::params>("params", Syntax::param_reg, 4, {0, kParamRegisterCount - 1}, "the parameter register that is read; with `none` every field has its default");

inline constexpr Field dst = pointer<&I::dst>("dst", "the first element of the result");
inline constexpr Field src = pointer<&I::src>("src", "the first element of the source");
inline constexpr Field src2 = pointer<&I::src2>("src2", "the first element of the second source");
inline constexpr Field shape = sizes<&I::shape>("shape", 1, "the result's three axes; for the matrix unit, its rows, columns and channels");
inline constexpr Field type = data_type<&I::src_type>("type", "the elements' type");
inline constexpr Field dst_type = data_type<&I::dst_type>("dst_type", "the type of `dst`");
inline constexpr Field src_type = data_type<&I::src_type>("src_type", "the type of `src`");
inline constexpr Field src2_type = data_type<&I::src2_type>("src2_type", "the type of `src2`");
inline constexpr Field dst_strides = strides<&I::dst_strides>("dst_strides", "bytes per step on each axis of `dst`");
inline constexpr Field src_strides = strides<&I::src_strides>("src_strides", "the same for `src`; 0 repeats elements");
inline constexpr Field src2_strides = strides<&I::src2_strides>("src2_strides", "the same for `src2`");
inline constexpr Field round = choice<&I::round>("round", 3, kRoundingNames, "how integer results are rounded");
inline constexpr Field value = make<&I::value>("value", Syntax::number, 64, {}, "an integer, or the bits of a float");
inline constexpr Field table = pointer<&I::src2>("table", "a dense list of elements of `dst_type`");
inline constexpr Field entries = make<&I::entries>("entries", Syntax::number, 32, {1, 1 << 30}, "the length of the table, or of its first axis");
inline constexpr Field indices = pointer<&I::src2>("indices", "a list with one index for each step of the first axis");
inline constexpr Field index_type = data_type<&I::src2_type>("index_type", "the type of the indices: int32 or int64");
inline constexpr Field index_strides = strides<&I::src2_strides>("index_strides", "bytes from one index to the next").first(1);

inline constexpr Field test = choice<&I::test>("test", 3, kComparisonNames, "how `src` is compared with `src2`");
inline constexpr Field mask = pointer<&I::mask>("mask", "the first element of a tile of bools");
inline constexpr Field mask_strides = strides<&I::mask_strides>("mask_strides", "bytes per step on each axis of `mask`");
inline constexpr Field kind = choice<&I::kind>("kind", 3, kReduceKindNames, "how elements are combined");
inline constexpr Field window = sizes<&I::window>("window", 1, "rows and columns that go into one result");
inline constexpr Field window_strides = strides<&I::window_strides>("window_strides", "bytes per row and per column of the window");

inline constexpr Field src_shape = sizes<&I::src_shape>("src_shape", 0, "rows, columns and channels of `src`");
inline constexpr Field weights = pointer<&I::src2>("weights", "the first weight");
inline constexpr Field weight_type = data_type<&I::src2_type>("weight_type", "the type of the weights; those of 4 bits lie two to a byte along the input channels, the first in the low half");
inline constexpr Field weight_strides = strides<&I::weight_strides>("weight_strides", "bytes per output channel, window row, window column and input channel, or pair of those that shares a byte");
inline constexpr Field step = sizes<&I::step>("step", 1, "rows and columns of `src` between windows");
inline constexpr Field dilation = sizes<&I::dilation>("dilation", 1, "rows and columns of `src` between taps");
inline constexpr Field pad = make<&I::pad>("pad", Syntax::sizes, 32, kInt32Bounds, "rows and columns by which the first window starts before `src`");
inline constexpr Field bias = pointer<&I::bias>("bias", "a dense list with one element per output channel");
inline constexpr Field bias_type = data_type<&I::bias_type>("bias_type", "the type of the bias");
inline constexpr Field scales = pointer<&I::scales>("scales", "a dense list with one channel scale per output channel");
inline constexpr Field add_bias = boolean<&I::add_bias>("add_bias", "whether `bias` is added when the sums finish");
inline constexpr Field per_channel = boolean<&I::per_channel>("per_channel", "whether `scales` replaces the block's multiplier, shift and weight_zero");

inline constexpr Field high_first = boolean<&I::high_first>("high_first", "whether 4-bit weights begin in the high half of their first byte");
inline constexpr Field sparsity = choice<&I::sparsity>("sparsity", 2, kPatterns, "how many of each four weights are stored, in [blocks](kernels/machine.md#sparse-weights); the last of `weight_strides` is then that of a block");
inline constexpr Field sparse_offset = make<&I::sparse_offset>("sparse_offset", Syntax::number, 4, {0, 15}, "how many channels of the first such block come before this instruction's");

inline constexpr Field weight_scales = pointer<&I::scales>("weight_scales", "the first of a table with a row for each output channel and a column for each block");
inline constexpr Field scale_type = data_type<&I::scale_type>("scale_type", "the type of `weight_scales`: any float");
inline constexpr Field scale_strides = strides<&I::scale_strides>("scale_strides", "bytes per output channel and per block of `weight_scales`");
inline constexpr Field block_size = make<&I::block_size>("block_size", Syntax::number, 32, {1, 1 << 28}, "how many input channels share a scale");
inline constexpr Field block_offset = make<&I::block_offset>("block_offset", Syntax::number, 32, {0, 1 << 28}, "how many channels of the first block come before this instruction's");
inline constexpr Field zero = make<&I::imm>("zero", Syntax::number, 32, kInt32Bounds, "the zero point of all weights, without `has_zeros`");
inline constexpr Field has_zeros = boolean<&I::has_zeros>("has_zeros", "whether the zero points come from `weight_zeros`");
inline constexpr Field weight_zeros = pointer<&I::mask>("weight_zeros", "the first of a table of zero points, shaped like `weight_scales`");
inline constexpr Field zero_type = data_type<&I::zero_type>("zero_type", "the type of `weight_zeros`");
inline constexpr Field zero_strides = strides<&I::mask_strides>("zero_strides", "bytes per output channel and per block of `weight_zeros`").first(2);

inline constexpr Field acc = pointer<&I::acc>("acc", "partial results: dense, int32 up to 32 bits, else int64; float32 for floats");
inline constexpr Field start = boolean<&I::start>("start", "begin afresh, rather than from `acc`");
inline constexpr Field finish = boolean<&I::finish>("finish", "send the results through the output stage to `dst`, rather than to `acc`");
inline constexpr Field acc_bits = make<&I::acc_bits>("acc_bits", Syntax::number, 7, {2, 64}, "the width of an integer accumulator");
inline constexpr Field overflow = choice<&I::overflow>("overflow", 2, kOverflowNames, "what each addition does if it outgrows that width");
// clang-format on

}  // namespace field
}  // namespace tilesim
