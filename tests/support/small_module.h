#pragma once

#include "compiler/kernel/kernel_builder.h"
#include "compiler/schedule/schedule.h"
#include "tests/support/common.h"

namespace tilesim::test {

/// The forms of one operator whose kernels a test describes itself, from an input to an output.
struct SmallModule {
  using Describe = std::function<void(KernelBuilder&, const BufferView& x, const BufferView& y)>;

  SmallModule(const TensorType& input, const TensorType& output, const Describe& describe,
              const Changes& changes = {});
  /// Two kernels on int8[64, 96], in 16 KiB: t = |x| stays on chip, and y sums each row of 3 t.
  SmallModule();

  [[nodiscard]] Program program() const;

  Settings settings;
  KernelModule kernels;
  Schedule schedule;
  Allocation allocation;
};

}  // namespace tilesim::test
