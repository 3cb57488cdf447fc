#pragma once

#include <vector>

#include "models/interfaces/memory_timing.h"

namespace tilesim::test {

/// A memory that reorders: one bank with rows of 1 KiB. It serves one burst at a time, in 2 cycles
/// if its row is open and otherwise in 10, and prefers the oldest that hits the open row.
class OpenRowMemory : public MemoryTiming {
 public:
  void submit(const Burst& burst) override { waiting_.push_back(burst); }

  std::optional<Completion> complete(Cycles until) override {
    if (!serving_ && !waiting_.empty()) {
      // The choice needs all the requests of that cycle.
      const Cycles begin = std::max(free_, waiting_.front().request);
      if (begin < until) choose(begin);
    }
    if (!serving_ || serving_->at > until) return std::nullopt;
    return std::exchange(serving_, std::nullopt);
  }

  [[nodiscard]] Cycles latency(Address /*address*/, bool /*is_write*/) const override {
    return kMiss;
  }

  /// How many bursts have overtaken an older one.
  [[nodiscard]] int64_t reordered() const { return reordered_; }

 private:
  static constexpr Cycles kHit{2};
  static constexpr Cycles kMiss{10};

  static int64_t row_of(const Burst& burst) { return burst.address.value / 1024; }

  void choose(Cycles begin) {
    const auto hit = std::ranges::find_if(waiting_, [&](const Burst& burst) {
      return burst.request <= begin && row_of(burst) == open_row_;
    });
    const auto chosen = hit != waiting_.end() ? hit : waiting_.begin();
    if (chosen != waiting_.begin()) ++reordered_;
    free_ = begin + (chosen == hit ? kHit : kMiss);
    serving_ = {free_, chosen->tag};
    open_row_ = row_of(*chosen);
    waiting_.erase(chosen);
  }

  std::vector<Burst> waiting_;
  std::optional<Completion> serving_;
  Cycles free_;
  int64_t open_row_ = -1;
  int64_t reordered_ = 0;
};

}  // namespace tilesim::test
