#include "models/memory_port.h"

namespace tilesim {
namespace {

constexpr std::array<int64_t, 1> kOnce = {0};

AddressRange extent_of(const Tile& tile, std::span<const int64_t> offsets) {
  const auto [begin, end] = tile.extent();
  const auto [least, most] = std::ranges::minmax(offsets);
  return {begin + least, end + most};
}

}  // namespace

void MemoryPort::clear() {
  for (Stream& stream : streams_) {
    stream.answers.assign(control_.settings.dma.requests_in_flight, {});
    stream.requests = {stream.answers};
    stream.last_answer = {};
    stream.direct = false;
    stream.refused.reset();
    stream.sent.cancel();
  }
  asked_for_direct_ = false;
  direct_ = {};
  stores_ = {};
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
      stream.direct && channel_->one_route(extent_of(tile, offsets), stream.is_write);
  stream.requests.begin(job.work_start);
  submitted_.notify();
  sc_core::wait(stream.sent);
  stream.direct = false;

  if (stream.refused) throw bus_.refusal(stream.is_write, *stream.refused);
  job.traffic = std::ssize(elements);
  job.end = stream.last_answer =
      std::max({stream.last_answer, stream.requests.last + Cycles(1), not_before});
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
  Stream* first = streams_.data();
  for (Stream& stream : streams_) {
    if (stream.requests.next < first->requests.next) first = &stream;
  }
  return *first;
}

void MemoryPort::arbitrate() {
  const Clock& clock = control_.clock;
  while (!control_.finished()) {
    Stream* stream = &earliest();
    if (stream->requests.next == kNever) {
      sc_core::wait(submitted_);
      continue;
    }
    const Cycles horizon =
        clock.whole_cycles(sc_core::sc_time_stamp() + sc_core::sc_time_to_pending_activity());
    if (stream->requests.next > horizon) {
      sc_core::wait(clock.until(stream->requests.next), submitted_);
    } else if (!stream->direct) {
      send_burst(*stream);  // only one, since a target may wait or wake others
    } else {
      book_until(horizon);
    }
  }
}

void MemoryPort::book_until(Cycles horizon) {
  const Stream* before = nullptr;
  for (Stream* stream = &earliest(); stream->direct && stream->requests.next <= horizon;
       before = std::exchange(stream, &earliest())) {
    // The end of a transfer is something else happening, so it draws the horizon in.
    if (!send_burst(*stream)) return;
    // Two streams often take turns burst by burst, and then there is no series to look for.
    if (stream != before || !stream->one_route) continue;
    book_series(*stream, std::min(horizon, turn_of(*stream)));
    if (stream->requests.next > control_.deadline()) return give_up(*stream);
  }
}

Cycles MemoryPort::turn_of(const Stream& stream) const {
  Cycles last = kNever;
  for (const Stream& other : streams_) {
    if (&other == &stream) continue;
    last = std::min(last, other.requests.next - Cycles(&other < &stream ? 1 : 0));
  }
  return last;
}

[[gnu::always_inline]] inline bool MemoryPort::send_burst(Stream& stream) {
  Runs& runs = stream.runs;
  const int64_t bytes =
      std::min(control_.settings.dma.burst_bytes, runs.length() - stream.sent_of_run);
  if (stream.direct) {
    stream.send(
        channel_->book(stream.requests.next, stream.next_address(), bytes, stream.is_write));
  } else if (!transport(stream, bytes)) {
    stream.refused = stream.next_address();
    end_transfer(stream, stream.requests.next);
    return false;
  }
  stream.unsent -= bytes;
  if (stream.unsent == 0) {
    end_transfer(stream, stream.requests.last);
    return false;
  }
  stream.sent_of_run += bytes;
  if (stream.sent_of_run == runs.length()) {
    stream.sent_of_run = 0;
    if (!runs.next()) stream.offsets = stream.offsets.subspan(1);
  }
  if (stream.requests.next <= control_.deadline()) return true;
  give_up(stream);
  return false;
}

void MemoryPort::end_transfer(Stream& stream, Cycles moment) {
  stream.requests.next = kNever;
  stream.sent.notify(control_.clock.until(std::min(moment, control_.deadline())));
}

void MemoryPort::give_up(Stream& stream) {
  stream.last_answer = kNever;
  end_transfer(stream, stream.requests.last);
}

// A series is the whole bursts of a long run, or a row of short runs. It leaves out the last, after
// which there is more to do.
void MemoryPort::book_series(Stream& stream, Cycles until) {
  Runs& runs = stream.runs;
  const int64_t burst = control_.settings.dma.burst_bytes;
  const bool in_run = runs.length() > burst;
  const int64_t bytes = std::min(burst, runs.length());
  const int64_t count =
      in_run ? (runs.length() - stream.sent_of_run - 1) / burst : runs.rest_of_row();
  if (count == 0) return;
  const int64_t booked = channel_->book(
      {stream.next_address(), in_run ? burst : runs.row_stride(), bytes, count, stream.is_write},
      stream.requests, std::min(until, control_.deadline()));
  stream.unsent -= booked * bytes;
  if (in_run) {
    stream.sent_of_run += booked * bytes;
  } else {
    runs.skip(booked);
  }
}

bool MemoryPort::transport(Stream& stream, int64_t bytes) {
  const ByteSpan burst = stream.elements.last(stream.unsent).first(bytes);
  sc_core::sc_time delay = control_.clock.until(stream.requests.next);
  if (!bus_.transport(stream.is_write, stream.next_address(), burst, delay)) return false;
  stream.send(control_.clock.cycles(sc_core::sc_time_stamp() + delay));
  return true;
}

}  // namespace tilesim
