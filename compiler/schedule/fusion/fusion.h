#pragma once

// Kernels that run together, a step at a time. In each step, every member computes a further box of
// its loops, and a stripe on chip holds the part of each buffer that those boxes touch.

#include "compiler/schedule/tiling.h"

namespace tilesim {

/// A group has an inner loop, and perhaps an outer one.
enum GroupLoopIndex : uint8_t { kOuter, kInner };
template <class Value>
using ByLoop = std::array<Value, 2>;

constexpr int64_t floor_div(int64_t value, int64_t divisor) { return -ceil_div(-value, divisor); }

struct GroupLoop {
  /// Every reach along it is a multiple of `units`, and a step takes `step` of them.
  int64_t units = 1;
  int64_t step = 1;
  /// Members that run ahead need steps before 0.
  int64_t first = 0;
  int64_t count = 1;

  [[nodiscard]] int64_t per_step(int64_t reach) const { return reach / units * step; }
};

/// How a member follows a loop of its group: step i begins at position `lead + i * per_step(reach)`
/// of its own `loop`. A member that does not follow does all its work in the first step.
struct LoopProgress {
  size_t loop;
  int64_t reach;
  int64_t lead;
};

/// How the bytes in use move through a buffer. With r = `per_step(reach)`, step i touches those
/// from `low + i * r` up to `high + (i + 1) * r`, in every run of `span` bytes.
struct Cut {
  int64_t span;
  int64_t reach;
  int64_t low;
  int64_t high;

  /// The bytes that a step shares with the one before.
  [[nodiscard]] int64_t halo() const { return std::max<int64_t>(high - low, 0); }
};

/// An operand without a cut takes the whole buffer in each step.
inline bool move_alike(const std::optional<Cut>& a, const std::optional<Cut>& b) {
  return a && b ? a->span == b->span && a->reach == b->reach : !a && !b;
}

/// Widens `all` to the bytes of both.
inline void include(std::optional<Cut>& all, const std::optional<Cut>& one) {
  if (!all || !one) return;
  all->low = std::min(all->low, one->low);
  all->high = std::max(all->high, one->high);
}

struct OperandId {
  size_t member;
  size_t operand;
};

struct Stripe {
  /// If members work in place, the last of those that it holds in turn.
  BufferId buffer;
  int64_t buffer_bytes;
  ByLoop<std::optional<Cut>> cuts;
  /// The first and the last member that touch it, and the first that reads it.
  size_t first;
  size_t last;
  std::optional<size_t> first_reader;
  int64_t writers = 0;
  size_t last_writer = 0;
  /// Its one reader, if that leaves gaps. Only its elements are loaded then.
  std::optional<OperandId> gathered_for;

  /// Whether the whole buffer is on chip, or else never exists.
  bool resident = false;
  bool transient = false;
  /// Whether a second slot takes next to no room, beside the largest stripe.
  bool is_small = false;
  TileSlots slots;

  [[nodiscard]] bool changes() const { return cuts[kOuter] || cuts[kInner]; }
  [[nodiscard]] bool is_loaded() const { return writers == 0 && !resident; }
  [[nodiscard]] bool is_stored() const { return writers > 0 && !resident && !transient; }
  /// Whether a halo moves to its front between two steps.
  [[nodiscard]] bool rolls() const {
    return cuts[kInner] && cuts[kInner]->halo() > 0 && first_reader && !gathered_for && !resident;
  }
};

struct GroupMember {
  ByLoop<std::optional<LoopProgress>> progress;
  struct Operand {
    size_t stripe;
    int64_t low;  // of its own cut along the inner loop
  };

  std::vector<Operand> operands;
  /// Whether it follows a sum that the inner loop adds up, and so runs in that loop's last step.
  bool is_late = false;
  Unit unit = Unit::vector;
  /// How many steps it lags behind the first member, so that the units can work at the same time.
  int64_t stage = 0;
  size_t position = 0;  // in the code of a step
};

/// A stripe's buffer as bytes, with an axis for each cut and one for the runs of the outermost.
struct Frame {
  Tile buffer;
  ByLoop<std::optional<size_t>> axis;
  Dims size;  // of the stripe
};

struct Fusion {
  /// Counted from 0.
  using Step = ByLoop<int64_t>;

  ByLoop<GroupLoop> loops;
  /// So many steps of the outer loop are taken within each of the inner. What follows the outer
  /// loop alone stays on chip for all of them.
  int64_t block = 1;
  /// With 2, a stripe is filled or emptied in one slot while it is used in another.
  int64_t depth = 1;
  std::vector<GroupMember> members;
  std::vector<Stripe> stripes;
  /// The outputs that go to memory, unless their stripes are resident.
  std::vector<OperandId> stores;

  [[nodiscard]] int64_t steps() const { return loops[kOuter].count * loops[kInner].count; }
  /// A halo moves after its stripe's last use, unless that is too late for a use in an earlier
  /// stage. Then it moves before the first.
  [[nodiscard]] bool moves_early(const Stripe& stripe) const {
    const size_t earliest =
        stripe.writers > 1 ? stripe.first : stripe.first_reader.value_or(stripe.first);
    return stripe.rolls() && members[earliest].stage != members[stripe.last].stage;
  }
  [[nodiscard]] int64_t depth_of(const Stripe& stripe) const { return stripe.is_small ? 2 : depth; }
  /// How many different steps there are along these loops.
  [[nodiscard]] int64_t times(ByLoop<bool> follows) const {
    return (follows[kOuter] ? loops[kOuter].count : 1) *
           (follows[kInner] ? loops[kInner].count : 1);
  }
  /// How often the inner loop runs.
  [[nodiscard]] int64_t sweeps() const { return ceil_div(loops[kOuter].count, block); }
  [[nodiscard]] size_t stripe_index(OperandId id) const {
    return members[id.member].operands[id.operand].stripe;
  }
  [[nodiscard]] const Stripe& stripe_of(OperandId id) const { return stripes[stripe_index(id)]; }

  [[nodiscard]] Step step_at(int64_t number) const;
  /// Whether a member or a stripe that follows these loops has anything new in that step.
  [[nodiscard]] bool is_due(int64_t number, ByLoop<bool> follows, bool is_late = false) const;
  /// How often it has had, before the step's own turn. Stripes take their slots in these turns.
  [[nodiscard]] int64_t turn_at(int64_t number, ByLoop<bool> follows) const;

  /// What a member computes in a step, along the loops that are `along`.
  [[nodiscard]] Box box_of(const GroupMember& member, const Dims& extents, Step step,
                           ByLoop<bool> along = {true, true}) const;
  [[nodiscard]] Dims largest_box(const GroupMember& member, const Dims& extents) const;

  [[nodiscard]] Frame frame_of(const Stripe& stripe) const;
  /// Where the stripe begins in its frame. That may lie outside the buffer.
  [[nodiscard]] Dims origin(const Stripe& stripe, const Frame& frame, Step step) const;
  /// What it must hold.
  [[nodiscard]] Box in_use(const Stripe& stripe, const Frame& frame, Step step) const;
};

template <class Value>
ByLoop<bool> followed(const ByLoop<std::optional<Value>>& values) {
  return {values[kOuter].has_value(), values[kInner].has_value()};
}

}  // namespace tilesim
