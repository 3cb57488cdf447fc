#pragma once

#include <deque>

#include "isa/timing/dram.h"
#include "models/memory/dram_channel.h"
#include "models/memory/fixed_latency.h"

namespace tilesim {

/// A DRAM behind its controllers, on a clock of its own. A request becomes each of the device's
/// aligned bursts that it touches. Each requester has a port, which passes on one request a cycle,
/// in order, and waits while a channel has no room. A write is answered once its channel has it.
///
/// Constants that have a memory of their own pass it by. No read is served from the write buffer.
class Dram final : public MemoryTiming {
 public:
  Dram(const MemoryMap& map, const Settings& machine);

  void submit(const Burst& burst) override;
  std::optional<Completion> complete(Cycles until) override;
  [[nodiscard]] Cycles latency(Address address, bool is_write) const override;

  /// For the time after the last write.
  void stop_batching_writes();
  /// Carries out all that it holds, and returns when the last data has crossed a bus.
  Cycles drain();
  /// Once it has been drained.
  DramStats stats_until(Cycles end);

 private:
  struct Answer {
    uint64_t tag;
    Cycles latency;  // on the way back
    int64_t unanswered;
  };
  /// The bursts from `next` up to `end`, which are yet to enter their channels.
  struct Arrival {
    Cycles at;
    int64_t next;
    int64_t end;
    DramLayout::Place place;  // of the next
    uint32_t ticket;
    bool is_write;
  };
  struct Port {
    size_t number;
    std::deque<Arrival> arrivals;
    Cycles last{-1};
  };

  // Both round up.
  [[nodiscard]] Cycles on_device(Cycles moment) const;
  [[nodiscard]] Cycles on_chip(Cycles moment) const;

  /// Does the next cycle in which anything happens, if that comes before `limit`.
  bool step(Cycles limit);
  void admit(Port& port);
  void answer(uint32_t ticket, Cycles at);

  MemoryMap map_;
  FixedLatency constants_;
  DramLayout layout_;
  /// The two clocks take the same time for so many cycles.
  int64_t device_cycles_;
  int64_t chip_cycles_;

  DramStats stats_;
  std::vector<DramChannel> channels_;
  std::deque<Port> ports_;
  /// Those with arrivals. One that has been served goes to the back.
  std::vector<Port*> turns_;
  Tickets<Answer> accesses_;
  Completions completions_;
  /// On the device's clock, the last cycle that is done.
  Cycles now_{-1};
};

}  // namespace tilesim
