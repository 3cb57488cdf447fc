#include "sim/verify/reference/indices.h"

#include <algorithm>
#include <utility>

namespace tilesim::reference {

int64_t position_of(const Dims& index, const Dims& shape) {
  int64_t position = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + index[axis];
  }
  return position;
}

Positions counting(int64_t count, int64_t first, int64_t step) {
  Positions all(count);
  for (int64_t i = 0; i < count; ++i) all[i] = first + i * step;
  return all;
}

Positions crossed(const Dims& shape, const std::vector<Positions>& indices) {
  Positions all = {0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Positions outers = std::exchange(all, {});
    all.reserve(outers.size() * indices[axis].size());
    for (const int64_t outer : outers) {
      for (const int64_t index : indices[axis]) {
        const bool outside = outer == kOutside || index == kOutside;
        all.push_back(outside ? kOutside : outer * shape[axis] + index);
      }
    }
  }
  return all;
}

Broadcast::Broadcast(const Dims& part, const Dims& whole)
    : sizes_(whole.widened(part.size(), 1)), same_(part.product() == whole.product()) {
  const Dims own = part.widened(whole.size(), 1);
  for (size_t axis = 0; axis < own.size(); ++axis) {
    pitches_.push_back(own[axis] == 1 ? 0 : pitch_of(own, axis));
  }
}

int64_t Broadcast::operator[](size_t element) const {
  auto rest = static_cast<int64_t>(element);
  if (same_) return rest;
  int64_t position = 0;
  for (size_t axis = sizes_.size(); axis-- > 0; rest /= sizes_[axis]) {
    position += rest % sizes_[axis] * pitches_[axis];
  }
  return position;
}

Image::Image(const Dims& shape, const Dims& axes) {
  for (const int64_t axis : axes) {
    sizes.push_back(axis < 0 ? 1 : shape[axis]);
    strides.push_back(axis < 0 ? 0 : pitch_of(shape, axis));
  }
}

Image::Image(const Dims& shape, const Attributes& attributes)
    : Image(shape, !has_channels_first(attributes) ? Dims{0, 1, 2, 3}
                   : shape.size() == 4             ? Dims{0, 2, 3, 1}
                                                   : Dims{0, -1, 2, 1}) {}

/// SAME pads so that a window starts at every step, and puts the odd element last.
WindowAxis::WindowAxis(int64_t size, int64_t taps, const Sliding& sliding, size_t axis)
    : size(size),
      taps(taps),
      step(sliding.step.at(axis)),
      dilation(sliding.dilation.at(axis)),
      before(sliding.pad_before.at(axis)) {
  if (!sliding.same_padding) return;
  const int64_t last = before + size + sliding.pad_after.at(axis) - 1;
  before += std::max<int64_t>((taps - 1) * dilation - last % step, 0) / 2;
}

std::vector<std::vector<Tap>> WindowAxis::inside(int64_t outputs) const {
  std::vector<std::vector<Tap>> all(outputs);
  for (int64_t output = 0; output < outputs; ++output) {
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t at = place(output, tap);
      if (at >= 0 && at < size) all[output].push_back({tap, at});
    }
  }
  return all;
}

}  // namespace tilesim::reference
