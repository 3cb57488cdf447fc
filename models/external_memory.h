#pragma once

#include "models/clock.h"  // before the TLM headers, which need dynamic processes

#include <tlm_utils/simple_target_socket.h>

#include "isa/base/bytes.h"
#include "models/channel.h"

namespace tilesim {

/// A TLM-2.0 memory over bytes that the caller owns, with the timing of `Channel`.
class ExternalMemory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<ExternalMemory> socket{"socket"};

  ExternalMemory(const sc_core::sc_module_name& name, ByteSpan bytes, MemoryMap map, Clock clock,
                 bool grant_dmi = true);

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& payload);
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi);

  /// Moves the bytes if they all lie in the memory.
  bool access(const tlm::tlm_generic_payload& payload);

  ByteSpan bytes_;
  Channel channel_;
  Clock clock_;
  bool grant_dmi_;
};

}  // namespace tilesim
