#pragma once

#include "compiler/kernel/loop_nest.h"

namespace tilesim {

/// The bytes that position p of a loop touches: `length` from `start + p * stride` on, in every run
/// of `span` bytes of the buffer.
struct Sweep {
  int64_t span;
  int64_t start;
  int64_t stride;
  int64_t length;

  /// Whether no two positions touch the same byte.
  [[nodiscard]] bool is_apart() const { return length <= stride; }
};

/// Nothing if the operand does not follow the loop, or not in that way.
std::optional<Sweep> sweep_of(const KernelOperand& operand, size_t loop, const Dims& extents,
                              int64_t buffer_bytes);

}  // namespace tilesim
