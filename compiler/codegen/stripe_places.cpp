#include "compiler/codegen/stripe_places.h"

#include "compiler/codegen/tile_sequence.h"

namespace tilesim {
namespace {

Tile within(Tile whole, const Box& box) {
  whole.address += box.start.dot(whole.strides);
  whole.shape = box.size;
  return whole;
}

}  // namespace

StripePlaces::StripePlaces(const Schedule& schedule, const Group& group,
                           const Allocation& allocation)
    : kernels_(std::span(schedule.kernels).subspan(group.first)),
      fusion_(group.fusion.value()),
      workspace_(group.workspace.begin),
      allocation_(allocation) {
  for (const Stripe& stripe : fusion_.stripes) frames_.push_back(fusion_.frame_of(stripe));
}

std::optional<Box> StripePlaces::box(size_t member, int64_t step) const {
  const GroupMember& own = fusion_.members[member];
  if (!fusion_.is_due(step, followed(own.progress), own.is_late)) return std::nullopt;
  const Box box = fusion_.box_of(own, nest(member).extents, fusion_.step_at(step));
  return box.empty() ? std::nullopt : std::optional(box);
}

Address StripePlaces::slot(size_t stripe, int64_t step) const {
  const Stripe& own = fusion_.stripes[stripe];
  return workspace_ + own.slots.offset +
         fusion_.turn_at(step, followed(own.cuts)) % own.slots.count * own.slots.pitch;
}

Tile StripePlaces::frame_on_chip(size_t stripe, int64_t step) const {
  const Frame& frame = frames_[stripe];
  const Dims strides = dense_strides(frame.size, DataType::uint8);
  const Dims origin = fusion_.origin(fusion_.stripes[stripe], frame, fusion_.step_at(step));
  return {Space::scratchpad, slot(stripe, step) + -origin.dot(strides), DataType::uint8,
          frame.buffer.shape, strides};
}

Tile StripePlaces::on_chip(OperandId id, int64_t step) const {
  const BufferView& view = nest(id.member).operand(id.operand).view;
  if (view.on_chip()) return allocation_.resolve(view);
  const size_t stripe = fusion_.stripe_index(id);
  return relocated(view.relative(), frames_[stripe].buffer, frame_on_chip(stripe, step)).value();
}

PartDecl StripePlaces::part(OperandId id, int64_t step) const {
  const size_t stripe = fusion_.stripe_index(id);
  const Stripe& own = fusion_.stripes[stripe];
  const Frame& frame = frames_[stripe];
  return {.transient = nest(id.member).operand(id.operand).view.buffer,
          .bytes =
              within(frame.buffer, {fusion_.origin(own, frame, fusion_.step_at(step)), frame.size}),
          .slot = slot(stripe, step)};
}

int64_t StripePlaces::kept(size_t stripe, int64_t step) const {
  const Stripe& own = fusion_.stripes[stripe];
  const auto [outer, inner] = fusion_.step_at(step);
  if (!own.rolls() || inner == 0) return 0;
  const size_t axis = frames_[stripe].axis[kInner].value();
  const Box before = fusion_.in_use(own, frames_[stripe], {outer, inner - 1});
  const Box now = fusion_.in_use(own, frames_[stripe], {outer, inner});
  return std::max<int64_t>(before.start[axis] + before.size[axis] - now.start[axis], 0);
}

std::optional<StripeTransfer> StripePlaces::load_elements(OperandId id, const Box& box,
                                                          int64_t step) const {
  const KernelOperand& operand = nest(id.member).operand(id.operand);
  const Tile home = part_of(operand, allocation_.resolve(operand.view), box).home;
  if (box.empty() || home.elements() == 0) return std::nullopt;
  return StripeTransfer{part_of(operand, on_chip(id, step), box).home, home};
}

std::optional<StripeTransfer> StripePlaces::load(size_t stripe, int64_t step) const {
  const Stripe& own = fusion_.stripes[stripe];
  if (!fusion_.is_due(step, followed(own.cuts))) return std::nullopt;
  if (const std::optional<OperandId> id = own.gathered_for) {
    const Box box = fusion_.box_of(fusion_.members[id->member], nest(id->member).extents,
                                   fusion_.step_at(step), followed(own.cuts));
    return load_elements(*id, box, step);
  }
  const Frame& frame = frames_[stripe];
  Box box = fusion_.in_use(own, frame, fusion_.step_at(step));
  if (const int64_t old = kept(stripe, step); old > 0) {
    box.start[frame.axis[kInner].value()] += old;
    box.size[frame.axis[kInner].value()] -= old;
  }
  if (box.empty()) return std::nullopt;
  Tile home = frame.buffer;
  home.address = allocation_.in_memory[own.buffer];
  return StripeTransfer{within(frame_on_chip(stripe, step), box), within(home, box)};
}

std::optional<StripeTransfer> StripePlaces::move(size_t stripe, int64_t step) const {
  const Stripe& own = fusion_.stripes[stripe];
  const Frame& frame = frames_[stripe];
  const size_t axis = frame.axis[kInner].value();
  Box box = fusion_.in_use(own, frame, fusion_.step_at(step));
  box.size[axis] = kept(stripe, step);
  if (box.empty()) return std::nullopt;
  StripeTransfer move{within(frame_on_chip(stripe, step), box),
                      within(frame_on_chip(stripe, step - 1), box), axis};
  if (move.to == move.from) return std::nullopt;
  if (own.slots.count == 1)
    move.most = (move.from.address - move.to.address) / move.to.strides[axis];
  return move;
}

std::optional<StripeTransfer> StripePlaces::store(OperandId id, int64_t step) const {
  const std::optional<Box> written = box(id.member, step);
  const LoopNest& loops = nest(id.member);
  if (!written || !written->ends_reduction_of(loops)) return std::nullopt;
  std::optional<StripeTransfer> found = load_elements(id, *written, step);
  if (found) std::swap(found->to, found->from);
  return found;
}

}  // namespace tilesim
