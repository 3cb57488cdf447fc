#pragma once

#include <deque>

#include "isa/config/settings.h"
#include "models/memory/in_flight.h"

namespace tilesim {

/// A link of limited width between the cores and memory, with wires for each direction. A write
/// reaches memory as it begins to cross, and a read's data crosses once memory has given all of it.
/// Whenever a direction is free, its arbiter picks one of the cores that wait.
///
/// Addresses take no time on it, and there is no network of routers.
class Interconnect final : public MemoryTiming {
 public:
  Interconnect(const Settings::Interconnect& settings, MemoryTiming& memory);

  void submit(const Burst& burst) override;
  std::optional<Completion> complete(Cycles until) override;
  [[nodiscard]] Cycles latency(Address address, bool is_write) const override {
    return memory_.latency(address, is_write);
  }

 private:
  /// In both of these a burst's `request` is when it is ready for its next step.
  struct Direction {
    DataPath path;
    std::vector<std::deque<Burst>> waiting;  // by core
    size_t last = 0;
    /// When the arbiter picks next.
    Cycles grant = kNever;
  };

  static void enqueue(Direction& direction, const Burst& burst);
  void grant(Direction& direction);
  void send(const Burst& burst, Cycles now, Cycles crossed);

  Arbitration arbitration_;
  MemoryTiming& memory_;
  Direction reads_;
  Direction writes_;
  Tickets<Burst> in_memory_;
  int64_t in_flight_ = 0;
  Completions completions_;
};

}  // namespace tilesim
