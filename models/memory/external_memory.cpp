#include "models/memory/external_memory.h"

namespace tilesim {

ExternalMemory::ExternalMemory(const sc_core::sc_module_name& name, ByteSpan bytes, Clock clock,
                               bool grant_dmi, LentConstants* lent)
    : sc_module(name), bytes_(bytes), clock_(clock), grant_dmi_(grant_dmi), lent_(lent) {
  socket.register_b_transport(this, &ExternalMemory::b_transport);
  socket.register_transport_dbg(this, &ExternalMemory::transport_dbg);
  socket.register_get_direct_mem_ptr(this, &ExternalMemory::get_direct_mem_ptr);
}

bool ExternalMemory::access(const tlm::tlm_generic_payload& payload) {
  const uint64_t address = payload.get_address();
  const size_t length = payload.get_data_length();
  if (address >= bytes_.size() || length > bytes_.size() - address) return false;
  if (bytes_.data() == nullptr) return true;
  const Address first(static_cast<int64_t>(address));
  if (lent_ != nullptr) lent_->copy_in({first, first + static_cast<int64_t>(length)});
  if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &bytes_[address], length);
  if (payload.is_write()) std::memcpy(&bytes_[address], payload.get_data_ptr(), length);
  return true;
}

void ExternalMemory::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  if (payload.get_byte_enable_ptr() != nullptr) {
    payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  } else if (payload.get_streaming_width() < payload.get_data_length()) {
    payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  } else if (!access(payload)) {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  } else {
    const Cycles request = clock_.cycles(sc_core::sc_time_stamp() + delay);
    const Address address(static_cast<int64_t>(payload.get_address()));
    timing->submit({request, address, payload.get_data_length(), payload.is_write()});
    delay = clock_.until(timing->complete(kNever).value().at);
    payload.set_dmi_allowed(grant_dmi_);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }
}

unsigned ExternalMemory::transport_dbg(tlm::tlm_generic_payload& payload) {
  return access(payload) ? payload.get_data_length() : 0;
}

bool ExternalMemory::get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
  if (!grant_dmi_ || payload.get_address() >= bytes_.size()) return false;
  if (auto* request = payload.get_extension<TimingRequest>()) {
    request->timing = timing[0];
    request->lent = lent_;
  } else if (bytes_.data() == nullptr) {
    return false;
  } else if (lent_ != nullptr) {
    lent_->copy_in({Address(0), Address(std::ssize(bytes_))});
  }
  dmi.set_dmi_ptr(bytes_.data());
  dmi.set_start_address(0);
  dmi.set_end_address(bytes_.size() - 1);
  dmi.allow_read_write();
  const Address address(static_cast<int64_t>(payload.get_address()));
  dmi.set_read_latency(clock_.time(timing->latency(address, false)));
  dmi.set_write_latency(clock_.time(timing->latency(address, true)));
  return true;
}

}  // namespace tilesim
