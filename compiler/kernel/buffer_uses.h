#pragma once

#include "compiler/kernel/module.h"

namespace tilesim {

/// Which kernels touch a buffer, and for which of them it needs its room.
struct BufferUse {
  /// Both rise, and have each kernel once.
  std::vector<size_t> readers;
  std::vector<size_t> writers;
  /// The kernels from `begin` up to, but not including, `end` need it. The host may need it longer.
  size_t begin = 0;
  size_t end = 0;

  /// A variable is both.
  bool is_input = false;
  bool is_output = false;
  /// Whether a dump shows it.
  bool is_tensor = false;
  /// Whether it is a table that the DMA engine indexes.
  bool is_indexed = false;
  /// Whether another core may change it between two reads.
  bool is_rewritten = false;
  bool links_operators = false;

  [[nodiscard]] bool is_touched() const { return !readers.empty() || !writers.empty(); }
  [[nodiscard]] bool must_be_in_memory() const { return is_input || is_output || is_indexed; }
  /// Whether all its kernels are among those from `first` up to `limit`.
  [[nodiscard]] bool is_within(size_t first, size_t limit) const;
  [[nodiscard]] int64_t reads_from(size_t kernel) const {
    return readers.end() - std::ranges::lower_bound(readers, kernel);
  }
};

/// One for each buffer.
std::vector<BufferUse> buffer_uses(const KernelModule& module);

/// Whether an operator begins at this kernel, or the module ends.
bool begins_operator(const KernelModule& module, size_t kernel);

/// For each operator, the bytes of constants and inputs that it is the first to read, and those of
/// outputs that it writes. No schedule moves fewer.
std::vector<int64_t> compulsory_bytes(const KernelModule& module);

}  // namespace tilesim
