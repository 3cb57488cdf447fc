#include "models/memory/fixed_latency.h"

namespace tilesim {

void FixedLatency::submit(const Burst& burst) {
  const Cycles at = book(burst.request, burst.address, burst.bytes, burst.is_write);
  outstanding_.insert(std::ranges::lower_bound(outstanding_, at, std::greater(), &Completion::at),
                      {at, burst.tag});
}

std::optional<Completion> FixedLatency::complete(Cycles until) {
  if (outstanding_.empty() || outstanding_.back().at > until) return std::nullopt;
  const Completion earliest = outstanding_.back();
  outstanding_.pop_back();
  return earliest;
}

}  // namespace tilesim
