#include "models/memory/dram.h"

#include <cmath>
#include <numeric>

namespace tilesim {
namespace {

/// `cycles * times / over`, rounded up.
Cycles converted(Cycles cycles, int64_t times, int64_t over) {
  if (cycles.count <= kNever.count / times) return Cycles(ceil_div(cycles.count * times, over));
  return Cycles(static_cast<int64_t>(
      std::min<Wide>((Wide{cycles.count} * times + over - 1) / over, kNever.count)));
}

}  // namespace

Dram::Dram(const MemoryMap& map, const Settings& machine)
    : map_(map), constants_(map), layout_(machine.memory) {
  const int64_t chip_khz = std::llround(machine.clock_mhz * 1000);
  const int64_t device_khz = layout_.device.mhz * 1000;
  device_cycles_ = device_khz / std::gcd(chip_khz, device_khz);
  chip_cycles_ = chip_khz / std::gcd(chip_khz, device_khz);
  channels_.reserve(layout_.channels);
  while (std::ssize(channels_) < layout_.channels) channels_.emplace_back(layout_.device, stats_);
}

inline Cycles Dram::on_device(Cycles moment) const {
  return moment >= kNever ? kNever : converted(moment, device_cycles_, chip_cycles_);
}

inline Cycles Dram::on_chip(Cycles moment) const {
  return converted(moment, chip_cycles_, device_cycles_);
}

Cycles Dram::latency(Address address, bool is_write) const {
  const DramDevice& device = layout_.device;
  return map_.route(address, is_write).latency +
         on_chip(Cycles(1 + (is_write ? 0 : device.cl + device.burst_cycles)));
}

void Dram::submit(const Burst& burst) {
  const Route& route = map_.route(burst.address, burst.is_write);
  if (route.path == static_cast<size_t>(Access::constant)) {
    return completions_.add(
        {constants_.book(burst.request, burst.address, burst.bytes, false), burst.tag});
  }
  const int shift = std::countr_zero<uint64_t>(layout_.device.burst_bytes);
  const auto bursts_before = [&](Address address) {
    return (address.value * route.stored / Route::kPlain + (1 << shift) - 1) >> shift;
  };
  // The decoder of compressed constants keeps the rest of the last burst that it has read.
  const int64_t first =
      route.stored == Route::kPlain ? burst.address.value >> shift : bursts_before(burst.address);
  const int64_t end = bursts_before(burst.address + burst.bytes);
  if (first >= end)
    return completions_.add({burst.request + latency(burst.address, false), burst.tag});

  while (ports_.size() <= burst.requester) ports_.push_back({ports_.size()});
  Port& port = ports_[burst.requester];
  if (port.arrivals.empty()) turns_.push_back(&port);
  port.arrivals.push_back({on_device(burst.request), first, end, layout_.place_of(first),
                           accesses_.add({burst.tag, route.latency, end - first}), burst.is_write});
}

std::optional<Completion> Dram::complete(Cycles until) {
  for (Cycles known = kNever + Cycles(1), limit;;) {
    // An answer lets the requester send more, which the cycles after it have to see.
    if (const Cycles next = completions_.next(until); next != known)
      limit = on_device(known = next);
    if (!step(limit)) return completions_.take(until);
  }
}

inline bool Dram::step(Cycles limit) {
  Cycles next = kNever;
  for (const DramChannel& channel : channels_) next = std::min(next, channel.next());
  Cycles arrival = kNever;
  for (const Port* port : turns_) {
    const Arrival& first = port->arrivals.front();
    if (channels_[first.place.channel].has_room(first.is_write))
      arrival = std::min(arrival, first.at);
  }
  next = std::max(std::min(next, arrival), now_ + Cycles(1));
  if (next >= limit) return false;

  now_ = next;
  if (arrival <= now_) {
    for (Port* port : turns_) admit(*port);
    if (turns_.size() > 1)
      std::ranges::sort(turns_, {}, [](Port* one) { return std::pair(one->last, one->number); });
    std::erase_if(turns_, [](const Port* port) { return port->arrivals.empty(); });
  }
  const Cycles data(layout_.device.cl + layout_.device.burst_cycles);
  for (DramChannel& channel : channels_) {
    if (channel.next() > now_) continue;
    if (const std::optional<uint32_t> read = channel.work(now_)) answer(*read, now_ + data);
  }
  return true;
}

inline void Dram::admit(Port& port) {
  auto& [at, next, end, place, ticket, is_write] = port.arrivals.front();
  while (at <= now_ && channels_[place.channel].has_room(is_write)) {
    channels_[place.channel].accept({place.row, ticket, static_cast<uint8_t>(place.bank), is_write},
                                    now_);
    port.last = now_;
    if (is_write) answer(ticket, now_ + Cycles(1));
    if (++next == end) return port.arrivals.pop_front();
    place = layout_.place_of(next);
  }
}

inline void Dram::answer(uint32_t ticket, Cycles at) {
  if (--accesses_[ticket].unanswered > 0) return;
  const Answer access = accesses_.take(ticket);
  completions_.add({on_chip(at) + access.latency, access.tag});
}

void Dram::stop_batching_writes() {
  for (DramChannel& channel : channels_) channel.stop_batching_writes(now_ + Cycles(1));
}

Cycles Dram::drain() {
  stop_batching_writes();
  while (step(kNever)) continue;
  return on_chip(std::ranges::max_element(channels_, {}, &DramChannel::data_end)->data_end());
}

DramStats Dram::stats_until(Cycles end) {
  for (DramChannel& channel : channels_) channel.refresh_until(on_device(end));
  return stats_;
}

}  // namespace tilesim
