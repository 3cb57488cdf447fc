#pragma once

#include "compiler/memory/allocation.h"

namespace tilesim {

struct StripeTransfer {
  Tile to;
  Tile from;
  /// If the two overlap, it goes in pieces of at most so many positions of one axis.
  size_t axis = 0;
  int64_t most = INT32_MAX;
};

/// The addresses in each step of a fused group. What is optional is absent from some steps.
class StripePlaces {
 public:
  StripePlaces(const Schedule& schedule, const Group& group, const Allocation& allocation);

  [[nodiscard]] std::optional<Box> box(size_t member, int64_t step) const;
  /// Where the whole of an operand would lie, if its stripe had no bounds.
  [[nodiscard]] Tile on_chip(OperandId id, int64_t step) const;
  [[nodiscard]] PartDecl part(OperandId id, int64_t step) const;

  /// What a stripe lacks for this step, and what it keeps from the one before.
  [[nodiscard]] std::optional<StripeTransfer> load(size_t stripe, int64_t step) const;
  [[nodiscard]] std::optional<StripeTransfer> move(size_t stripe, int64_t step) const;
  [[nodiscard]] std::optional<StripeTransfer> store(OperandId id, int64_t step) const;

 private:
  [[nodiscard]] const LoopNest& nest(size_t member) const { return kernels_[member].nest; }
  [[nodiscard]] Address slot(size_t stripe, int64_t step) const;
  /// The same as `on_chip`, for the stripe's frame.
  [[nodiscard]] Tile frame_on_chip(size_t stripe, int64_t step) const;
  /// How many positions of the inner cut this step shares with the one before.
  [[nodiscard]] int64_t kept(size_t stripe, int64_t step) const;
  [[nodiscard]] std::optional<StripeTransfer> load_elements(OperandId id, const Box& box,
                                                            int64_t step) const;

  std::span<const Kernel> kernels_;
  const Fusion& fusion_;
  Address workspace_;
  const Allocation& allocation_;
  std::vector<Frame> frames_;
};

}  // namespace tilesim
