#include "sim/verify/probes/moves.h"

namespace tilesim::probes {
namespace {

/// The effect of each set of the moves, in ascending order. A set has a bit for each move.
std::vector<std::pair<double, uint32_t>> sums_of(std::span<const Move> moves) {
  std::vector<std::pair<double, uint32_t>> sums = {{0, 0}};
  for (size_t i = 0; i < moves.size(); ++i) {
    for (size_t set = 0, count = sums.size(); set < count; ++set) {
      sums.emplace_back(sums[set].first + moves[i].effect, sums[set].second | 1U << i);
    }
  }
  std::ranges::sort(sums);
  return sums;
}

}  // namespace

int64_t neighbour_of(int64_t position, const Inputs& inputs, Random& random) {
  const Input& input = inputs.owner_of(position);
  const Dims& shape = input.type.shape;
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  if (axes.empty()) return position;
  const size_t axis = random.one_of(axes);
  const int64_t pitch = shape.part(axis + 1, shape.size()).product();
  const int64_t place = (position - input.first) / pitch % shape[axis];
  const int64_t reach = int64_t{1} << random.between(0, 4);
  const int64_t other =
      random.between(std::max<int64_t>(place - reach, 0), std::min(place + reach, shape[axis] - 1));
  return position + (other - place) * pitch;
}

/// Each half of the moves is summed by itself, since all sets would be too many.
std::array<uint32_t, 3> nearest_sets(std::span<const Move> moves, double miss) {
  const size_t half = moves.size() / 2;
  const auto others = sums_of(moves.subspan(half));
  std::array<uint32_t, 3> sets{};
  std::array<double, 3> least = {INFINITY, INFINITY, INFINITY};
  for (const auto& [effect, set] : sums_of(moves.first(half))) {
    const auto side = [&](const auto& other) { return side_of(miss + effect + other.first); };
    const auto ties = std::ranges::equal_range(others, 0, {}, side);
    const int64_t first = ties.begin() - others.begin();
    for (const int64_t i : {first - 1, first, first + std::ssize(ties)}) {
      if (i < 0 || i == std::ssize(others)) continue;
      const double left = std::fabs(miss + effect + others[i].first);
      const size_t index = side(others[i]) + 1;
      if (left >= least.at(index)) continue;
      least.at(index) = left;
      sets.at(index) = set | others[i].second << half;
    }
  }
  return sets;
}

}  // namespace tilesim::probes
