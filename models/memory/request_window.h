#pragma once

#include <algorithm>
#include <span>

#include "isa/base/units.h"

namespace tilesim {

/// When one client of the memory may send its requests: one a cycle, up to a limit of unanswered
/// ones.
struct RequestWindow {
  /// A ring of the latest requests' answers; a request waits for the one whose place it takes. An
  /// answer that is not known yet is `kNever`.
  std::span<Cycles> answers;
  size_t oldest = 0;
  Cycles last;
  Cycles next = kNever;  // while nothing can be sent

  void begin(Cycles moment) { next = std::max(moment, answers[oldest]); }
  /// Sends the next one.
  void send(Cycles answer) {
    answers[oldest] = answer;
    if (++oldest == answers.size()) oldest = 0;
    last = next;
    begin(last + Cycles(1));
  }
};

}  // namespace tilesim
