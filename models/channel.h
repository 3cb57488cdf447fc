#pragma once

#include <tlm>

#include "isa/settings/settings.h"

namespace tilesim {

/// The timing of external memory: a fixed latency, then one data path that reads and writes take
/// in the order of their requests. Rows, refresh and turnaround are left out.
class Channel {
 public:
  explicit Channel(const Settings::Memory& settings) : settings_(settings) {}

  [[nodiscard]] Cycles latency() const { return settings_.latency; }

  /// Returns the cycle at which a burst that is requested at `request` is complete.
  Cycles book(Cycles request, int64_t bytes) {
    const Cycles first_beat = std::max(request + settings_.latency, free_);
    return free_ = first_beat + Cycles(ceil_div(bytes, settings_.bytes_per_cycle));
  }

 private:
  Settings::Memory settings_;
  Cycles free_;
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
