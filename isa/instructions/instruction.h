#pragma once

#include "isa/instructions/opcode.h"
#include "isa/instructions/unit.h"
#include "isa/layout/tile.h"
#include "isa/types/accumulator.h"
#include "isa/types/sparsity.h"

namespace tilesim {

/// r0 to r31 hold 32 bits each; r0 is always zero.
enum class Register : uint8_t { zero };
inline constexpr int kRegisterCount = 32;

/// p1 to p15 hold one parameter block each. With `none`, every field has its default.
enum class ParamRegister : uint8_t { none };
inline constexpr int kParamRegisterCount = 16;
inline constexpr int64_t kParamRegisterBytes = 64;

inline constexpr int kFlagCount = 8;

enum class ReduceKind : uint8_t { sum, max, min };
inline constexpr std::array<std::string_view, 3> kReduceKindNames = {"sum", "max", "min"};

enum class Comparison : uint8_t { eq, ne, lt, le, gt, ge };
inline constexpr std::array<std::string_view, 6> kComparisonNames = {"eq", "ne", "lt",
                                                                     "le", "gt", "ge"};

/// An address operand: a register plus an offset, modulo 2^32. In memory it lies within a segment.
struct Pointer {
  Address offset;
  Register base = Register::zero;

  Pointer() = default;
  Pointer(Address address, Register added = Register::zero) : offset(address), base(added) {}

  friend bool operator==(Pointer, Pointer) = default;
};

using Pair = std::array<int64_t, 2>;
using Triple = std::array<int64_t, 3>;

/// A decoded instruction. Its `InstructionDef` says which members it uses, and the
/// field table says what they mean. The initial values are the defaults in assembly.
struct Instruction {
  Opcode opcode = Opcode::nop;

  Register rd = Register::zero;
  Register rs = Register::zero;
  Register rt = Register::zero;
  int64_t imm = 0;
  int64_t target = 0;

  Unit from = Unit::sequencer;
  Unit to = Unit::sequencer;
  int64_t flag = 0;
  int64_t core = 0;

  ParamRegister params = ParamRegister::none;
  int64_t bytes = kParamRegisterBytes;

  Pointer dst;
  Pointer src;
  Pointer src2;
  Triple shape{1, 1, 1};
  DataType dst_type = DataType::int8;
  DataType src_type = DataType::int8;
  DataType src2_type = DataType::int8;
  Triple dst_strides{};
  Triple src_strides{};
  Triple src2_strides{};
  Rounding round = Rounding::even;
  int64_t value = 0;
  int64_t entries = 256;
  Comparison test = Comparison::eq;
  Pointer mask;
  Triple mask_strides{};

  ReduceKind kind = ReduceKind::sum;
  Pair window{1, 1};
  Pair window_strides{};

  Triple src_shape{1, 1, 1};
  std::array<int64_t, 4> weight_strides{};
  Pair step{1, 1};
  Pair dilation{1, 1};
  Pair pad{};
  Pointer bias;
  Pointer scales;
  DataType bias_type = DataType::int32;
  bool add_bias = false;
  bool per_channel = false;
  bool high_first = false;
  Sparsity sparsity = Sparsity::none;
  int64_t sparse_offset = 0;

  bool has_zeros = false;
  DataType scale_type = DataType::float32;
  DataType zero_type = DataType::int8;
  Pair scale_strides{};
  int64_t block_size = 1 << 28;
  int64_t block_offset = 0;

  Pointer acc;
  bool start = true;
  bool finish = true;
  int64_t acc_bits = 32;
  Overflow overflow = Overflow::wrap;

  [[nodiscard]] bool signals() const {
    return opcode == Opcode::signal || opcode == Opcode::signal_core;
  }
  [[nodiscard]] bool waits() const { return opcode == Opcode::wait || opcode == Opcode::wait_core; }
  [[nodiscard]] bool is_ordering() const { return signals() || waits(); }
  [[nodiscard]] bool names_core() const {
    return opcode == Opcode::signal_core || opcode == Opcode::wait_core;
  }
  [[nodiscard]] bool is_indexed() const {
    return opcode == Opcode::load_indexed || opcode == Opcode::store_indexed;
  }

  [[nodiscard]] Accumulator accumulator() const { return {acc_bits, overflow}; }

  [[nodiscard]] Space space_of(Pointer Instruction::* operand) const {
    const bool loads = opcode == Opcode::load || opcode == Opcode::load_indexed;
    const bool stores = opcode == Opcode::store || opcode == Opcode::store_indexed;
    const bool external =
        (loads && operand == &Instruction::src) || (stores && operand == &Instruction::dst);
    return external ? Space::memory : Space::scratchpad;
  }

  // The tiles that the operands name, once the sequencer has added in the base registers.
  [[nodiscard]] Tile dst_tile() const { return tile(&Instruction::dst, dst_type, dst_strides); }
  [[nodiscard]] Tile src_tile() const { return tile(&Instruction::src, src_type, src_strides); }
  [[nodiscard]] Tile src2_tile() const { return tile(&Instruction::src2, src2_type, src2_strides); }

  [[nodiscard]] Tile mask_tile() const {
    return tile(&Instruction::mask, DataType::boolean, mask_strides);
  }

  friend bool operator==(const Instruction&, const Instruction&) = default;

 private:
  [[nodiscard]] Tile tile(Pointer Instruction::* operand, DataType type,
                          const Triple& strides) const {
    return {space_of(operand), (this->*operand).offset, type, Dims(shape), Dims(strides)};
  }
};

/// Every member that is an address.
inline constexpr std::array kPointers = {
    &Instruction::dst,  &Instruction::src,    &Instruction::src2, &Instruction::mask,
    &Instruction::bias, &Instruction::scales, &Instruction::acc};

}  // namespace tilesim
