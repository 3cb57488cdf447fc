#pragma once

#include <vector>

#include "isa/program/memory_map.h"
#include "models/memory/in_flight.h"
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

  void submit(const Burst& burst) override {
    completions_.add({book(burst.request, burst.address, burst.bytes, burst.is_write), burst.tag});
  }
  std::optional<Completion> complete(Cycles until) override { return completions_.take(until); }
  [[nodiscard]] Cycles latency(Address address, bool is_write) const override {
    return map_.route(address, is_write).latency;
  }

  [[nodiscard]] bool one_route(AddressRange range, bool is_write) const {
    return map_.one_route(range, is_write);
  }

  /// Returns the cycle at which a burst that is requested at `request` is complete.
  Cycles book(Cycles request, Address address, int64_t bytes, bool is_write) {
    const Route& route = map_.route(address, is_write);
    return paths_[route.path].book(route, request, address, bytes);
  }

  /// Runs of bytes on one route, at even steps and not adjacent. Each is cut into bursts.
  struct Series {
    Address first;
    int64_t length;
    int64_t runs;
    int64_t stride;
    int64_t burst;
    bool is_write;
  };

  /// Books the bursts that are requested by `until`, and returns their bytes. Once their times
  /// repeat, whole periods are skipped, so the host's time does not grow with the series.
  int64_t book(const Series& series, RequestWindow& requests, Cycles until);

 private:
  struct Path {
    Cycles free;
    /// A burst that goes on from here can use what the last one left of its last cycle.
    Address next;
    int64_t spare = 0;
    /// The last burst's, which saves a division.
    int64_t beats = 0;

    // These two are in units that make both a byte and a cycle whole.
    static int64_t work_of(const Route& route, int64_t bytes) {
      return bytes * route.stored * Rate::kOne;
    }
    static int64_t per_cycle(const Route& route) {
      return route.bytes_per_cycle.thousandths * Route::kPlain;
    }

    Cycles book(const Route& route, Cycles request, Address address, int64_t bytes) {
      const Cycles ready = request + route.latency;
      const int64_t work = work_of(route, bytes) - (address == next && ready < free ? spare : 0);
      spare = beats * per_cycle(route) - work;
      if (spare < 0 || spare >= per_cycle(route)) {
        beats = ceil_div(work, per_cycle(route));
        spare = beats * per_cycle(route) - work;
      }
      next = address + bytes;
      return free = std::max(ready, free) + Cycles(beats);
    }
  };

  class SeriesBooking;

  MemoryMap map_;
  std::array<Path, kPathCount> paths_;
  Completions completions_;
};

}  // namespace tilesim
