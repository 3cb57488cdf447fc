#pragma once

#include <tlm>

#include "isa/program/memory_map.h"

namespace tilesim {

/// The timing of external memory: a fixed latency, then a data path that bursts take in the order
/// of their requests. Rows, refresh and turnaround are left out.
class Channel {
  struct Path {
    Cycles free;
    /// A burst that goes on from here can use what the last one left of its last cycle.
    Address next;
    int64_t spare = 0;
  };

 public:
  /// Books one burst after another on one route. While it lasts it has the path to itself, so that
  /// the host can keep all of it in registers.
  class Booking {
   public:
    Booking(const Route& route, Path& path)
        : latency_(route.latency),
          // In units that make both a byte and a cycle whole.
          per_cycle_(route.bytes_per_cycle.thousandths * Route::kPlain),
          per_byte_(route.stored * Rate::kOne),
          path_(path),
          home_(path) {}
    Booking(const Booking&) = delete;
    Booking& operator=(const Booking&) = delete;
    ~Booking() { home_ = path_; }

    /// Returns the cycle at which a burst that is requested at `request` is complete.
    Cycles book(Cycles request, Address address, int64_t bytes) {
      const Cycles ready = request + latency_;
      const bool continues = path_.spare != 0 && address == path_.next && ready < path_.free;
      const int64_t work = bytes * per_byte_ - (continues ? path_.spare : 0);
      if (work != work_) {  // most bursts are like the last, and a division is slow
        work_ = work;
        beats_ = Cycles(ceil_div(work, per_cycle_));
        path_.spare = beats_.count * per_cycle_ - work;
      }
      path_.next = address + bytes;
      return path_.free = std::max(ready, path_.free) + beats_;
    }

   private:
    Cycles latency_;
    int64_t per_cycle_;
    int64_t per_byte_;
    Path path_;
    Path& home_;
    int64_t work_ = INT64_MIN;
    Cycles beats_;
  };

  explicit Channel(MemoryMap map) : map_(std::move(map)) {}

  [[nodiscard]] const MemoryMap& map() const { return map_; }
  /// For the route that `address` takes.
  Booking booking(Address address, bool is_write) {
    const Route& route = map_.route(address, is_write);
    return {route, paths_[route.path]};
  }

 private:
  MemoryMap map_;
  std::array<Path, kPathCount> paths_;
};

/// Goes with a request for direct memory access, which would otherwise hide contention. A memory
/// that fills it in lets the initiator book its bursts itself. Any target may ignore it.
struct ChannelRequest : tlm::tlm_extension<ChannelRequest> {
  Channel* channel = nullptr;

  [[nodiscard]] tlm::tlm_extension_base* clone() const override {
    return new ChannelRequest(*this);
  }
  void copy_from(const tlm::tlm_extension_base& other) override {
    channel = static_cast<const ChannelRequest&>(other).channel;
  }
};

}  // namespace tilesim
