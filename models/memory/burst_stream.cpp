#include "models/memory/burst_stream.h"

namespace tilesim {

void BurstStream::reset(int64_t requests_in_flight) {
  answers.assign(requests_in_flight, {});
  window = {answers};
  last_answer = {};
  sending = direct = false;
  refused.reset();
  sent.cancel();
  submitted = answered = 0;
  outstanding.clear();
}

void BurstStream::begin(const Transfer& next) {
  current = next;
  entry = 0;
  runs = Runs(next.tile);
  sent_of_run = 0;
  unsent = std::ssize(next.elements);
  sending = true;
  window.begin(next.first_request);
}

size_t BurstStream::submit() {
  const size_t place = window.oldest;
  window.send(kNever);
  ++submitted;
  return place;
}

void BurstStream::answer(size_t place, Cycles at) {
  answers[place] = at;
  if (sending) window.begin(std::max(current.first_request, window.last + Cycles(1)));
}

bool BurstStream::count_answers() {
  const int64_t wanted = outstanding.empty() ? submitted : outstanding.front().requests;
  for (; answered < wanted; ++answered) {
    const size_t age = submitted - answered;
    const Cycles at = answers[(window.oldest + answers.size() - age) % answers.size()];
    if (at == kNever) return false;
    last_answer = std::max(last_answer, at);
  }
  return !outstanding.empty();
}

}  // namespace tilesim
