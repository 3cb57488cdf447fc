#pragma once

// The ways between tiles and the plain rows that the kernels take. A `room` is host memory that the
// caller keeps for the copy, if one is needed.

#include "isa/semantics/semantics.h"
#include "isa/semantics/simd/arguments.h"

namespace tilesim {

/// Elements where a kernel can read them: in place if their last axis is adjacent and there is
/// slack after them, and otherwise in a dense copy.
class StagedSource {
 public:
  /// `shape` may join axes of `tile`, which lies in a memory of the size of `memory`.
  StagedSource(const Tile& tile, const Dims& shape, ByteView memory);
  StagedSource(const Tile& tile, ByteView memory) : StagedSource(tile, {tile.elements()}, memory) {}

  [[nodiscard]] const uint8_t* in(ByteView memory, Bytes& room) const;
  [[nodiscard]] const Dims& strides() const { return strides_; }

 private:
  Address address_;
  int64_t bytes_;
  Dims strides_;
  std::optional<TileCopy> copy_;
};

/// For results that are made in dense order.
class StagedResults {
 public:
  explicit StagedResults(const Tile& target);

  /// Calls `write` with the place for the dense elements.
  template <class Write>
  void put(uint8_t* results, Write write) const {
    if (!copy_) return write(results);
    thread_local Bytes room;
    write(simd::reuse(room, bytes_));
    (*copy_)(room.data(), results);
  }

 private:
  int64_t bytes_;
  std::optional<TileCopy> copy_;
};

/// Dense floats of any type as float32, with slack after them if `elements` has it.
const uint8_t* widened(const simd::KernelSet& kernels, DataType type, const uint8_t* elements,
                       int64_t count, Bytes& room);
/// The way back, from float32 whose NaNs are canonical.
void narrow(const simd::KernelSet& kernels, DataType type, const uint8_t* floats, int64_t count,
            uint8_t* elements);

/// Calls `action` with a value of the C++ type of an integer of 8 or 16 bits.
template <class Action>
void with_code_type(DataType type, Action action) {
  const bool has_sign = bounds_of(type).min < 0;
  if (size_of(type) == 1) return has_sign ? action(int8_t{}) : action(uint8_t{});
  return has_sign ? action(int16_t{}) : action(uint16_t{});
}

inline bool is_short_integer(DataType type) {
  return is_8_bit(type) || type == DataType::int16 || type == DataType::uint16;
}

/// Whether the kernels can add this zero point to such an integer, or take it away.
inline bool is_small_zero(int32_t zero) { return signed_bounds(24).contains(zero); }

}  // namespace tilesim
