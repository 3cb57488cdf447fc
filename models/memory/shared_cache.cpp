#include "models/memory/shared_cache.h"

#include "isa/base/error.h"

namespace tilesim {

SharedCache::SharedCache(const Settings::Cache& settings, MemoryTiming& memory)
    : settings_(settings), memory_(memory), port_(settings.bytes_per_cycle) {
  const int64_t size = settings.size.value();
  if (const int64_t set = settings.line_bytes * settings.ways; size % set != 0) {
    throw InputError(
        "cache.size is {}; accepted: a multiple of cache.line_bytes times cache.ways, which is {}",
        size, set);
  }
  lines_.resize(size / settings.line_bytes);
}

SharedCache::Line& SharedCache::line_for(int64_t number) {
  const int64_t ways = settings_.ways;
  const std::span set = std::span(lines_).subspan(number * ways % std::ssize(lines_), ways);
  const auto found = std::ranges::find(set, number, &Line::number);
  return found != set.end() ? *found : *std::ranges::min_element(set, {}, &Line::used);
}

void SharedCache::warm_up(AddressRange range) {
  const int64_t end = ceil_div(range.end.value, settings_.line_bytes);
  for (int64_t number =
           std::max(range.begin.value / settings_.line_bytes, end - std::ssize(lines_));
       number < end; ++number) {
    line_for(number) = {number, ++uses_};
  }
}

void SharedCache::submit(const Burst& burst) {
  while (take_answer(burst.request)) continue;
  const uint32_t ticket = pending_.add({burst, 1});
  const int64_t end = ceil_div(burst.address.value + burst.bytes, settings_.line_bytes);
  for (int64_t number = burst.address.value / settings_.line_bytes; number < end; ++number) {
    access(number, burst, ticket);
  }
  send_misses(burst.request);
  release(ticket, burst.request);
}

void SharedCache::access(int64_t number, const Burst& burst, uint32_t ticket) {
  Line& line = line_for(number);
  ++(line.number == number ? stats_.hits : stats_.misses);
  if (line.number != number) {
    if (line.dirty) add_miss(line.number, /*is_write=*/true, burst, ticket);
    line = {number};
    const Address first(number * settings_.line_bytes);
    const bool covered = burst.is_write && burst.address <= first &&
                         first + settings_.line_bytes <= burst.address + burst.bytes;
    if (!covered) line.fill = add_miss(number, /*is_write=*/false, burst, ticket);
  }
  line.used = ++uses_;
  line.dirty |= burst.is_write;
  if (burst.is_write || !line.fill) return;
  misses_[*line.fill].readers.push_back(ticket);
  ++pending_[ticket].waits;
}

uint32_t SharedCache::add_miss(int64_t number, bool is_write, const Burst& cause, uint32_t ticket) {
  ++(is_write ? stats_.write_backs : stats_.fills);
  ++pending_[ticket].waits;
  const Burst burst{.address = Address(number * settings_.line_bytes),
                    .bytes = settings_.line_bytes,
                    .is_write = is_write,
                    .requester = cause.requester};
  return unsent_.emplace_back(misses_.add({burst, ticket}));
}

void SharedCache::send_misses(Cycles now) {
  for (; !unsent_.empty() && in_flight_ < settings_.misses_in_flight; unsent_.pop_front()) {
    Miss& miss = misses_[unsent_.front()];
    miss.burst.request = now;
    miss.burst.tag = unsent_.front();
    memory_.submit(miss.burst);
    ++in_flight_;
    release(miss.cause, now);
  }
}

bool SharedCache::take_answer(Cycles until) {
  const std::optional<Completion> answer = in_flight_ > 0 ? memory_.complete(until) : std::nullopt;
  if (!answer) return false;
  --in_flight_;
  const Miss miss = misses_.take(answer->tag);
  Line& line = line_for(miss.burst.address.value / settings_.line_bytes);
  if (line.fill == answer->tag) line.fill.reset();
  for (const uint32_t ticket : miss.readers) release(ticket, answer->at);
  send_misses(answer->at);
  return true;
}

void SharedCache::release(uint32_t ticket, Cycles now) {
  if (--pending_[ticket].waits > 0) return;
  const Burst burst = pending_.take(ticket).burst;
  completions_.add({port_.carry(now + settings_.latency, burst.bytes), burst.tag});
}

std::optional<Completion> SharedCache::complete(Cycles until) {
  while (take_answer(completions_.next(until))) continue;
  return completions_.take(until);
}

}  // namespace tilesim
