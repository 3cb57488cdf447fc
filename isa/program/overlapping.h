#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

namespace tilesim {

/// Those items whose `range` shares a byte of its `space` with another's.
template <class Item>
std::vector<Item> overlapping(std::vector<Item> all) {
  std::erase_if(all, [](const Item& one) { return one.range.size() == 0; });
  std::ranges::stable_sort(all, {},
                           [](const Item& one) { return std::tuple(one.space, one.range.begin); });
  const auto meet = [](const Item& a, const Item& b) {
    return a.space == b.space && a.range.overlaps(b.range);
  };
  std::vector<Item> found;
  const Item* farthest = nullptr;  // of the earlier ones in this space
  for (size_t i = 0; i < all.size(); ++i) {
    const bool meets_earlier = farthest != nullptr && meet(*farthest, all[i]);
    if (meets_earlier || (i + 1 < all.size() && meet(all[i], all[i + 1]))) found.push_back(all[i]);
    if (!meets_earlier || all[i].range.end > farthest->range.end) farthest = &all[i];
  }
  return found;
}

}  // namespace tilesim
