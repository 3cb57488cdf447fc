#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <vector>

/// A memory that answers after a fixed latency. It starts with rubbish in it, as real ones do.
class Memory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Memory> socket{"socket"};

  Memory(const sc_core::sc_module_name& name, size_t size, const sc_core::sc_time& latency)
      : sc_module(name), bytes_(size, 0xEE), latency_(latency) {
    socket.register_b_transport(this, &Memory::b_transport);
    socket.register_transport_dbg(this, &Memory::move);
  }

 protected:
  virtual void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    const unsigned length = payload.get_data_length();
    payload.set_response_status(
        payload.get_byte_enable_ptr() != nullptr ? tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE
        : payload.get_streaming_width() < length ? tlm::TLM_BURST_ERROR_RESPONSE
        : move(payload) < length                 ? tlm::TLM_ADDRESS_ERROR_RESPONSE
                                                 : tlm::TLM_OK_RESPONSE);
    delay += latency_;
  }

  std::vector<uint8_t>& bytes() { return bytes_; }

 private:
  unsigned move(tlm::tlm_generic_payload& payload) {
    const uint64_t address = payload.get_address();
    const unsigned length = payload.get_data_length();
    if (address > bytes_.size() || length > bytes_.size() - address) return 0;
    if (payload.is_read()) std::copy_n(bytes_.data() + address, length, payload.get_data_ptr());
    if (payload.is_write()) std::copy_n(payload.get_data_ptr(), length, bytes_.data() + address);
    return length;
  }

  std::vector<uint8_t> bytes_;
  sc_core::sc_time latency_;
};
