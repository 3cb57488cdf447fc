#pragma once

#include <functional>

#include "isa/base/bytes.h"
#include "isa/base/error.h"
#include "models/memory/timing_request.h"
#include "models/memory/transactions.h"

namespace tilesim {

/// How the bursts of a run cross the socket.
struct Transport {
  /// Whether they go around the bus wherever a target offers that.
  bool use_dmi = false;
  /// Whether they take the four phases of the base protocol, and may be answered in any order.
  bool non_blocking = false;
};

/// The TLM-2.0 side of the bus interface. It moves bytes within a window of the platform's
/// addresses, whose first byte is address 0 to its callers.
class Initiator : private tlm::tlm_bw_transport_if<> {
 public:
  Initiator(tlm::tlm_initiator_socket<>& socket, bool use_dmi);

  /// Also forgets the last error.
  void set_window(uint64_t base, int64_t size);

  /// One burst, which starts after `delay` and has ended after the `delay` that comes back. The
  /// target may wait. Returns false if the bytes leave the window or the bus answers with an error.
  bool transport(bool is_write, Address address, ByteSpan bytes, sc_core::sc_time& delay);
  /// The same without waiting, through `transactions`. Returns false if the bytes leave the window.
  bool begin(bool is_write, Address address, ByteSpan bytes, uint64_t tag);
  [[nodiscard]] bool may_begin(bool is_write, Address address, ByteSpan bytes) const {
    return transactions_.may_begin(is_write, base_ + address.value, bytes);
  }
  Transactions& transactions() { return transactions_; }
  /// Notes what went wrong with a burst at this address of the platform, if it is the first.
  void note_failure(bool is_write, uint64_t place, size_t bytes, std::string_view failure);
  /// What to say about a burst that has failed.
  [[nodiscard]] Fault refusal(bool is_write, Address address) const;
  /// The platform's address of the first burst that the bus has refused.
  [[nodiscard]] std::optional<uint64_t> failed_address() const { return failed_address_; }

  [[nodiscard]] bool busy() const { return busy_ || transactions_.under_way(); }

  struct Direct {
    ByteSpan bytes;
    MemoryTiming* timing = nullptr;
    LentConstants* lent = nullptr;
  };
  /// The whole window, if a memory grants it together with its timing. `on_loss` is called when
  /// the grant ends, unless the window has been set again.
  Direct ask_for_timing(std::function<void()> on_loss);

 private:
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override;

  bool copy_directly(bool is_write, uint64_t address, ByteSpan bytes, sc_core::sc_time& delay);
  /// Returns what went wrong, if anything.
  std::optional<std::string> send(bool is_write, uint64_t address, ByteSpan bytes,
                                  sc_core::sc_time& delay);
  std::optional<tlm::tlm_dmi> ask_for_dmi(bool is_write, uint64_t address, TimingRequest* request);

  tlm::tlm_initiator_socket<>& socket_;
  bool use_dmi_;
  uint64_t base_ = 0;
  int64_t size_ = 0;

  Transactions transactions_;
  tlm::tlm_generic_payload payload_;
  bool busy_ = false;
  std::optional<uint64_t> failed_address_;
  std::string failure_;

  std::vector<tlm::tlm_dmi> grants_;
  std::function<void()> on_loss_;
};

}  // namespace tilesim
