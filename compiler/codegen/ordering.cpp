#include "compiler/codegen/ordering.h"

#include <map>

#include "isa/encoding/table.h"

namespace tilesim {
namespace {

/// For each queue, how many steps of the whole code reach up to its latest one that matters.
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

struct Edges {
  Progress known{};  // what has ended once this step has
  std::array<bool, kUnitCount> waits_for{};
  std::array<bool, kUnitCount> signals{};
};

std::vector<Edges> find_edges(std::span<const MachineInstruction> steps) {
  std::vector<Edges> edges(steps.size());
  std::array<History, kSpaceNames.size()> histories;
  std::array<Progress, kUnitCount> known_by_queue{};
  for (size_t i = 0; i < steps.size(); ++i) {
    const Instruction& instruction = steps[i].instruction;
    const size_t unit = index_of(unit_of(instruction));
    const Footprint tiles = definition_of(instruction.opcode).semantics->footprint(instruction);
    Progress needed{};
    const auto access = [&](const Tile& tile, bool writes) {
      histories.at(static_cast<size_t>(tile.space))
          .access(tile.extent(), writes, unit, i + 1, needed);
    };
    for (const Tile& tile : tiles.reads) access(tile, false);
    access(tiles.write, true);

    // The latest producer first, since waiting for it may cover the others.
    Progress& known = known_by_queue.at(unit);
    known[unit] = i + 1;
    for (auto* latest = std::ranges::max_element(needed); *latest > 0;
         *latest = 0, latest = std::ranges::max_element(needed)) {
      const size_t producer = latest - needed.begin();
      if (*latest <= known[producer]) continue;
      edges[i].waits_for.at(producer) = edges[*latest - 1].signals.at(unit) = true;
      raise(known, edges[*latest - 1].known);
    }
    edges[i].known = known;
  }
  return edges;
}

}  // namespace

std::vector<MachineInstruction> with_ordering(std::span<const MachineInstruction> steps) {
  const std::vector<Edges> edges = find_edges(steps);
  std::vector<MachineInstruction> ordered;
  ordered.reserve(4 * steps.size());  // steps are large, and few need more than this
  for (size_t i = 0; i < steps.size(); ++i) {
    const MachineInstruction& step = steps[i];
    const Unit unit = unit_of(step.instruction);
    for (size_t other = 0; other < kUnitCount; ++other) {
      if (!edges[i].waits_for.at(other)) continue;
      ordered.push_back(
          {{.opcode = Opcode::wait, .from = static_cast<Unit>(other), .to = unit}, step.owner});
    }
    ordered.push_back(step);
    for (size_t other = 0; other < kUnitCount; ++other) {
      if (!edges[i].signals.at(other)) continue;
      ordered.push_back(
          {{.opcode = Opcode::signal, .from = unit, .to = static_cast<Unit>(other)}, step.owner});
    }
  }
  return ordered;
}

}  // namespace tilesim
