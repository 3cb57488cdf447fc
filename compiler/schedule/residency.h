#pragma once

#include "compiler/kernel/kernel_builder.h"
#include "compiler/memory/allocator.h"

namespace tilesim {

/// Keeps a buffer on chip whenever that leaves kernels enough room for their tiles.
class GreedyResidency final : public ResidencyPolicy {
 public:
  explicit GreedyResidency(const Settings& settings) : settings_(settings), allocator_(settings) {}

  [[nodiscard]] bool keeps_on_chip(int64_t bytes, Use use) const override;
  void allocate(const VirtualBuffer& buffer) override { allocator_.allocate(buffer); }
  void release(BufferId buffer) override { allocator_.release(buffer); }

 private:
  const Settings& settings_;
  Allocator allocator_;
};

}  // namespace tilesim
