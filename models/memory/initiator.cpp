#include "models/memory/initiator.h"

namespace tilesim {
namespace {

tlm::tlm_command command_for(bool is_write) {
  return is_write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND;
}

bool covers(const tlm::tlm_dmi& grant, bool is_write, uint64_t address, uint64_t bytes) {
  return (is_write ? grant.is_write_allowed() : grant.is_read_allowed()) &&
         grant.get_start_address() <= address && address + (bytes - 1) <= grant.get_end_address();
}

uint8_t* pointer_to(const tlm::tlm_dmi& grant, uint64_t address) {
  return grant.get_dmi_ptr() + (address - grant.get_start_address());
}

}  // namespace

Initiator::Initiator(tlm::tlm_initiator_socket<>& socket, bool use_dmi)
    : socket_(socket), use_dmi_(use_dmi), transactions_(socket) {
  socket.bind(*this);
}

void Initiator::set_window(uint64_t base, int64_t size) {
  failed_address_.reset();
  on_loss_ = nullptr;
  if (size > 0 && base + (size - 1) < base) {
    throw Fault(Fault::Kind::bad_address, "{} bytes at {:#x} go past the last address", size, base);
  }
  base_ = base;
  size_ = size;
}

bool Initiator::transport(bool is_write, Address address, ByteSpan bytes, sc_core::sc_time& delay) {
  if (!AddressRange{address, address + std::ssize(bytes)}.within(size_)) return false;
  const uint64_t place = base_ + address.value;
  if (copy_directly(is_write, place, bytes, delay)) return true;

  busy_ = true;
  std::optional<std::string> failure = send(is_write, place, bytes, delay);
  busy_ = false;
  if (failure) note_failure(is_write, place, bytes.size(), *failure);
  return !failure;
}

bool Initiator::begin(bool is_write, Address address, ByteSpan bytes, uint64_t tag) {
  if (!AddressRange{address, address + std::ssize(bytes)}.within(size_)) return false;
  transactions_.begin(is_write, base_ + address.value, bytes, tag);
  return true;
}

void Initiator::note_failure(bool is_write, uint64_t place, size_t bytes,
                             std::string_view failure) {
  if (failed_address_) return;
  failed_address_ = place;
  failure_ = fmt::format("the bus answered a {} of {} bytes at {:#x} with {}",
                         is_write ? "write" : "read", bytes, place, failure);
}

Fault Initiator::refusal(bool is_write, Address address) const {
  if (failed_address_) return {Fault::Kind::bus_error, "{}", failure_};
  return {Fault::Kind::bad_address,
          "memory refused a {} at {:#x}; the program's memory ends at {:#x}",
          is_write ? "write" : "read", address.value, size_};
}

bool Initiator::copy_directly(bool is_write, uint64_t address, ByteSpan bytes,
                              sc_core::sc_time& delay) {
  const auto grant = std::ranges::find_if(grants_, [&](const tlm::tlm_dmi& one) {
    return covers(one, is_write, address, bytes.size());
  });
  if (grant == grants_.end()) return false;
  uint8_t* there = pointer_to(*grant, address);
  std::memcpy(is_write ? there : bytes.data(), is_write ? bytes.data() : there, bytes.size());
  // The standard's latencies are for each byte.
  delay += static_cast<double>(bytes.size()) *
           (is_write ? grant->get_write_latency() : grant->get_read_latency());
  return true;
}

std::optional<std::string> Initiator::send(bool is_write, uint64_t address, ByteSpan bytes,
                                           sc_core::sc_time& delay) {
  payload_.set_command(command_for(is_write));
  payload_.set_address(address);
  payload_.set_data_ptr(bytes.data());
  payload_.set_data_length(bytes.size());
  payload_.set_streaming_width(bytes.size());
  payload_.set_dmi_allowed(false);
  payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  try {
    socket_->b_transport(payload_, delay);
    if (payload_.is_response_error()) return payload_.get_response_string();
    if (use_dmi_ && payload_.is_dmi_allowed()) {
      // Keeping only what would have served this burst means that no grant is kept twice.
      const std::optional<tlm::tlm_dmi> grant = ask_for_dmi(is_write, address, nullptr);
      if (grant && covers(*grant, is_write, address, bytes.size())) grants_.push_back(*grant);
    }
  } catch (const sc_core::sc_unwind_exception&) {
    throw;
  } catch (const std::exception& error) {  // such as that of SC_REPORT_ERROR
    return fmt::format("an exception: {}", error.what());
  } catch (...) {
    return "an exception";
  }
  return std::nullopt;
}

std::optional<tlm::tlm_dmi> Initiator::ask_for_dmi(bool is_write, uint64_t address,
                                                   TimingRequest* request) {
  tlm::tlm_generic_payload payload;
  payload.set_command(command_for(is_write));
  payload.set_address(address);
  payload.set_extension(request);
  tlm::tlm_dmi grant;
  try {
    const bool granted = socket_->get_direct_mem_ptr(payload, grant);
    payload.clear_extension<TimingRequest>();
    return granted ? std::optional(grant) : std::nullopt;
  } catch (...) {
    payload.clear_extension<TimingRequest>();  // or the payload would delete it
    throw;
  }
}

Initiator::Direct Initiator::ask_for_timing(std::function<void()> on_loss) {
  if (!use_dmi_ || size_ == 0) return {};
  TimingRequest request;
  const std::optional<tlm::tlm_dmi> grant = ask_for_dmi(false, base_, &request);
  if (!grant || request.timing == nullptr || !grant->is_read_write_allowed() ||
      !covers(*grant, false, base_, size_)) {
    return {};
  }
  on_loss_ = std::move(on_loss);
  return {ByteSpan(pointer_to(*grant, base_), size_), request.timing, request.lent};
}

void Initiator::invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) {
  std::erase_if(grants_, [&](const tlm::tlm_dmi& grant) {
    return grant.get_start_address() <= last && first <= grant.get_end_address();
  });
  if (on_loss_) std::exchange(on_loss_, nullptr)();
}

tlm::tlm_sync_enum Initiator::nb_transport_bw(tlm::tlm_generic_payload& payload,
                                              tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  return transactions_.on_phase(payload, phase, delay);
}

}  // namespace tilesim
