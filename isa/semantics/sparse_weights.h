#pragma once

// How weights with a pattern are stored: in blocks of four values and a byte of indices. Bits 2i
// and 2i + 1 of that byte give the place of value i within its group of four channels.

#include <functional>

#include "isa/types/elements.h"
#include "isa/types/sparsity.h"

namespace tilesim {

struct SparseFormat {
  static constexpr int64_t kValues = 4;

  Sparsity pattern;
  DataType type;

  [[nodiscard]] int64_t channels() const { return kValues * kSparseGroup / kept_of_four(pattern); }
  [[nodiscard]] int64_t bytes() const { return kValues * bits_of(type) / 8 + 1; }
};

/// The code that stands for zero in a row of weights. A float's is 0.
using ZeroOfRow = std::function<int64_t(int64_t row)>;

struct SparseRows {
  Bytes blocks;
  /// Whether all that was left out is zero.
  bool exact = true;
};

/// Keeps the weights of each group that lie furthest from zero, and of equal ones the first.
/// `dense` has rows of `depth` elements, each in whole bytes.
SparseRows compress_rows(SparseFormat format, ByteView dense, int64_t depth, const ZeroOfRow& zero);

/// The reverse, without the first `skipped` channels of each row. Faults if a zero is no code of
/// the type.
Bytes expand_rows(SparseFormat format, ByteView blocks, int64_t depth, const ZeroOfRow& zero,
                  int64_t skipped = 0);

}  // namespace tilesim
