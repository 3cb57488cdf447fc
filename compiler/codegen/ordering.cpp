#include "compiler/codegen/ordering.h"

#include <map>

#include "isa/base/interrupt.h"
#include "isa/encoding/table.h"

namespace tilesim {
namespace {

/// For each queue, how many instructions of the whole code reach up to its latest one that matters.
using Progress = std::array<size_t, kUnitCount>;

void raise(Progress& progress, const Progress& to) {
  for (size_t unit = 0; unit < kUnitCount; ++unit) {
    progress[unit] = std::max(progress[unit], to[unit]);
  }
}

/// The latest accesses to each range of one memory. A tile counts as the whole of its extent.
class History {
 public:
  History() { from_[Address(INT64_MIN)]; }

  /// Records an access, and raises `needed` to the earlier ones that it must follow.
  void access(AddressRange range, bool writes, size_t unit, size_t count, Progress& needed) {
    if (range.size() == 0) return;
    const auto end = split(range.end);
    const auto begin = split(range.begin);
    for (auto part = begin; part != end; ++part) {
      raise(needed, part->second.writes);
      if (writes) raise(needed, part->second.reads);
      part->second.reads[unit] = count;
    }
    if (!writes) return;
    // Whatever follows this write also follows all that it does.
    from_.erase(std::next(begin), end);
    begin->second = {};
    begin->second.writes[unit] = count;
  }

 private:
  struct Accesses {
    Progress reads{};
    Progress writes{};
  };

  std::map<Address, Accesses>::iterator split(Address at) {
    const auto after = from_.upper_bound(at);
    return from_.try_emplace(after, at, std::prev(after)->second);
  }

  std::map<Address, Accesses> from_;
};

class Ordering {
 public:
  void add(const Instruction& instruction) {
    const size_t unit = index_of(unit_of(instruction));
    SyncPoints& points = points_.emplace_back(SyncPoints{unit_of(instruction)});
    const Footprint tiles = definition_of(instruction.opcode).semantics->footprint(instruction);
    Progress needed{};
    const auto access = [&](const Tile& tile, bool writes) {
      histories_.at(static_cast<size_t>(tile.space))
          .access(tile.extent(), writes, unit, points_.size(), needed);
    };
    for (const Tile& tile : tiles.reads) access(tile, false);
    access(tiles.write, true);

    // The latest producer first, since waiting for it may cover the others.
    Progress& known = known_by_queue_.at(unit);
    known[unit] = points_.size();
    for (auto* latest = std::ranges::max_element(needed); *latest > 0;
         *latest = 0, latest = std::ranges::max_element(needed)) {
      const size_t producer = latest - needed.begin();
      if (*latest <= known[producer]) continue;
      points.waits.set(producer);
      points_[*latest - 1].signals.set(unit);
      raise(known, known_[*latest - 1]);
    }
    known_.push_back(known);
  }

  std::vector<SyncPoints> finish() && { return std::move(points_); }

 private:
  std::array<History, kSpaceNames.size()> histories_;
  std::vector<SyncPoints> points_;
  /// What has ended once an instruction has, and once all of a queue so far has.
  std::vector<Progress> known_;
  std::array<Progress, kUnitCount> known_by_queue_{};
};

}  // namespace

std::vector<SyncPoints> derive_ordering(const SequentialCode& code) {
  Ordering ordering;
  for (const CodeSection& section : code) {
    leave_if_interrupted();
    for_each_executed(section.code,
                      [&](const MachineInstruction& one, std::span<const int64_t> trips) {
                        ordering.add(one.in_trips(trips));
                      });
  }
  return std::move(ordering).finish();
}

}  // namespace tilesim
