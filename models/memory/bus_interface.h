#pragma once

#include <memory>

#include "models/interfaces/delayed_writes.h"
#include "models/interfaces/status.h"
#include "models/memory/burst_stream.h"
#include "models/memory/fixed_latency.h"
#include "models/memory/initiator.h"

namespace tilesim {

/// Every core's way to external memory. It cuts the transfers of its clients into
/// bursts, and sends them in order of time. Each client may send one request a cycle, up to
/// `dma.requests_in_flight` unanswered ones; in a tie they go in the order in which they were
/// added.
///
/// A burst costs no SystemC event: the arbiter runs ahead to the next moment at which anything else
/// happens, and nothing that begins at that moment can send a request before the cycle after it.
/// A memory that grants DMI with its `MemoryTiming` has its bytes copied directly. Any other target
/// gets a transaction for each burst.
///
/// It has no latency or width of its own: those lie beyond the socket.
class BusInterface : public sc_core::sc_module {
 public:
  sc_core::sc_port<StatusInterface> status{"status"};
  tlm::tlm_initiator_socket<> socket{"socket"};

  BusInterface(const sc_core::sc_module_name& name, const Settings& machine, Clock clock,
               Transport transport);

  /// During elaboration: what one unit's memory port is bound to.
  MemoryInterface& add_client(size_t core = 0);
  /// Sets the window of addresses, and serves accesses between runs.
  Initiator& initiator() { return initiator_; }

  void reset();
  /// Sends the bursts, on the calling thread, until the run has ended.
  void arbitrate();
  /// Makes the stores that have ended visible to the rest of the platform.
  void flush() { stores_.land(clock_.now(), direct_); }

 private:
  struct Client final : BurstStream, MemoryInterface {
    explicit Client(BusInterface& owner) : bus(owner) {}
    std::optional<Cycles> transfer(const Transfer& next, TransferListener& listener) override {
      return bus.transfer(*this, next, listener);
    }
    void commit(const Tile& tile, Cycles end, Bytes& elements) override {
      bus.commit(*this, tile, end, elements);
    }
    BusInterface& bus;
  };

  // On the clients' threads.
  std::optional<Cycles> transfer(BurstStream& stream, const Transfer& transfer,
                                 TransferListener& listener);
  void commit(const BurstStream& stream, const Tile& tile, Cycles end, Bytes& elements);
  void access_directly(const Transfer& transfer, AddressRange range) const;
  bool is_direct(AddressRange range);
  void lose_direct();

  // On the arbiter's thread.
  void run_ahead();
  /// With the non-blocking protocol, where each burst waits for its own cycle.
  void send_transactions();
  void begin_transaction(BurstStream& stream, ByteSpan bytes);
  void take_responses();
  void deliver(Completion answer);
  [[nodiscard]] int64_t next_bytes(const BurstStream& stream) const;
  BurstStream& earliest();
  /// The last cycle in which the stream's requests come before those of the others.
  [[nodiscard]] Cycles turn_of(const BurstStream& stream) const;
  /// Sends the bursts whose time has a closed form, as far as the horizon or the end of a transfer.
  void book_until(Cycles horizon);
  void book_series(BurstStream& stream, Cycles until);
  /// One whose time has no closed form.
  void send_burst(BurstStream& stream);
  /// Moves on past a burst that has been sent. Returns whether the stream has more to send.
  bool advance(BurstStream& stream, int64_t bytes);
  void submit(BurstStream& stream, int64_t bytes);
  /// Returns false if the target refuses the burst.
  bool transport(BurstStream& stream, int64_t bytes);
  /// Returns whether the memory has an answer by that cycle.
  bool take_answer(Cycles until);
  void end_transfer(BurstStream& stream, Cycles moment);
  /// Gives up a transfer whose next request lies past the cycle limit, so that its unit faults.
  bool within_limit(BurstStream& stream);

  Settings::Dma settings_;
  /// Whether bursts end at multiples of their size.
  bool aligned_;
  bool non_blocking_;
  Clock clock_;
  Initiator initiator_;
  std::vector<std::unique_ptr<Client>> clients_;
  sc_core::sc_event wakeup_;
  Cycles deadline_;

  bool asked_for_direct_ = false;
  ByteSpan direct_;
  LentConstants* lent_ = nullptr;
  MemoryTiming* timing_ = nullptr;
  /// The same, if it has the closed form.
  FixedLatency* closed_form_ = nullptr;
  int64_t unanswered_ = 0;
  DelayedWrites stores_;
};

}  // namespace tilesim
