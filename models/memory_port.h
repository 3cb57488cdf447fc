#pragma once

#include "isa/semantics/transfer.h"
#include "models/control.h"
#include "models/delayed_writes.h"
#include "models/initiator.h"

namespace tilesim {

/// The accelerator's one way to external memory. It cuts the transfers of the parameter loader and
/// the two DMA engines into bursts, and sends them in order of time. Each of the three may send one
/// request a cycle, up to its limit of unanswered ones; in a tie they go in that order.
///
/// A burst costs no SystemC event: the port runs ahead to the next moment at which anything else
/// happens, and nothing submitted at that moment can send a request before the cycle after it.
class MemoryPort : public sc_core::sc_module {
 public:
  MemoryPort(const sc_core::sc_module_name& name, Control& control, Initiator& bus)
      : sc_module(name), control_(control), bus_(bus) {}

  /// Comes before each run.
  void clear();

  /// Moves the elements of `tile`, which lies in memory, for the job's unit. The first request goes
  /// out at `job.work_start`, and the call returns in the cycle of the last, with `job.end` set to
  /// its answer or to `not_before`. A bus error throws a Fault.
  void read(Job& job, const Tile& tile, ByteSpan elements, Cycles not_before = {});
  void write(Job& job, const Tile& tile, ByteSpan elements, Cycles not_before);
  /// No burst spans two entries, so the time does not depend on where they lie.
  void read(Job& job, const TableEntries& entries, ByteSpan elements, Cycles not_before);

  /// Where the store engine can put at least so many bytes for a `write`.
  Bytes room_for(int64_t bytes) { return stores_.room_for(bytes); }
  /// Follows a `write`. If its bursts carried no bytes, it takes `room` to copy when the job ends.
  void commit(const Job& job, const Tile& tile, Bytes& room);

  /// Sends the bursts, on the calling thread, until the run has ended.
  void arbitrate();

  /// Makes the stores that have ended visible to the rest of the platform.
  void flush() { stores_.land(control_.clock.now(), direct_); }

 private:
  struct Stream {
    Tile tile;
    /// The tile is sent once for each of these, moved by it. Those that are done are dropped.
    std::span<const int64_t> offsets;
    ByteSpan elements;
    Runs runs{tile};
    int64_t sent_of_run = 0;
    int64_t unsent = 0;
    bool is_write = false;
    bool direct = false;
    bool one_route = false;
    std::optional<Address> refused;
    std::vector<Cycles> answers;
    Requests requests;
    Cycles last_answer;
    sc_core::sc_event sent;

    [[nodiscard]] Address next_address() const {
      return runs.address() + offsets.front() + sent_of_run;
    }
    void send(Cycles answer) {
      if (answer > last_answer) last_answer = answer;
      requests.send(answer);
    }
  };

  void transfer(Job& job, const Tile& tile, std::span<const int64_t> offsets, ByteSpan elements,
                Cycles not_before);
  bool is_direct(const Tile& tile, std::span<const int64_t> offsets);
  bool copies(const Tile& tile, std::span<const int64_t> offsets) {
    return control_.options.values && is_direct(tile, offsets);
  }
  void lose_direct();

  Stream& earliest();
  /// The last cycle in which the stream's requests come before those of the others.
  [[nodiscard]] Cycles turn_of(const Stream& stream) const;
  /// Sends the bursts that go by DMI, as far as the horizon or the end of a transfer.
  void book_until(Cycles horizon);
  /// Returns whether the stream has more to send.
  bool send_burst(Stream& stream);
  void book_series(Stream& stream, Cycles until);
  /// Returns false if the target refuses the burst.
  bool transport(Stream& stream, int64_t bytes);
  void end_transfer(Stream& stream, Cycles moment);
  /// Of a transfer that goes past the cycle limit, so that its unit faults.
  void give_up(Stream& stream);

  Control& control_;
  Initiator& bus_;
  static constexpr std::array kClients = {Unit::params, Unit::load, Unit::store};
  std::array<Stream, kClients.size()> streams_;
  sc_core::sc_event& submitted_ = control_.port_wakeup();

  bool asked_for_direct_ = false;
  ByteSpan direct_;
  Channel* channel_ = nullptr;
  DelayedWrites stores_;
};

}  // namespace tilesim
