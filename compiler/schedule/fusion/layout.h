#pragma once

#include "compiler/schedule/context.h"
#include "compiler/schedule/fusion/fusion.h"
#include "compiler/schedule/operand_buffer.h"

namespace tilesim {

/// Fills in a fusion's steps, stages and slots. `first` is the kernel of its first member.
class FusionLayout {
 public:
  FusionLayout(const ScheduleContext& context, size_t first, Fusion& fusion);

  /// Sets the units of a step along each loop. Returns whether instructions can take such boxes.
  bool resize(ByLoop<int64_t> step);
  /// With `staged`, each run of members on one unit lags a step behind the run before. Returns the
  /// size of the workspace, or nothing if the stripes do not allow that.
  std::optional<int64_t> arrange(bool staged, int64_t depth, int64_t block);

  /// A member cuts its box further if its locals would be large.
  [[nodiscard]] const Dims& tile(size_t member) const { return members_[member].tile; }
  [[nodiscard]] const Frame& frame(size_t stripe) const { return frames_[stripe]; }
  [[nodiscard]] KernelSchedule schedule_of(size_t member) const;

 private:
  struct MemberRoom {
    Dims tile;
    int64_t local_bytes = 0;
  };

  [[nodiscard]] const LoopNest& nest(size_t member) const { return context_.nest(first_ + member); }
  /// Whether its partial sums last from step to step.
  [[nodiscard]] bool accumulates(size_t member) const;
  [[nodiscard]] int64_t room_for_locals(size_t member, const Dims& size) const;
  [[nodiscard]] MemberRoom tile_within(size_t member, const Dims& box) const;
  void count_steps(GroupLoopIndex index);
  void order_members(bool staged);
  [[nodiscard]] std::optional<int64_t> slots_for(const Stripe& stripe) const;
  int64_t share_room(int64_t used);

  const ScheduleContext& context_;
  size_t first_;
  Fusion& fusion_;
  BankSkew skew_;
  std::vector<MemberRoom> members_;
  std::vector<Frame> frames_;
  std::vector<int64_t> stripe_bytes_;
  std::vector<size_t> order_;  // of the members in the code of a step
  int64_t shared_locals_ = 0;
  std::optional<int64_t> lasting_locals_;  // of the member that accumulates
};

}  // namespace tilesim
