#pragma once

#include "isa/program/lent_constants.h"
#include "models/interfaces/memory_timing.h"  // before TLM, which needs dynamic processes

#include <tlm>

namespace tilesim {

/// Goes with a request for direct memory access, which would otherwise hide contention. A memory
/// that fills it in lets the initiator submit its bursts itself. Any target may ignore it.
struct TimingRequest : tlm::tlm_extension<TimingRequest> {
  MemoryTiming* timing = nullptr;
  /// If there are any, the granted bytes are accessed through them.
  LentConstants* lent = nullptr;

  [[nodiscard]] tlm::tlm_extension_base* clone() const override { return new TimingRequest(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    timing = static_cast<const TimingRequest&>(other).timing;
    lent = static_cast<const TimingRequest&>(other).lent;
  }
};

}  // namespace tilesim
