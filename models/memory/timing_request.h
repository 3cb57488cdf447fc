#pragma once

#include "models/interfaces/memory_timing.h"  // before TLM, which needs dynamic processes

#include <tlm>

namespace tilesim {

/// Goes with a request for direct memory access, which would otherwise hide contention. A memory
/// that fills it in lets the initiator submit its bursts itself. Any target may ignore it.
struct TimingRequest : tlm::tlm_extension<TimingRequest> {
  MemoryTiming* timing = nullptr;

  [[nodiscard]] tlm::tlm_extension_base* clone() const override { return new TimingRequest(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    timing = static_cast<const TimingRequest&>(other).timing;
  }
};

}  // namespace tilesim
