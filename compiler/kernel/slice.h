#pragma once

#include "compiler/kernel/module.h"

namespace tilesim {

/// The positions of a loop from `begin` up to `end`.
struct LoopRange {
  size_t loop;
  int64_t begin;
  int64_t end;
};

/// Whether the range can be a kernel of its own, which runs at the same time as the rest.
bool can_slice(const Kernel& kernel, LoopRange range);
/// That kernel. Its views hold only what it touches.
Kernel sliced(Kernel kernel, LoopRange range);

}  // namespace tilesim
