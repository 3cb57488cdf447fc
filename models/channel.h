#pragma once

#include <tlm>

#include "isa/program/memory_map.h"

namespace tilesim {

/// The timing of external memory: a fixed latency, then a data path that bursts take in the order
/// of their requests. Rows, refresh and turnaround are left out.
class Channel {
 public:
  explicit Channel(MemoryMap map) : map_(std::move(map)) {}

  [[nodiscard]] Cycles latency(Address address, bool is_write) const {
    return map_.route(address, is_write).latency;
  }

  /// Returns the cycle at which a burst that is requested at `request` is complete.
  Cycles book(Cycles request, Address address, int64_t bytes, bool is_write) {
    const Route& route = map_.route(address, is_write);
    Path& path = paths_[route.path];
    const Cycles ready = request + route.latency;
    // In units that make both a byte and a cycle whole.
    const int64_t per_cycle = route.bytes_per_cycle.thousandths * Route::kPlain;
    const int64_t spare = address == path.next && ready < path.free ? path.spare : 0;
    const int64_t work = bytes * route.stored * Rate::kOne - spare;
    const Cycles beats(ceil_div(work, per_cycle));
    path = {std::max(ready, path.free) + beats, address + bytes, beats.count * per_cycle - work};
    return path.free;
  }

 private:
  struct Path {
    Cycles free;
    /// A burst that goes on from here can use what the last one left of its last cycle.
    Address next;
    int64_t spare = 0;
  };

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
