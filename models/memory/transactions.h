#pragma once

#include <list>

#include "isa/base/bytes.h"
#include "models/interfaces/clock.h"  // before TLM, which needs dynamic processes

#include <tlm>

namespace tilesim {

/// An initiator's side of TLM-2.0's base protocol. Any number of bursts may be under way, but only
/// one in its request phase. Each response is taken at once, so there is no END_RESP to wait for.
class Transactions : private tlm::tlm_mm_interface {
 public:
  struct Response {
    uint64_t tag;
    bool is_write;
    uint64_t address;
    size_t bytes;
    std::optional<std::string> failure;
  };

  explicit Transactions(tlm::tlm_initiator_socket<>& socket) : socket_(socket) {}

  /// Not before the last request has ended. Nor while another burst is on its way to the same
  /// bytes, in the target or in the core, since the two might land in either order.
  [[nodiscard]] bool may_begin(bool is_write, uint64_t address, ByteView bytes) const;
  /// A read fills `bytes` when its response is taken.
  void begin(bool is_write, uint64_t address, ByteSpan bytes, uint64_t tag);
  /// The backward path.
  tlm::tlm_sync_enum on_phase(tlm::tlm_generic_payload& payload, const tlm::tlm_phase& phase,
                              const sc_core::sc_time& delay);

  /// A response whose time has come.
  std::optional<Response> take();
  /// Fires when `may_begin` or `take` may have another answer.
  [[nodiscard]] const sc_core::sc_event& changed() const { return changed_.default_event(); }
  [[nodiscard]] bool under_way() const { return !open_.empty(); }
  /// Waits for all responses, and drops them.
  void abandon();

 private:
  struct Transaction : tlm::tlm_generic_payload {
    using tlm_generic_payload::tlm_generic_payload;

    /// A target may hold on to the payload, so it has bytes of its own.
    Bytes data;
    ByteSpan destination;
    /// An interconnect may change what the payload says.
    Response response;
    std::optional<sc_core::sc_time> answered;
  };

  void free(tlm::tlm_generic_payload* payload) override;
  void end_request(const Transaction& transaction, const sc_core::sc_time& delay);
  void respond(Transaction& transaction, const sc_core::sc_time& delay);

  tlm::tlm_initiator_socket<>& socket_;
  std::list<Transaction> pool_;
  std::vector<Transaction*> spare_;
  std::vector<Transaction*> open_;
  const Transaction* requesting_ = nullptr;
  sc_core::sc_time request_ends_;
  sc_core::sc_event_queue changed_{"changed"};
};

}  // namespace tilesim
