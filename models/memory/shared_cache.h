#pragma once

#include <deque>

#include "isa/config/settings.h"
#include "models/interfaces/memory_stats.h"
#include "models/memory/in_flight.h"

namespace tilesim {

/// The timing of a set-associative, write-back cache. It holds tags and no bytes. A write takes a
/// line too, and fetches it unless it covers all of it, but waits only for a place among the misses
/// in flight. Dirty lines stay when the run ends.
///
/// It has one port, no banks and no prefetcher.
class SharedCache final : public MemoryTiming {
 public:
  /// Throws an InputError unless the size is a whole number of sets.
  SharedCache(const Settings::Cache& settings, MemoryTiming& memory);

  /// Before the run: leaves the lines as reading the range would.
  void warm_up(AddressRange range);

  void submit(const Burst& burst) override;
  std::optional<Completion> complete(Cycles until) override;
  [[nodiscard]] Cycles latency(Address /*address*/, bool /*is_write*/) const override {
    return settings_.latency;
  }

  [[nodiscard]] const CacheStats& stats() const { return stats_; }

 private:
  struct Line {
    int64_t number = -1;
    int64_t used = 0;
    bool dirty = false;
    /// The miss that is fetching it.
    std::optional<uint32_t> fill;
  };
  /// A request to memory. The burst that caused it waits until it is sent, and readers of the line
  /// until it is answered.
  struct Miss {
    Burst burst;
    uint32_t cause;
    std::vector<uint32_t> readers;
  };
  struct Pending {
    Burst burst;
    int64_t waits;
  };

  /// The line with this number, or else the one to replace.
  Line& line_for(int64_t number);
  void access(int64_t number, const Burst& burst, uint32_t ticket);
  uint32_t add_miss(int64_t number, bool is_write, const Burst& cause, uint32_t ticket);
  void send_misses(Cycles now);
  /// Returns whether memory has an answer by then.
  bool take_answer(Cycles until);
  void release(uint32_t ticket, Cycles now);

  Settings::Cache settings_;
  MemoryTiming& memory_;
  std::vector<Line> lines_;  // set by set
  int64_t uses_ = 0;
  DataPath port_;

  Tickets<Pending> pending_;
  Tickets<Miss> misses_;
  std::deque<uint32_t> unsent_;
  int64_t in_flight_ = 0;
  Completions completions_;
  CacheStats stats_;
};

}  // namespace tilesim
