#include "compiler/codegen/loops.h"

#include <unordered_map>

#include "isa/encoding/table.h"

namespace tilesim {
namespace {

constexpr size_t kLongestBody = 1024;
constexpr int kMostLengthsTried = 32;
constexpr int64_t kFewestTrips = 3;  // two runs always look like a loop, and would save little

std::string signature(const MachineInstruction& step) {
  std::vector<int64_t> values = {static_cast<int64_t>(step.instruction.opcode),
                                 static_cast<int64_t>(step.block.value_or(SIZE_MAX))};
  for (const Field* field : definition_of(step.instruction.opcode).fields) {
    for (int i = 0; i < field->count && field->syntax != Syntax::pointer; ++i) {
      values.push_back(field->get(step.instruction, i));
    }
  }
  return std::string(as_text(bytes_of(values)));
}

}  // namespace

LoopFinder::LoopFinder(std::span<const MachineInstruction> steps, size_t most_advances)
    : steps_(steps), most_advances_(most_advances), next_like_(steps.size(), SIZE_MAX) {
  std::unordered_map<std::string, size_t> latest;
  for (size_t i = 0; i < steps.size(); ++i) {
    const auto [entry, is_new] = latest.try_emplace(signature(steps[i]), i);
    kinds_.push_back(is_new ? i : kinds_[entry->second]);
    if (!is_new) next_like_[std::exchange(entry->second, i)] = i;
  }
}

bool LoopFinder::repeats(size_t first, size_t length, size_t trip) const {
  if (first + (trip + 1) * length > steps_.size()) return false;
  for (size_t i = first; i < first + length; ++i) {
    const size_t later = i + trip * length;
    if (kinds_[later] != kinds_[i]) return false;
    for (const auto pointer : kPointers) {
      const auto address = [&](size_t step) { return (steps_[step].instruction.*pointer).offset; };
      if (address(later) - address(later - length) != address(i + length) - address(i)) {
        return false;
      }
    }
  }
  return true;
}

Loop LoopFinder::with_length(size_t first, size_t length) const {
  Loop loop{length};
  while (repeats(first, length, loop.trips)) ++loop.trips;
  if (loop.trips < kFewestTrips) return {};
  for (size_t i = first; i < first + length; ++i) {
    for (const auto pointer : kPointers) {
      const int64_t advance = (steps_[i + length].instruction.*pointer).offset -
                              (steps_[i].instruction.*pointer).offset;
      if (advance != 0 && std::ranges::count(loop.advances, advance) == 0) {
        loop.advances.push_back(advance);
      }
    }
  }
  return loop.advances.size() <= most_advances_ ? loop : Loop{};
}

Loop LoopFinder::at(size_t first) const {
  Loop best;
  size_t like = next_like_[first];
  for (int tried = 0; tried < kMostLengthsTried && like - first <= kLongestBody; ++tried) {
    const size_t length = like - first;
    // Several trips of the best loop so far would only find it again.
    if (best.trips == 1 || length % best.length != 0 || length >= best.length * best.trips) {
      Loop loop = with_length(first, length);
      if (loop.length * loop.trips > best.length * best.trips) best = std::move(loop);
    }
    like = next_like_[like];
  }
  return best;
}

}  // namespace tilesim
