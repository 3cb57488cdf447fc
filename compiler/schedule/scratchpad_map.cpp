#include "compiler/schedule/scratchpad_map.h"

namespace tilesim {
namespace {

/// The lowest or the highest place within `room` that is in phase, if any is.
std::optional<AddressRange> at_end_of(AddressRange room, bool low, int64_t bytes,
                                      ScratchpadMap::Phase phase) {
  const auto [period, offset] = phase;
  const Address begin(low ? round_up(room.begin.value - offset, period) + offset
                          : offset - round_up(offset + bytes - room.end.value, period));
  if (begin < room.begin || begin + bytes > room.end) return std::nullopt;
  return AddressRange{begin, begin + bytes};
}

}  // namespace

AddressRange ScratchpadMap::gap(size_t index) const {
  return {index == 0 ? Address() : residents_[index - 1].range.end,
          index == residents_.size() ? end_ : residents_[index].range.begin};
}

template <class Visit>
void ScratchpadMap::for_each_clear(Visit visit) const {
  for (size_t index = 0; index < gaps(); ++index) {
    AddressRange rest = gap(index);
    for (const AddressRange used : recent_) {
      if (!used.overlaps(rest)) continue;
      if (rest.begin < used.begin) visit(AddressRange{rest.begin, used.begin});
      rest.begin = used.end;
    }
    if (rest.size() > 0) visit(rest);
  }
}

int64_t ScratchpadMap::largest_free() const {
  int64_t bytes = 0;
  for (size_t index = 0; index < gaps(); ++index) bytes = std::max(bytes, gap(index).size());
  return bytes;
}

int64_t ScratchpadMap::largest_clear() const {
  int64_t bytes = 0;
  for_each_clear([&](AddressRange range) { bytes = std::max(bytes, range.size()); });
  return bytes;
}

std::optional<ScratchpadMap::Resident> ScratchpadMap::place(BufferId buffer, int64_t bytes,
                                                            size_t end, Phase phase) {
  const int64_t largest = largest_free();
  std::optional<std::tuple<bool, bool, size_t>> lowest;
  std::pair<size_t, AddressRange> best;
  for (size_t index = 0; index < gaps(); ++index) {
    for (const bool low : {true, false}) {
      const std::optional<AddressRange> range = at_end_of(gap(index), low, bytes, phase);
      if (!range) continue;
      const bool at_wall = index == (low ? 0 : residents_.size());
      const size_t other = at_wall ? SIZE_MAX : residents_[low ? index - 1 : index].end;
      // A hole comes first. Then a neighbour that outlives it, and by as little as possible.
      const std::tuple rank(gap(index).size() == largest, other < end,
                            std::max(other, end) - std::min(other, end));
      if (lowest && rank >= *lowest) continue;
      lowest = rank;
      best = {index, *range};
    }
  }
  if (!lowest) return std::nullopt;
  return *residents_.insert(residents_.begin() + static_cast<int64_t>(best.first),
                            {buffer, best.second, end});
}

AddressRange ScratchpadMap::run_group(int64_t bytes, size_t end, Phase phase) {
  std::optional<std::pair<int64_t, int64_t>> lowest;
  AddressRange best;
  const auto try_room = [&](AddressRange room) {
    for (const bool low : {true, false}) {
      // Bank conflicts cost less than a workspace that does not fit.
      std::optional<AddressRange> range = at_end_of(room, low, bytes, phase);
      if (!range) range = at_end_of(room, low, bytes, {1});
      if (!range) continue;
      std::pair<int64_t, int64_t> rank(
          0, (range->begin.value - phase.offset) % phase.period != 0 ? 1 : 0);
      for (const auto& [begin, limit] : recent_) {
        rank.first +=
            std::max<int64_t>(std::min(limit, range->end) - std::max(begin, range->begin), 0);
      }
      if (lowest && rank >= *lowest) continue;
      lowest = rank;
      best = *range;
    }
  };
  // The ends of the free ranges come first, since they leave the next group the most in one piece.
  for (size_t index = 0; index < gaps(); ++index) try_room(gap(index));
  for_each_clear(try_room);

  recent_ = {best};
  std::erase_if(residents_, [&](const Resident& one) {
    if (one.end <= end) recent_.push_back(one.range);
    return one.end <= end;
  });
  std::ranges::sort(recent_, {}, &AddressRange::begin);
  return best;
}

}  // namespace tilesim
