#pragma once

#include "compiler/kernel/kernel_builder.h"
#include "compiler/memory/allocation.h"
#include "tests/support/common.h"

namespace tilesim::test {

/// The forms of one operator whose kernels a test describes itself, from an input to an output.
/// They are not fused.
struct SmallModule {
  using Describe = std::function<void(KernelBuilder&, const BufferView& x, const BufferView& y)>;

  SmallModule(const TensorType& input, const TensorType& output, const Describe& describe,
              const Changes& changes = {});
  /// Two kernels on int8[64, 96], in 16 KiB: t = |x| stays on chip, and y sums each row of 3 t.
  SmallModule();

  void set_tiling(size_t kernel, KernelSchedule tiling, AddressRange workspace);
  [[nodiscard]] Program program() const;

  Settings settings;
  KernelModule kernels;
  Schedule schedule;
  Allocation allocation;
};

}  // namespace tilesim::test
