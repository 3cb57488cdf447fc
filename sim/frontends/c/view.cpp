#include "sim/frontends/c/view.h"

#include <utility>

#include "isa/layout/axis_order.h"

namespace tilesim::c_api {
namespace {

/// The view as a tile, and the memory that the tile lies in.
std::pair<Tile, ByteSpan> located(const View& view) {
  Tile tile{Space::memory, {}, view.type.element, view.type.shape, view.strides};
  const AddressRange extent = tile.extent();
  tile.address = Address(-extent.begin.value);
  return {tile, ByteSpan(view.first + extent.begin.value, extent.size())};
}

/// The view with each group of its axes as one. An empty group is a new axis of size 1.
View regrouped(const View& view, std::span<const Dims> groups) {
  View result = view;
  result.type.shape = result.strides = {};
  for (const Dims& group : groups) {
    if (!group.empty() && view.has_scales_along(group.back())) {
      result.type.quantization.axis = std::ssize(result.strides);
    }
    result.type.shape.push_back(in_order(view.type.shape, group).product());
    result.strides.push_back(group.empty() ? 0 : view.strides[group.back()]);
  }
  return result;
}

}  // namespace

bool View::has_scales_along(size_t axis) const {
  return type.quantization.scales.size() > 1 && std::cmp_equal(type.quantization.axis, axis);
}

bool View::has_distinct_elements() const {
  const Tile tile = located(*this).first;
  const Tile sorted = tile.permuted(storage_order(tile));
  int64_t reach = size_of(type.element);
  for (size_t axis = sorted.rank(); axis-- > 0 && !empty();) {
    const int64_t pitch = std::abs(sorted.strides[axis]);
    if (sorted.shape[axis] > 1 && pitch < reach) return false;
    reach += pitch * (sorted.shape[axis] - 1);
  }
  return true;
}

Bytes View::read() const {
  const auto [tile, memory] = located(*this);
  return gather(tile, memory);
}

void View::write(ByteView elements) const {
  const auto [tile, memory] = located(*this);
  scatter(tile, elements, memory);
}

View with_reduced_axes(const View& result, const AxisUses& uses) {
  std::vector<Dims> groups;
  int64_t next = 0;
  for (const AxisUse use : uses) groups.push_back(use == AxisUse::reduced ? Dims() : Dims{next++});
  return regrouped(result, groups);
}

AxisUses fold_axes(std::span<View> views, const AxisUses& uses) {
  const auto stands_alone = [&](size_t axis) {
    return uses[axis] == AxisUse::channel || std::ranges::any_of(views, [&](const View& view) {
             return view.has_scales_along(axis);
           });
  };
  const auto merge = [&](size_t outer, size_t inner) {
    return uses[outer] == uses[inner] && !stands_alone(outer) && !stands_alone(inner) &&
           std::ranges::all_of(views, [&](const View& view) {
             return view.strides[outer] == view.strides[inner] * view.type.shape[inner];
           });
  };

  std::vector<Dims> groups;
  AxisUses left;
  for (size_t axis = 0; axis < uses.size(); ++axis) {
    if (views[0].type.shape[axis] == 1 && !stands_alone(axis)) continue;
    if (groups.empty() || !merge(groups.back().back(), axis)) {
      groups.emplace_back();
      left.push_back(uses[axis]);
    }
    groups.back().push_back(static_cast<int64_t>(axis));
  }
  for (View& view : views) view = regrouped(view, groups);
  return left;
}

}  // namespace tilesim::c_api
