#pragma once

#include <list>

#include "models/interfaces/memory.h"
#include "models/memory/request_window.h"

namespace tilesim {

/// One client of the bus: the transfer that is being cut into bursts, and the requests in flight.
/// Answers may come in any order, but count only in the order of their requests.
struct BurstStream {
  /// A transfer that has sent its last request, and lacks answers.
  struct Outstanding {
    /// How many requests of the stream are answered when it ends.
    int64_t requests;
    Cycles not_before;
    TransferListener* listener;
  };

  RequestWindow window;
  /// Its rank in a tie.
  size_t index = 0;
  size_t core = 0;

  Transfer current;
  /// Which of its offsets is being sent.
  size_t entry = 0;
  Runs runs{current.tile};
  int64_t sent_of_run = 0;
  int64_t unsent = 0;
  bool sending = false;
  /// Its bytes go by DMI, and its bursts straight to the memory's timing.
  bool direct = false;
  /// All its bursts take one route, whose time has a closed form.
  bool in_series = false;
  std::optional<Address> refused;
  sc_core::sc_event sent;

  std::vector<Cycles> answers;
  Cycles last_answer;
  /// These count only the requests whose answers came later.
  int64_t submitted = 0;
  int64_t answered = 0;
  std::list<Outstanding> outstanding;

  void reset(int64_t requests_in_flight);
  void begin(const Transfer& next);

  [[nodiscard]] Address next_address() const {
    return runs.address() + current.offsets[entry] + sent_of_run;
  }
  /// On one route, only which bursts are adjacent matters. That must not depend on indices, which a
  /// run without values does not have.
  [[nodiscard]] Address timed_address() const {
    return in_series ? runs.address() + sent_of_run : next_address();
  }
  [[nodiscard]] int64_t next_bytes(int64_t most) const {
    return std::min(most, runs.length() - sent_of_run);
  }
  /// The same up to the next multiple of `most` in memory, so that no two requests of a run ask for
  /// the same line of a cache or burst of a DRAM.
  [[nodiscard]] int64_t next_aligned_bytes(int64_t most) const {
    return next_bytes(most - next_address().value % most);
  }
  /// Whether the next request takes the place of one whose answer is not known yet.
  [[nodiscard]] bool lacks_an_answer() const {
    return window.next == kNever && answered < submitted;
  }
  /// Sends a request whose answer is known at once.
  void send(Cycles answer) {
    if (answer > last_answer) last_answer = answer;
    window.send(answer);
  }
  /// Sends a request whose answer comes later, and returns its place in the window.
  size_t submit();
  void answer(size_t place, Cycles at);
  /// The end of the next transfer, once all its requests are answered.
  Cycles end(Cycles not_before) { return last_answer = std::max(last_answer, not_before); }
  /// Counts the answers that have come, up to the end of the oldest outstanding transfer. Returns
  /// whether that has all of its own.
  bool count_answers();
};

}  // namespace tilesim
