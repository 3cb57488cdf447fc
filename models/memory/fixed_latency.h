#pragma once

#include <vector>

#include "isa/program/memory_map.h"
#include "models/interfaces/memory_timing.h"
#include "models/memory/request_window.h"

namespace tilesim {

/// The timing of a simple memory: a fixed latency, then a data path that bursts take in the order
/// of their requests. Rows, refresh and turnaround are left out.
///
/// No later burst can change an earlier one's time, so `book` gives that at once. A requester that
/// knows this class can use it in place of `submit` and `complete`.
class FixedLatency final : public MemoryTiming {
 public:
  explicit FixedLatency(MemoryMap map) : map_(std::move(map)) {}

  void submit(const Burst& burst) override;
  std::optional<Completion> complete(Cycles until) override;
  [[nodiscard]] Cycles latency(Address address, bool is_write) const override {
    return map_.route(address, is_write).latency;
  }

  [[nodiscard]] bool one_route(AddressRange range, bool is_write) const {
    return map_.one_route(range, is_write);
  }

  /// Returns the cycle at which a burst that is requested at `request` is complete.
  Cycles book(Cycles request, Address address, int64_t bytes, bool is_write) {
    const Route& route = map_.route(address, is_write);
    Path& path = paths_[route.path];
    const Cycles ready = request + route.latency;
    const bool continues = path.spare != 0 && address == path.next && ready < path.free;
    const Cycles beats = path.carry(route, bytes, continues ? path.spare : 0);
    path.next = address + bytes;
    return path.free = std::max(ready, path.free) + beats;
  }

  /// Bursts of one size on one route, at even steps.
  struct Series {
    Address first;
    int64_t stride;
    int64_t bytes;
    int64_t count;
    bool is_write;
  };
  /// Books the bursts that are requested by `until`, and returns how many those are. It books none
  /// unless all take the same time, which they do if none shares a cycle with the one before.
  int64_t book(const Series& series, RequestWindow& requests, Cycles until) {
    const Route& route = map_.route(series.first, series.is_write);
    Path& path = paths_[route.path];
    Path after = path;
    const Cycles beats = after.carry(route, series.bytes, 0);
    if ((path.spare != 0 && series.first == path.next) ||
        (after.spare != 0 && series.stride == series.bytes) || requests.next > until) {
      return 0;
    }
    // Copies, which the host can keep in registers.
    RequestWindow own = requests;
    const Cycles latency = route.latency;
    Cycles free = path.free;
    int64_t count = 0;
    for (const int64_t most = series.count; count < most && own.next <= until; ++count) {
      free = std::max(own.next + latency, free) + beats;
      own.send(free);
    }
    requests = own;
    path = after;
    path.free = free;
    path.next = series.first + (count - 1) * series.stride + series.bytes;
    return count;
  }

 private:
  struct Path {
    Cycles free;
    /// A burst that goes on from here can use what the last one left of its last cycle.
    Address next;
    int64_t spare = 0;

    /// The further cycles that a burst needs when it has the use of `given`.
    Cycles carry(const Route& route, int64_t bytes, int64_t given) {
      // In units that make both a byte and a cycle whole.
      const int64_t per_cycle = route.bytes_per_cycle.thousandths * Route::kPlain;
      const int64_t work = bytes * route.stored * Rate::kOne - given;
      const int64_t beats = ceil_div(work, per_cycle);
      spare = beats * per_cycle - work;
      return Cycles(beats);
    }
  };

  MemoryMap map_;
  std::array<Path, kPathCount> paths_;
  /// The latest is first.
  std::vector<Completion> outstanding_;
};

}  // namespace tilesim
