#pragma once

#include <vector>

#include "isa/kernels/kernels.h"

namespace tilesim::kernels {

/// Puts scales into the form that the rescale kernel takes, and knows which ones it gets right.
class ColumnScales {
 public:
  /// The kernel is exact for results up to this size, and keeps larger ones beyond it.
  static constexpr int64_t kExactUpTo = (int64_t{1} << 29) - (int64_t{1} << 26);

  /// `columns` is a multiple of kColumnGroup. Columns that are not set give zero.
  ColumnScales(int64_t columns, Rounding rounding);

  /// Sets `count` columns from `first`. Returns false if the kernel cannot do this scale.
  [[nodiscard]] bool set(int64_t first, int64_t count, Scale scale);
  [[nodiscard]] std::span<int32_t> offsets() { return offsets_; }

  /// Computes clamp(scaled + zero, bounds) for whole rows of `values`, in place or into `bytes`.
  /// `bounds` less `zero` must lie within kExactUpTo of 0.
  void apply(const KernelSet& kernels, std::span<int32_t> values, int32_t zero, Bounds bounds,
             uint8_t* bytes) const;

 private:
  Rounding rounding_;
  std::vector<int32_t> offsets_;
  std::vector<int32_t> lefts_;
  std::vector<int32_t> multipliers_;
  std::vector<int32_t> rights_;
};

}  // namespace tilesim::kernels
