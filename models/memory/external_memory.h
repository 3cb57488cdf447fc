#pragma once

#include "models/interfaces/clock.h"  // before the TLM headers, which need dynamic processes

#include <tlm_utils/simple_target_socket.h>

#include "isa/base/bytes.h"
#include "isa/program/lent_constants.h"
#include "models/memory/timing_request.h"

namespace tilesim {

/// A TLM-2.0 memory over bytes that the caller owns, with the timing that is bound to its port.
/// A blocking transport needs its answer at once, so only bursts that come by DMI can be reordered.
/// For a run without values, the bytes need no pointer.
class ExternalMemory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<ExternalMemory> socket{"socket"};
  sc_core::sc_port<MemoryTiming> timing{"timing"};

  ExternalMemory(const sc_core::sc_module_name& name, ByteSpan bytes, Clock clock,
                 bool grant_dmi = true, LentConstants* lent = nullptr);

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& payload);
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi);

  /// Moves the bytes if they all lie in the memory.
  bool access(const tlm::tlm_generic_payload& payload);

  ByteSpan bytes_;
  Clock clock_;
  bool grant_dmi_;
  LentConstants* lent_;
};

}  // namespace tilesim
