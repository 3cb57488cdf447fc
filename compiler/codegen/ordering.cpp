#include "compiler/codegen/ordering.h"

#include <map>
#include <memory>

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

/// One queue's latest access to each range of external memory.
class LatestAccesses {
 public:
  LatestAccesses() { from_[Address(INT64_MIN)]; }

  void add(AddressRange range, size_t count) {
    const auto end =
        from_.try_emplace(range.end, std::prev(from_.upper_bound(range.end))->second).first;
    from_.erase(from_.lower_bound(range.begin), end);
    from_[range.begin] = last_ = count;
  }
  [[nodiscard]] size_t last() const { return last_; }
  [[nodiscard]] size_t last_in(AddressRange range) const {
    size_t count = 0;
    for (auto part = std::prev(from_.upper_bound(range.begin));
         part != from_.end() && part->first < range.end; ++part) {
      count = std::max(count, part->second);
    }
    return count;
  }

 private:
  std::map<Address, size_t> from_;
  size_t last_ = 0;
};

/// What has ended at some point of a core's code.
struct Known {
  Progress own{};
  /// By core. It changes only at a wait between cores, so most points share it.
  std::shared_ptr<const std::vector<Progress>> others;

  void include(const std::shared_ptr<const std::vector<Progress>>& more) {
    if (more == others) return;
    std::vector<Progress> both = *others;
    for (size_t core = 0; core < both.size(); ++core) raise(both[core], (*more)[core]);
    if (both == *others) return;
    others = both == *more ? more : std::make_shared<const std::vector<Progress>>(both);
  }
};

class Ordering {
 public:
  explicit Ordering(size_t cores) : cores_(cores) {
    const Known nothing{.others = std::make_shared<std::vector<Progress>>(cores)};
    for (Core& core : cores_) core.known_by_queue.fill(nothing);
  }

  void add(size_t number, const Instruction& instruction) {
    Core& core = cores_[number];
    const Unit unit = unit_of(instruction);
    core.points.push_back({unit});
    const Footprint tiles = definition_of(instruction.opcode).semantics->footprint(instruction);
    Progress needed{};
    const auto access = [&](const Tile& tile, bool writes) {
      core.histories.at(static_cast<size_t>(tile.space))
          .access(tile.extent(), writes, index_of(unit), core.points.size(), needed);
    };
    for (const Tile& tile : tiles.reads) access(tile, false);
    access(tiles.write, true);

    Known& known = core.known_by_queue.at(index_of(unit));
    known.own[index_of(unit)] = core.points.size();
    wait_within(core, needed, known);
    const Tile& external = unit == Unit::load ? tiles.reads[0] : tiles.write;
    if (cores_.size() > 1 && external.space == Space::memory && external.elements() > 0) {
      wait_for_others(number, external.extent(), known);
      in_stage_.push_back({number, unit, core.points.size(), external.extent()});
    }
    core.known.push_back(known);
  }

  /// Only later stages have to follow its transfers.
  void end_stage() {
    for (const auto& [core, unit, count, range] : std::exchange(in_stage_, {})) {
      cores_[core].transfers.at(index_of(unit)).add(range, count);
    }
  }

  std::vector<std::vector<SyncPoints>> finish() && {
    std::vector<std::vector<SyncPoints>> all;
    all.reserve(cores_.size());
    for (Core& core : cores_) all.push_back(std::move(core.points));
    return all;
  }

 private:
  struct Core {
    std::array<History, kSpaceNames.size()> histories;
    std::array<LatestAccesses, kUnitCount> transfers;
    std::vector<SyncPoints> points;
    /// Once an instruction has ended, and once all of a queue so far has.
    std::vector<Known> known;
    std::array<Known, kUnitCount> known_by_queue;
  };
  struct Transfer {
    size_t core;
    Unit unit;
    size_t count;
    AddressRange range;
  };

  /// The latest producer first, since waiting for it may cover the others.
  static void wait_within(Core& core, Progress needed, Known& known) {
    SyncPoints& points = core.points.back();
    for (auto* latest = std::ranges::max_element(needed); *latest > 0;
         *latest = 0, latest = std::ranges::max_element(needed)) {
      const size_t producer = latest - needed.begin();
      if (*latest <= known.own[producer]) continue;
      points.waits.set(producer);
      core.points[*latest - 1].signals.set(index_of(points.unit));
      raise(known.own, core.known[*latest - 1].own);
      known.include(core.known[*latest - 1].others);
    }
  }

  /// A load follows other cores' stores, and a store their loads too.
  void wait_for_others(size_t number, AddressRange range, Known& known) {
    SyncPoints& points = cores_[number].points.back();
    std::vector<Transfer> needed;
    for (size_t other = 0; other < cores_.size(); ++other) {
      for (const Unit queue : {Unit::store, Unit::load}) {
        const LatestAccesses& theirs = cores_[other].transfers.at(index_of(queue));
        const size_t ended = (*known.others)[other][index_of(queue)];
        if (other == number || (queue == Unit::load && points.unit == Unit::load) ||
            theirs.last() <= ended)
          continue;
        if (const size_t count = theirs.last_in(range); count > ended)
          needed.push_back({other, queue, count});
      }
    }
    for (const Transfer& one : needed) {
      const auto covers = [&](const Transfer& other) {
        const Known& there = cores_[other.core].known[other.count - 1];
        const Progress& ended = other.core == one.core ? there.own : (*there.others)[one.core];
        return &other != &one && ended[index_of(one.unit)] >= one.count;
      };
      if (std::ranges::any_of(needed, covers)) continue;
      points.remote.push_back({one.core, one.unit, false});
      cores_[one.core].points[one.count - 1].remote.push_back({number, points.unit, true});
      const Known& there = cores_[one.core].known[one.count - 1];
      auto ended = std::make_shared<std::vector<Progress>>(*there.others);
      (*ended)[one.core] = there.own;
      known.include(ended);
    }
  }

  std::vector<Core> cores_;
  std::vector<Transfer> in_stage_;
};

}  // namespace

std::vector<std::vector<SyncPoints>> derive_ordering(std::span<const SequentialCode> cores) {
  std::map<size_t, std::vector<std::pair<size_t, const CodeSection*>>> by_stage;
  for (size_t core = 0; core < cores.size(); ++core) {
    for (const CodeSection& section : cores[core])
      by_stage[section.stage].emplace_back(core, &section);
  }
  Ordering ordering(cores.size());
  for (const auto& [stage, sections] : by_stage) {
    for (const auto& [number, section] : sections) {
      leave_if_interrupted();
      for_each_executed(section->code, [&, core = number](const MachineInstruction& one,
                                                          std::span<const int64_t> trips) {
        ordering.add(core, one.in_trips(trips));
      });
    }
    ordering.end_stage();
  }
  return std::move(ordering).finish();
}

}  // namespace tilesim
