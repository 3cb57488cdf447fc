#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <tlm>
#include <tuple>
#include <utility>
#include <vector>

/// Sits between two sockets, and reports an error when either side breaks a rule of the TLM-2.0
/// base protocol (IEEE 1666-2011, clauses 11, 14 and 15) for blocking transport, DMI or debug.
/// Nothing in this platform is non-blocking, so such a call is an error too.
class ProtocolChecker : public sc_core::sc_module,
                        private tlm::tlm_fw_transport_if<>,
                        private tlm::tlm_bw_transport_if<> {
 public:
  tlm::tlm_target_socket<> in{"in"};
  tlm::tlm_initiator_socket<> out{"out"};

  explicit ProtocolChecker(const sc_core::sc_module_name& name) : sc_module(name) {
    in.bind(*this);
    out.bind(*this);
  }

  [[nodiscard]] int64_t transactions() const { return transactions_; }

 private:
  using Payload = tlm::tlm_generic_payload;

  void require(bool holds, const char* rule) const {
    if (!holds) SC_REPORT_FATAL(name(), rule);
  }

  /// All that only the initiator may set.
  static auto fixed_part(const Payload& payload) {
    const uint8_t* data = payload.get_data_ptr();
    const uint8_t* enables = payload.get_byte_enable_ptr();
    const unsigned enabled = enables != nullptr ? payload.get_byte_enable_length() : 0;
    std::vector<const void*> extensions;
    for (unsigned i = 0; i < tlm::max_num_extensions() && !payload.has_mm(); ++i) {
      extensions.push_back(payload.get_extension(i));
    }
    return std::tuple(
        payload.get_command(), data, payload.get_data_length(), payload.get_streaming_width(),
        enables, std::vector(enables, enables + enabled), payload.get_gp_option(), payload.has_mm(),
        std::vector(data, data + (payload.is_write() ? payload.get_data_length() : 0)), extensions);
  }

  void check_request(const Payload& payload) const {
    if (payload.get_command() != tlm::TLM_IGNORE_COMMAND) {
      require(payload.get_data_ptr() != nullptr, "the data pointer is null");
      require(payload.get_data_length() > 0, "the data length is 0");
    }
    require(payload.get_byte_enable_ptr() == nullptr || payload.get_byte_enable_length() > 0,
            "there are byte enables of length 0");
    require(payload.get_streaming_width() > 0, "the streaming width is 0");
    require(!payload.is_dmi_allowed(), "the DMI hint is not cleared");
    require(payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE,
            "the response is not cleared");
    require(payload.get_gp_option() == tlm::TLM_MIN_PAYLOAD, "the option is not TLM_MIN_PAYLOAD");
    require(!payload.has_mm() || payload.get_ref_count() > 0, "the reference count is 0");
  }

  void b_transport(Payload& payload, sc_core::sc_time& delay) override {
    const sc_core::sc_process_handle caller = sc_core::sc_get_current_process_handle();
    require(caller.proc_kind() != sc_core::SC_METHOD_PROC_, "b_transport is called by a method");
    require(under_way_.insert(&payload).second, "the payload is already in use");
    check_request(payload);
    const sc_core::sc_time start = sc_core::sc_time_stamp() + delay;
    require(std::exchange(latest_[caller], start) <= start, "a process goes back in time");
    const auto sent = fixed_part(payload);

    out->b_transport(payload, delay);

    require(payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE, "there is no response");
    require(fixed_part(payload) == sent, "the initiator's part of the payload has changed");
    require(sc_core::sc_time_stamp() + delay >= start, "the response precedes the request");
    under_way_.erase(&payload);
    ++transactions_;
  }

  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override {
    require(payload.is_read() || payload.is_write(), "DMI is asked for with no command");
    require(dmi.get_dmi_ptr() == nullptr && dmi.is_none_allowed() && dmi.get_start_address() == 0 &&
                dmi.get_end_address() == UINT64_MAX &&
                dmi.get_read_latency() + dmi.get_write_latency() == sc_core::SC_ZERO_TIME,
            "the DMI descriptor is not initialised");
    const uint64_t address = payload.get_address();
    const bool granted = out->get_direct_mem_ptr(payload, dmi);
    require(!granted || (dmi.get_dmi_ptr() != nullptr && dmi.get_start_address() <= address &&
                         address <= dmi.get_end_address()),
            "the DMI grant does not hold the address");
    return granted;
  }

  unsigned transport_dbg(Payload& payload) override {
    require(payload.get_data_length() == 0 || payload.get_data_ptr() != nullptr,
            "the data pointer is null");
    const auto sent = fixed_part(payload);
    const uint64_t delta = sc_core::sc_delta_count();
    const unsigned moved = out->transport_dbg(payload);
    require(moved <= payload.get_data_length(), "more bytes are moved than were asked for");
    require(fixed_part(payload) == sent, "the initiator's part of the payload has changed");
    require(sc_core::sc_delta_count() == delta, "a debug access takes time");
    return moved;
  }

  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override {
    require(first <= last, "the range of an invalidation is reversed");
    in->invalidate_direct_mem_ptr(first, last);
  }

  tlm::tlm_sync_enum nb_transport_fw(Payload&, tlm::tlm_phase&, sc_core::sc_time&) override {
    require(false, "nb_transport_fw is called");
    return tlm::TLM_COMPLETED;
  }
  tlm::tlm_sync_enum nb_transport_bw(Payload&, tlm::tlm_phase&, sc_core::sc_time&) override {
    require(false, "nb_transport_bw is called");
    return tlm::TLM_COMPLETED;
  }

  std::set<const Payload*> under_way_;
  std::map<sc_core::sc_process_handle, sc_core::sc_time> latest_;
  int64_t transactions_ = 0;
};
