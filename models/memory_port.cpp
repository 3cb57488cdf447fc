#include "models/memory_port.h"

namespace tilesim {
namespace {

constexpr std::array<int64_t, 1> kOnce = {0};

}  // namespace

MemoryPort::MemoryPort(Control& control, Initiator& bus) : control_(control), bus_(bus) {
  for (Stream& stream : streams_) stream.answers.resize(control.settings.dma.requests_in_flight);
}

void MemoryPort::read(Job& job, const Tile& tile, ByteSpan elements, Cycles not_before) {
  flush();
  if (copies(tile, kOnce)) gather(tile, direct_, elements);
  transfer(job, tile, kOnce, elements, not_before);
}

void MemoryPort::read(Job& job, const TableEntries& entries, ByteSpan elements, Cycles not_before) {
  flush();
  if (copies(entries.entry, entries.offsets)) gather(entries, direct_, elements);
  transfer(job, entries.entry, entries.offsets, elements, not_before);
}

void MemoryPort::write(Job& job, const Tile& tile, ByteSpan elements, Cycles not_before) {
  flush();
  transfer(job, tile, kOnce, elements, not_before);
  if (copies(tile, kOnce)) stores_.add(job, tile, copy_of(elements));
}

void MemoryPort::transfer(Job& job, const Tile& tile, std::span<const int64_t> offsets,
                          ByteSpan elements, Cycles not_before) {
  Stream& stream = streams_.at(std::ranges::find(kClients, job.unit) - kClients.begin());
  stream.tile = tile;
  stream.offsets = offsets;
  stream.runs = Runs(tile);
  stream.rest = stream.elements = elements;
  stream.is_write = job.unit == Unit::store;
  stream.direct = is_direct(tile, offsets);
  stream.next_request = std::max(job.work_start, stream.answers[stream.oldest]);
  submitted_.notify();
  sc_core::wait(stream.sent);
  stream.direct = false;

  if (stream.refused) throw bus_.refusal(stream.is_write, *stream.refused);
  job.traffic = std::ssize(elements);
  job.end = stream.last_answer = std::max(stream.last_answer, not_before);
}

bool MemoryPort::is_direct(const Tile& tile, std::span<const int64_t> offsets) {
  if (!std::exchange(asked_for_direct_, true)) {
    const auto [bytes, channel] = bus_.ask_for_channel([this] { lose_direct(); });
    direct_ = bytes;
    channel_ = channel;
  }
  const auto [begin, end] = tile.extent();
  const auto [least, most] = std::ranges::minmax(offsets);
  return AddressRange{begin + least, end + most}.within(std::ssize(direct_));
}

void MemoryPort::lose_direct() {
  // All that was to be written through the pointer lands now. The rest of the run uses the bus.
  stores_.land(kNever, direct_);
  for (Stream& stream : streams_) {
    if (stream.direct && stream.is_write) scatter(stream.tile, stream.elements, direct_);
    stream.direct = false;
  }
  direct_ = {};
}

MemoryPort::Stream& MemoryPort::earliest() {
  return *std::ranges::min_element(streams_, {}, &Stream::next_request);
}

void MemoryPort::arbitrate() {
  const Clock& clock = control_.clock;
  while (!control_.finished()) {
    const Cycles next = earliest().next_request;
    const Cycles horizon =
        clock.whole_cycles(sc_core::sc_time_stamp() + sc_core::sc_time_to_pending_activity());
    if (next == kNever) {
      sc_core::wait(submitted_);
    } else if (next > horizon) {
      sc_core::wait(clock.until(next), submitted_);
    } else if (!earliest().direct) {
      send_burst(earliest());  // only one, since a target may wait or wake others
    } else {
      // The end of a transfer is something else happening, so it draws the horizon in.
      Stream* stream = &earliest();
      while (stream->direct && stream->next_request <= horizon && send_burst(*stream))
        stream = &earliest();
    }
  }
}

bool MemoryPort::send_burst(Stream& stream) {
  Runs& runs = stream.runs;
  const Cycles request = stream.next_request;
  const Address address = runs.address() + stream.offsets.front() + stream.sent_of_run;
  const int64_t bytes =
      std::min(control_.settings.dma.burst_bytes, runs.length() - stream.sent_of_run);
  const std::optional<Cycles> answer =
      stream.direct ? channel_->book(request, address, bytes, stream.is_write)
                    : transport(stream, address, bytes);

  stream.rest = stream.rest.subspan(bytes);
  stream.sent_of_run += bytes;
  if (stream.sent_of_run == runs.length()) {
    stream.sent_of_run = 0;
    if (!runs.next()) stream.offsets = stream.offsets.subspan(1);
  }
  if (answer) {
    stream.last_answer = std::max({stream.last_answer, *answer, request + Cycles(1)});
    stream.answers[stream.oldest] = *answer;
    if (++stream.oldest == stream.answers.size()) stream.oldest = 0;
    stream.next_request = std::max(request + Cycles(1), stream.answers[stream.oldest]);
    // Past the cycle limit the transfer is given up, and its unit faults.
    if (!stream.rest.empty() && stream.next_request <= control_.deadline()) return true;
    if (!stream.rest.empty()) stream.last_answer = kNever;
  } else {
    stream.refused = address;
  }
  stream.next_request = kNever;
  stream.sent.notify(control_.clock.until(std::min(request, control_.deadline())));
  return false;
}

std::optional<Cycles> MemoryPort::transport(const Stream& stream, Address address, int64_t bytes) {
  sc_core::sc_time delay = control_.clock.until(stream.next_request);
  if (!bus_.transport(stream.is_write, address, stream.rest.first(bytes), delay))
    return std::nullopt;
  return control_.clock.cycles(sc_core::sc_time_stamp() + delay);
}

}  // namespace tilesim
