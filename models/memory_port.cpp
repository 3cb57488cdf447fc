#include "models/memory_port.h"

namespace tilesim {
namespace {

constexpr std::array<int64_t, 1> kOnce = {0};
/// In place of an answer's cycle. An optional would double the cost of a burst.
constexpr Cycles kRefused{-1};

AddressRange extent_of(const Tile& tile, std::span<const int64_t> offsets) {
  const auto [begin, end] = tile.extent();
  const auto [least, most] = std::ranges::minmax(offsets);
  return {begin + least, end + most};
}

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
}

void MemoryPort::commit(const Job& job, const Tile& tile, Bytes& room) {
  if (copies(tile, kOnce)) stores_.add(job, tile, std::exchange(room, {}));
}

void MemoryPort::transfer(Job& job, const Tile& tile, std::span<const int64_t> offsets,
                          ByteSpan elements, Cycles not_before) {
  Stream& stream = streams_.at(std::ranges::find(kClients, job.unit) - kClients.begin());
  stream.tile = tile;
  stream.offsets = offsets;
  stream.runs = Runs(tile);
  stream.sent_of_run = 0;
  stream.elements = elements;
  stream.unsent = std::ssize(elements);
  stream.is_write = job.unit == Unit::store;
  stream.direct = is_direct(tile, offsets);
  stream.one_route =
      stream.direct && channel_->map().one_route(extent_of(tile, offsets), stream.is_write);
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
  return extent_of(tile, offsets).within(std::ssize(direct_));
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
      transport_burst(earliest());  // only one, since a target may wait or wake others
    } else {
      // The end of a transfer is something else happening, so it draws the horizon in.
      Stream* stream = &earliest();
      while (stream->direct && stream->next_request <= horizon &&
             book_bursts(*stream, std::min(horizon, turn_of(*stream)))) {
        stream = &earliest();
      }
    }
  }
}

Cycles MemoryPort::turn_of(const Stream& stream) const {
  Cycles last = kNever;
  for (const Stream& other : streams_) {
    if (&other != &stream)
      last = std::min(last, other.next_request - Cycles(&other < &stream ? 1 : 0));
  }
  return last;
}

bool MemoryPort::book_bursts(Stream& stream, Cycles until) {
  Channel::Booking booking = channel_->booking(stream.next_address(), stream.is_write);
  return send_bursts(stream, stream.one_route ? until : stream.next_request,
                     [&](Cycles request, Address address, int64_t bytes) {
                       return booking.book(request, address, bytes);
                     });
}

bool MemoryPort::transport_burst(Stream& stream) {
  const auto send = [&](Cycles request, Address address, int64_t bytes) {
    const ByteSpan burst = stream.elements.last(stream.unsent).first(bytes);
    sc_core::sc_time delay = control_.clock.until(request);
    if (!bus_.transport(stream.is_write, address, burst, delay)) return kRefused;
    return control_.clock.cycles(sc_core::sc_time_stamp() + delay);
  };
  return send_bursts(stream, stream.next_request, send);
}

// This loop is the host's busiest outside the kernels, so it works on copies of the stream's state.
template <class Send>
[[gnu::always_inline]] inline bool MemoryPort::send_bursts(Stream& stream, Cycles until,
                                                           Send send) {
  const int64_t burst = control_.settings.dma.burst_bytes;
  const int64_t run_length = stream.runs.length();
  const Cycles deadline = control_.deadline();
  const std::span<Cycles> answers = stream.answers;
  until = std::min(until, deadline);
  Address address = stream.next_address();
  int64_t rest_of_run = run_length - stream.sent_of_run;
  int64_t unsent = stream.unsent;
  size_t oldest = stream.oldest;
  Cycles last_answer = stream.last_answer;
  Cycles next_request = stream.next_request;
  Cycles request;
  do {
    request = next_request;
    const int64_t bytes = std::min(burst, rest_of_run);
    const Cycles answer = send(request, address, bytes);
    if (answer == kRefused) {
      stream.refused = address;
      break;
    }
    if (answer > last_answer) last_answer = answer;
    answers[oldest] = answer;
    if (++oldest == answers.size()) oldest = 0;
    next_request = std::max(request + Cycles(1), answers[oldest]);
    address += bytes;
    rest_of_run -= bytes;
    if ((unsent -= bytes) == 0 || rest_of_run > 0) continue;
    if (!stream.runs.next()) stream.offsets = stream.offsets.subspan(1);
    address = stream.runs.address() + stream.offsets.front();
    rest_of_run = run_length;
  } while (unsent > 0 && next_request <= until);

  stream.sent_of_run = run_length - rest_of_run;
  stream.unsent = unsent;
  stream.oldest = oldest;
  stream.last_answer = std::max(last_answer, request + Cycles(1));
  stream.next_request = next_request;
  if (!stream.refused && unsent > 0) {
    if (next_request <= deadline) return true;
    stream.last_answer = kNever;  // the transfer is given up, and its unit faults
  }
  stream.next_request = kNever;
  stream.sent.notify(control_.clock.until(std::min(request, deadline)));
  return false;
}

}  // namespace tilesim
