#pragma once

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>

#include <algorithm>
#include <vector>

/// Joins any number of initiators to targets that each have a range of addresses. All share one
/// data path, which transactions take in the order of their arrival.
class Bus : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_target_socket<Bus> initiators{"initiators"};

  /// The data path moves `width` bytes in each `beat`.
  Bus(const sc_core::sc_module_name& name, unsigned width, const sc_core::sc_time& beat)
      : sc_module(name), width_(width), beat_(beat) {
    initiators.register_b_transport(this, &Bus::b_transport);
    initiators.register_transport_dbg(this, &Bus::transport_dbg);
    initiators.register_get_direct_mem_ptr(this, &Bus::get_direct_mem_ptr);
    targets_.register_invalidate_direct_mem_ptr(this, &Bus::invalidate_direct_mem_ptr);
  }

  void map(tlm::tlm_target_socket<>& target, uint64_t base, uint64_t size) {
    targets_.bind(target);
    ranges_.push_back({base, size});
  }

 private:
  struct Range {
    uint64_t base;
    uint64_t size;
  };

  /// Makes the address the target's own. Returns the target, or -1.
  int decode(tlm::tlm_generic_payload& payload) const {
    for (size_t i = 0; i < ranges_.size(); ++i) {
      const uint64_t offset = payload.get_address() - ranges_[i].base;
      if (offset >= ranges_[i].size) continue;
      payload.set_address(offset);
      return static_cast<int>(i);
    }
    return -1;
  }

  void b_transport(int /*initiator*/, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    const int target = decode(payload);
    if (target < 0) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    const sc_core::sc_time arrival = sc_core::sc_time_stamp() + delay;
    const sc_core::sc_time start = std::max(arrival, free_);
    const unsigned beats = (payload.get_data_length() + width_ - 1) / width_;
    free_ = start + beats * beat_;
    delay += free_ - arrival;
    targets_[target]->b_transport(payload, delay);
  }

  unsigned transport_dbg(int /*initiator*/, tlm::tlm_generic_payload& payload) {
    const int target = decode(payload);
    return target < 0 ? 0 : targets_[target]->transport_dbg(payload);
  }

  bool get_direct_mem_ptr(int /*initiator*/, tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
    const int target = decode(payload);
    if (target < 0) return false;
    const bool granted = targets_[target]->get_direct_mem_ptr(payload, dmi);
    dmi.set_start_address(outside(target, dmi.get_start_address()));
    dmi.set_end_address(outside(target, dmi.get_end_address()));
    return granted;
  }

  void invalidate_direct_mem_ptr(int target, sc_dt::uint64 first, sc_dt::uint64 last) {
    for (int i = 0, count = static_cast<int>(initiators.size()); i < count; ++i) {
      initiators[i]->invalidate_direct_mem_ptr(outside(target, first), outside(target, last));
    }
  }

  [[nodiscard]] uint64_t outside(int target, uint64_t offset) const {
    return ranges_[target].base + std::min(offset, ranges_[target].size - 1);
  }

  tlm_utils::multi_passthrough_initiator_socket<Bus> targets_{"targets"};
  std::vector<Range> ranges_;
  unsigned width_;
  sc_core::sc_time beat_;
  sc_core::sc_time free_;
};
