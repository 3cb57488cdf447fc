#include "models/memory/transactions.h"

#include <fmt/core.h>

namespace tilesim {

bool Transactions::may_begin(bool is_write, uint64_t address, ByteView bytes) const {
  if (requesting_ != nullptr || sc_core::sc_time_stamp() < request_ends_) return false;
  return std::ranges::none_of(open_, [&](const Transaction* other) {
    const Response& theirs = other->response;
    if (theirs.is_write != is_write) return false;
    const uint64_t own = is_write ? address : reinterpret_cast<uintptr_t>(bytes.data());
    const uint64_t first =
        is_write ? theirs.address : reinterpret_cast<uintptr_t>(other->destination.data());
    return own < first + theirs.bytes && first < own + bytes.size();
  });
}

void Transactions::begin(bool is_write, uint64_t address, ByteSpan bytes, uint64_t tag) {
  if (spare_.empty()) spare_.push_back(&pool_.emplace_back(static_cast<tlm_mm_interface*>(this)));
  Transaction& one = *open_.emplace_back(spare_.back());
  spare_.pop_back();
  one.acquire();
  one.data.assign(bytes.begin(), bytes.end());
  one.destination = is_write ? ByteSpan() : bytes;
  one.response = {tag, is_write, address, bytes.size()};
  one.answered.reset();
  one.set_command(is_write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
  one.set_address(address);
  one.set_data_ptr(one.data.data());
  one.set_data_length(bytes.size());
  one.set_streaming_width(bytes.size());
  one.set_dmi_allowed(false);
  one.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);

  requesting_ = &one;
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay;
  try {
    const tlm::tlm_sync_enum status = socket_->nb_transport_fw(one, phase, delay);
    if (status == tlm::TLM_COMPLETED) respond(one, delay);
    if (status == tlm::TLM_UPDATED && on_phase(one, phase, delay) == tlm::TLM_COMPLETED) {
      phase = tlm::END_RESP;
      socket_->nb_transport_fw(one, phase, delay);
    }
  } catch (const sc_core::sc_unwind_exception&) {
    throw;
  } catch (const std::exception& error) {  // such as that of SC_REPORT_ERROR
    respond(one, sc_core::SC_ZERO_TIME);
    one.response.failure = fmt::format("an exception: {}", error.what());
  }
}

tlm::tlm_sync_enum Transactions::on_phase(tlm::tlm_generic_payload& payload,
                                          const tlm::tlm_phase& phase,
                                          const sc_core::sc_time& delay) {
  auto& transaction = static_cast<Transaction&>(payload);
  if (phase == tlm::END_REQ) end_request(transaction, delay);
  if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  respond(transaction, delay);
  return tlm::TLM_COMPLETED;
}

void Transactions::end_request(const Transaction& transaction, const sc_core::sc_time& delay) {
  if (requesting_ != &transaction) return;
  requesting_ = nullptr;
  request_ends_ = sc_core::sc_time_stamp() + delay;
  changed_.notify(delay);
}

void Transactions::respond(Transaction& transaction, const sc_core::sc_time& delay) {
  end_request(transaction, delay);
  if (transaction.is_response_error())
    transaction.response.failure = transaction.get_response_string();
  transaction.answered = sc_core::sc_time_stamp() + delay;
  changed_.notify(delay);
}

std::optional<Transactions::Response> Transactions::take() {
  const auto found = std::ranges::find_if(open_, [](const Transaction* one) {
    return one->answered && *one->answered <= sc_core::sc_time_stamp();
  });
  if (found == open_.end()) return std::nullopt;
  Transaction& one = **found;
  open_.erase(found);
  std::copy_n(one.data.begin(), one.destination.size(), one.destination.begin());
  Response response = one.response;
  one.release();
  return response;
}

void Transactions::abandon() {
  for (Transaction* one : open_) one->destination = {};
  while (under_way()) {
    if (!take()) sc_core::wait(changed());
  }
}

void Transactions::free(tlm::tlm_generic_payload* payload) {
  payload->reset();
  spare_.push_back(static_cast<Transaction*>(payload));
}

}  // namespace tilesim
