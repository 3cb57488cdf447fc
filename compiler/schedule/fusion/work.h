#pragma once

#include "compiler/schedule/estimate.h"
#include "compiler/schedule/fusion/layout.h"

namespace tilesim {

/// How much work each member and stripe of a fused group has, over all the steps.
class FusionWork {
 public:
  struct OfMember {
    Cycles cycles;
    int64_t runs = 0;
    int64_t tiles = 0;  // in a run
  };
  /// For one sweep of the inner loop, if the stripe does not follow the outer.
  struct OfStripe {
    Cycles traffic;
    int64_t transfers = 0;
    int64_t bytes = 0;
    Cycles moves;
  };

  FusionWork(const ScheduleContext& context, size_t first, const Fusion& fusion,
             const FusionLayout& layout);

  /// After the layout's `resize`.
  void resize();
  [[nodiscard]] const OfMember& of_member(size_t member) const { return members_[member]; }
  [[nodiscard]] const OfStripe& of_stripe(size_t stripe) const { return stripes_[stripe]; }
  [[nodiscard]] int64_t instructions(size_t member) const {
    return members_[member].tiles *
           context_.costs[first_ + member].instructions(layout_.tile(member));
  }
  /// For the parameter blocks of one run, if the group has more than there are registers.
  [[nodiscard]] Cycles reloads(size_t member) const {
    const int64_t blocks = reloads_blocks_ ? context_.costs[first_ + member].blocks() : 0;
    return context_.issue.reload * (blocks * members_[member].tiles);
  }
  [[nodiscard]] const Route& route(const Stripe& stripe) const {
    return context_.route_of(stripe.buffer, stripe.writers > 0);
  }
  /// With cycles that no order of the tasks can undercut.
  [[nodiscard]] const CostEstimate& least() const { return least_; }
  /// The time of the busiest unit or path.
  [[nodiscard]] Cycles busiest() const { return busiest_; }

 private:
  [[nodiscard]] OfMember work_of(size_t member) const;
  void add_transfers(size_t stripe, const Tile& part, double times);
  void add_elements(OperandId id);
  void add_frame(size_t index);
  void add_up();

  const ScheduleContext& context_;
  size_t first_;
  const Fusion& fusion_;
  const FusionLayout& layout_;
  std::vector<OfMember> members_;
  std::vector<OfStripe> stripes_;
  bool reloads_blocks_;
  CostEstimate least_;
  Cycles busiest_;
};

}  // namespace tilesim
