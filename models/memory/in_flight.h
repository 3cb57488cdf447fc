#pragma once

// What a memory keeps of the bursts that it has yet to answer.

#include <queue>
#include <vector>

#include "models/interfaces/memory_timing.h"

namespace tilesim {

/// Entries under small numbers, which can serve as the tags of requests to the next memory.
template <class Entry>
class Tickets {
 public:
  uint32_t add(Entry entry) {
    if (free_.empty()) {
      entries_.push_back(std::move(entry));
      return entries_.size() - 1;
    }
    const uint32_t ticket = free_.back();
    free_.pop_back();
    entries_[ticket] = std::move(entry);
    return ticket;
  }
  Entry& operator[](uint64_t ticket) { return entries_[ticket]; }
  Entry take(uint64_t ticket) {
    free_.push_back(ticket);
    return std::move(entries_[ticket]);
  }

 private:
  std::vector<Entry> entries_;
  std::vector<uint32_t> free_;
};

/// Answers whose cycles are known.
class Completions {
 public:
  void add(Completion completion) { all_.push(completion); }
  /// The cycle of the earliest, or `until` if that comes first.
  [[nodiscard]] Cycles next(Cycles until) const {
    return all_.empty() ? until : std::min(until, all_.top().at);
  }
  std::optional<Completion> take(Cycles until) {
    if (all_.empty() || all_.top().at > until) return std::nullopt;
    const Completion earliest = all_.top();
    all_.pop();
    return earliest;
  }

 private:
  struct Later {
    bool operator()(const Completion& a, const Completion& b) const {
      return a.at != b.at ? a.at > b.at : a.tag > b.tag;
    }
  };

  std::priority_queue<Completion, std::vector<Completion>, Later> all_;
};

/// Wires that bytes cross in turn. A burst that is waiting gets what the one before has left of a
/// cycle.
class DataPath {
 public:
  explicit DataPath(Rate rate) : rate_(rate) {}

  /// The first cycle with room for more bytes.
  [[nodiscard]] Cycles free() const { return free_; }
  /// Returns when they have crossed.
  Cycles carry(Cycles ready, int64_t bytes) {
    const int64_t work = bytes * Rate::kOne + (ready > free_ ? 0 : used_);
    free_ = std::max(ready, free_) + Cycles(work / rate_.thousandths);
    used_ = work % rate_.thousandths;
    return free_ + Cycles(used_ > 0 ? 1 : 0);
  }

 private:
  Rate rate_;
  Cycles free_;
  int64_t used_ = 0;  // of that cycle, in thousandths of a byte
};

}  // namespace tilesim
