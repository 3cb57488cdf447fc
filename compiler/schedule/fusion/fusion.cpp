#include "compiler/schedule/fusion/fusion.h"

namespace tilesim {
namespace {

/// The positions along the frame's axis that a step touches, whether or not the buffer has them.
std::pair<int64_t, int64_t> touched(const Cut& cut, const GroupLoop& loop, int64_t index,
                                    int64_t stride) {
  const int64_t rate = loop.per_step(cut.reach);
  const int64_t start = (loop.first + index) * rate;
  return {floor_div(start + cut.low, stride), ceil_div(start + rate + cut.high, stride)};
}

void set_range(Box& box, size_t axis, int64_t begin, int64_t end, int64_t extent) {
  box.start[axis] = std::clamp<int64_t>(begin, 0, extent);
  box.size[axis] = std::clamp(end, box.start[axis], extent) - box.start[axis];
}

}  // namespace

Fusion::Step Fusion::step_at(int64_t number) const {
  const int64_t sweep = block * loops[kInner].count;
  const int64_t first = number / sweep * block;
  const int64_t together = std::min(block, loops[kOuter].count - first);
  return {first + number % sweep % together, number % sweep / together};
}

bool Fusion::is_due(int64_t number, ByLoop<bool> follows, bool is_late) const {
  const auto [outer, inner] = step_at(number);
  if (is_late) return inner == loops[kInner].count - 1;
  return follows[kInner] ? follows[kOuter] || outer % block == 0
                         : inner == 0 && (follows[kOuter] || outer == 0);
}

int64_t Fusion::turn_at(int64_t number, ByLoop<bool> follows) const {
  const auto [outer, inner] = step_at(number);
  if (!follows[kInner]) return follows[kOuter] ? outer : 0;
  return follows[kOuter] ? number : outer / block * loops[kInner].count + inner;
}

Box Fusion::box_of(const GroupMember& member, const Dims& extents, Step step,
                   ByLoop<bool> along) const {
  Box box{Dims::filled(extents.size(), 0), extents};
  for (const GroupLoopIndex index : {kOuter, kInner}) {
    const std::optional<LoopProgress>& progress = member.progress[index];
    if (!progress || !along[index]) continue;
    const int64_t rate = loops[index].per_step(progress->reach);
    const int64_t begin = progress->lead + (loops[index].first + step[index]) * rate;
    set_range(box, progress->loop, begin, begin + rate, extents[progress->loop]);
  }
  return box;
}

Dims Fusion::largest_box(const GroupMember& member, const Dims& extents) const {
  Dims size = extents;
  for (const GroupLoopIndex index : {kOuter, kInner}) {
    if (const std::optional<LoopProgress>& progress = member.progress[index]) {
      size[progress->loop] = std::min(size[progress->loop], loops[index].per_step(progress->reach));
    }
  }
  return size;
}

Frame Fusion::frame_of(const Stripe& stripe) const {
  const auto span_of = [&](GroupLoopIndex index) {
    return stripe.cuts[index] ? stripe.cuts[index]->span : 1;
  };
  const ByLoop<GroupLoopIndex> widest_first = span_of(kOuter) > span_of(kInner)
                                                  ? ByLoop<GroupLoopIndex>{kOuter, kInner}
                                                  : ByLoop<GroupLoopIndex>{kInner, kOuter};
  int64_t span = span_of(widest_first[0]);
  Frame frame{{Space::memory, {}, DataType::uint8, {stripe.buffer_bytes / span}, {span}}};
  frame.size = frame.buffer.shape;
  for (const GroupLoopIndex index : widest_first) {
    const std::optional<Cut>& cut = stripe.cuts[index];
    if (!cut) continue;
    const int64_t stride = index == widest_first[0] ? span_of(widest_first[1]) : 1;
    const auto [begin, end] = touched(*cut, loops[index], 0, stride);
    frame.axis[index] = frame.size.size();
    frame.buffer.shape.push_back(span / stride);
    frame.buffer.strides.push_back(stride);
    frame.size.push_back(std::min(end - begin, span / stride));
    span = stride;
  }
  return frame;
}

Dims Fusion::origin(const Stripe& stripe, const Frame& frame, Step step) const {
  Dims start = Dims::filled(frame.size.size(), 0);
  for (const GroupLoopIndex index : {kOuter, kInner}) {
    const std::optional<size_t> axis = frame.axis[index];
    if (!axis || frame.size[*axis] == frame.buffer.shape[*axis]) continue;
    start[*axis] =
        touched(stripe.cuts[index].value(), loops[index], step[index], frame.buffer.strides[*axis])
            .first;
  }
  return start;
}

Box Fusion::in_use(const Stripe& stripe, const Frame& frame, Step step) const {
  Box box{Dims::filled(frame.size.size(), 0), frame.size};
  for (const GroupLoopIndex index : {kOuter, kInner}) {
    const std::optional<size_t> axis = frame.axis[index];
    if (!axis) continue;
    const auto [begin, end] =
        touched(stripe.cuts[index].value(), loops[index], step[index], frame.buffer.strides[*axis]);
    set_range(box, *axis, begin, end, frame.buffer.shape[*axis]);
  }
  return box;
}

}  // namespace tilesim
