#pragma once

#include <optional>

#include "models/interfaces/clock.h"

namespace tilesim {

struct Burst {
  Cycles request;
  Address address;
  int64_t bytes = 0;
  bool is_write = false;
  /// The requester's own; it comes back in the completion.
  uint64_t tag = 0;
  /// Which DMA engine or parameter loader of the system sends it, and that one's core.
  size_t requester = 0;
  size_t core = 0;
};

struct Completion {
  Cycles at;
  uint64_t tag = 0;
};

/// When a memory answers its bursts. It may hold many and serve them in any order, so a burst's
/// time is not known when it is submitted. It has no process: the requester moves its time on, and
/// no burst costs an event.
class MemoryTiming : public virtual sc_core::sc_interface {
 public:
  /// The burst is complete after the cycle of its request. One that is requested before the last
  /// completion, as over a blocking transport, may be taken to arrive only then.
  virtual void submit(const Burst& burst) = 0;
  /// Runs on to the next completion, but not past `until`. No further burst will be requested
  /// before the earlier of those two. With `kNever` there is a completion unless nothing is
  /// outstanding.
  virtual std::optional<Completion> complete(Cycles until) = 0;
  /// Of an idle memory, which is all that a DMI grant can state.
  [[nodiscard]] virtual Cycles latency(Address address, bool is_write) const = 0;
};

}  // namespace tilesim
