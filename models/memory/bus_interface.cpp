#include "models/memory/bus_interface.h"

#include "isa/semantics/transfer.h"

namespace tilesim {
namespace {

AddressRange extent_of(const Transfer& transfer) {
  const auto [begin, end] = transfer.tile.extent();
  const auto [least, most] = std::ranges::minmax(transfer.offsets);
  return {begin + least, end + most};
}

/// A burst's tag has its client above its place in that one's window.
constexpr int kPlaceBits = 32;

/// Takes the stream's next place.
uint64_t next_tag(BurstStream& stream) {
  return (uint64_t{stream.index} << kPlaceBits) | stream.submit();
}

}  // namespace

BusInterface::BusInterface(const sc_core::sc_module_name& name, const Settings& machine,
                           Clock clock, Transport transport)
    : sc_module(name),
      settings_(machine.dma),
      aligned_(machine.memory.device != nullptr || machine.cache.size),
      non_blocking_(transport.non_blocking),
      clock_(clock),
      initiator_(socket, transport.use_dmi && !non_blocking_) {
  sc_core::sc_spawn_options when_the_run_ends;
  when_the_run_ends.spawn_method();
  when_the_run_ends.dont_initialize();
  when_the_run_ends.set_sensitivity(&status);
  sc_core::sc_spawn([this] { wakeup_.notify(); }, "wake_arbiter", &when_the_run_ends);
}

MemoryInterface& BusInterface::add_client(size_t core) {
  Client& client = *clients_.emplace_back(std::make_unique<Client>(*this));
  client.index = clients_.size() - 1;
  client.core = core;
  return client;
}

void BusInterface::reset() {
  for (const auto& client : clients_) client->reset(settings_.requests_in_flight);
  deadline_ = status->deadline();
  asked_for_direct_ = false;
  direct_ = {};
  stores_ = {};
}

// The clients' side

std::optional<Cycles> BusInterface::transfer(BurstStream& stream, const Transfer& transfer,
                                             TransferListener& listener) {
  flush();
  const AddressRange range = extent_of(transfer);
  stream.direct = is_direct(range);
  stream.in_series =
      stream.direct && closed_form_ != nullptr && closed_form_->one_route(range, transfer.is_write);
  if (stream.direct && transfer.values) access_directly(transfer, range);
  stream.begin(transfer);
  wakeup_.notify();
  sc_core::wait(stream.sent);
  stream.direct = false;

  if (stream.refused) throw initiator_.refusal(transfer.is_write, *stream.refused);
  if (stream.unsent > 0) return kNever;  // it was given up
  const Cycles not_before = std::max(stream.window.last + Cycles(1), transfer.not_before);
  if (stream.answered == stream.submitted) return stream.end(not_before);
  stream.outstanding.push_back({stream.submitted, not_before, &listener});
  status->begin_activity();
  return std::nullopt;
}

/// A write lands later, in `commit`.
void BusInterface::access_directly(const Transfer& transfer, AddressRange range) const {
  if (transfer.is_write) {
    if (lent_ != nullptr) lent_->copy_in(range);
  } else if (lent_ != nullptr) {
    lent_->read(transfer.tile, transfer.offsets, range, transfer.elements);
  } else {
    gather(transfer.tile, transfer.offsets, direct_, transfer.elements);
  }
}

void BusInterface::commit(const BurstStream& stream, const Tile& tile, Cycles end,
                          Bytes& elements) {
  if (!is_direct(tile.extent())) return;
  stores_.add(end, stream.index, tile, std::exchange(elements, stores_.allocate(0)));
}

bool BusInterface::is_direct(AddressRange range) {
  if (!std::exchange(asked_for_direct_, true)) {
    const auto [bytes, timing, lent] = initiator_.ask_for_timing([this] { lose_direct(); });
    direct_ = bytes;
    timing_ = timing;
    lent_ = lent;
    closed_form_ = dynamic_cast<FixedLatency*>(timing);
  }
  return range.within(std::ssize(direct_));
}

void BusInterface::lose_direct() {
  // All that was to be written through the pointer lands now. The rest of the run uses the bus.
  if (unanswered_ > 0) wakeup_.notify(sc_core::SC_ZERO_TIME);
  while (unanswered_ > 0) take_answer(kNever);
  stores_.land(kNever, direct_);
  for (const auto& client : clients_) {
    const Transfer& transfer = client->current;
    if (client->direct && transfer.is_write) {
      scatter(transfer.tile, transfer.offsets, transfer.elements, direct_);
    }
    client->direct = false;
  }
  direct_ = {};
}

// The arbiter's side

void BusInterface::arbitrate() { non_blocking_ ? send_transactions() : run_ahead(); }

void BusInterface::run_ahead() {
  while (!status->ended()) {
    BurstStream& stream = earliest();
    const Cycles next = stream.window.next;
    if (next == kNever && unanswered_ == 0) {
      sc_core::wait(wakeup_);
      continue;
    }
    const Cycles horizon =
        clock_.whole_cycles(sc_core::sc_time_stamp() + sc_core::sc_time_to_pending_activity());
    // No request can come before this cycle, so the memory may decide all that happens up to it.
    const Cycles quiet_until = unanswered_ > 0 ? std::min(next, horizon + Cycles(1)) : next;
    if (unanswered_ > 0 && take_answer(quiet_until)) continue;
    if (next > horizon) {
      sc_core::wait(clock_.until(quiet_until), wakeup_);
    } else if (stream.direct && closed_form_ != nullptr) {
      book_until(horizon);
    } else if (!stream.direct && unanswered_ > 0) {
      take_answer(kNever);  // a blocking transport cannot overtake
    } else {
      send_burst(stream);  // only one, since a target may wait or wake others
    }
  }
  // A run that was cut short must leave nothing in the memory for the next.
  for (; unanswered_ > 0; --unanswered_) timing_->complete(kNever);
}

inline BurstStream& BusInterface::earliest() {
  Client* first = clients_.front().get();
  Cycles least = first->window.next;
  for (const auto& client : std::span(clients_).subspan(1)) {
    if (client->window.next >= least) continue;
    first = client.get();
    least = first->window.next;
  }
  return *first;
}

Cycles BusInterface::turn_of(const BurstStream& stream) const {
  Cycles last = kNever;
  for (const auto& other : clients_) {
    if (other->index == stream.index) continue;
    last = std::min(last, other->window.next - Cycles(other->index < stream.index ? 1 : 0));
  }
  return last;
}

int64_t BusInterface::next_bytes(const BurstStream& stream) const {
  const int64_t most = settings_.burst_bytes;
  return aligned_ ? stream.next_aligned_bytes(most) : stream.next_bytes(most);
}

void BusInterface::send_burst(BurstStream& stream) {
  const int64_t bytes = next_bytes(stream);
  if (stream.direct) {
    submit(stream, bytes);
  } else if (!transport(stream, bytes)) {
    stream.refused = stream.next_address();
    return end_transfer(stream, stream.window.next);
  }
  advance(stream, bytes);
}

[[gnu::always_inline]] inline bool BusInterface::advance(BurstStream& stream, int64_t bytes) {
  Runs& runs = stream.runs;
  stream.unsent -= bytes;
  if (stream.unsent == 0) {
    end_transfer(stream, stream.window.last);
    return false;
  }
  stream.sent_of_run += bytes;
  if (stream.sent_of_run == runs.length()) {
    stream.sent_of_run = 0;
    if (!runs.next()) ++stream.entry;
  }
  return within_limit(stream);
}

void BusInterface::book_until(Cycles horizon) {
  const BurstStream* before = nullptr;
  for (BurstStream* stream = &earliest(); stream->direct && stream->window.next <= horizon;
       before = std::exchange(stream, &earliest())) {
    const int64_t bytes = stream->next_bytes(settings_.burst_bytes);
    stream->send(closed_form_->book(stream->window.next, stream->timed_address(), bytes,
                                    stream->current.is_write));
    // The end of a transfer is something else happening, so it draws the horizon in.
    if (!advance(*stream, bytes)) return;
    // Two streams often take turns burst by burst, and then there is no series to look for.
    if (stream != before || !stream->in_series) continue;
    book_series(*stream, std::min(horizon, turn_of(*stream)));
    if (!within_limit(*stream)) return;
  }
}

// A series is a row of runs, or the whole bursts of one run. It leaves out the last, after which
// there is more to do.
void BusInterface::book_series(BurstStream& stream, Cycles until) {
  Runs& runs = stream.runs;
  const int64_t burst = settings_.burst_bytes;
  const bool in_row = stream.sent_of_run == 0 && runs.rest_of_row() > 0;
  const int64_t length =
      in_row ? runs.length() : (runs.length() - stream.sent_of_run - 1) / burst * burst;
  if (length == 0) return;
  const int64_t booked = closed_form_->book({.first = stream.timed_address(),
                                             .length = length,
                                             .runs = in_row ? runs.rest_of_row() : 1,
                                             .stride = in_row ? runs.row_stride() : 0,
                                             .burst = burst,
                                             .is_write = stream.current.is_write},
                                            stream.window, std::min(until, deadline_));
  stream.unsent -= booked;
  if (in_row) runs.skip(booked / length);
  stream.sent_of_run += in_row ? booked % length : booked;
}

void BusInterface::submit(BurstStream& stream, int64_t bytes) {
  const Cycles request = stream.window.next;
  timing_->submit({request, stream.next_address(), bytes, stream.current.is_write, next_tag(stream),
                   stream.index, stream.core});
  ++unanswered_;
}

bool BusInterface::take_answer(Cycles until) {
  const std::optional<Completion> answer = timing_->complete(until);
  if (!answer && until >= kNever) throw std::logic_error("the memory has lost a burst");
  if (!answer) return false;
  --unanswered_;
  deliver(*answer);
  return true;
}

void BusInterface::deliver(Completion answer) {
  BurstStream& stream = *clients_.at(answer.tag >> kPlaceBits);
  stream.answer(static_cast<uint32_t>(answer.tag), answer.at);
  while (stream.count_answers()) {
    const BurstStream::Outstanding ended = stream.outstanding.front();
    stream.outstanding.pop_front();
    ended.listener->on_transfer_end(stream.end(ended.not_before));
    status->end_activity();
  }
  if (stream.sending) within_limit(stream);
}

void BusInterface::send_transactions() {
  Transactions& bus = initiator_.transactions();
  for (take_responses(); !status->ended(); take_responses()) {
    BurstStream& stream = earliest();
    const Cycles next = stream.window.next;
    if (next != kNever && next > clock_.now()) {
      sc_core::wait(clock_.until(next), wakeup_ | bus.changed());
      continue;
    }
    if (next != kNever) {
      const ByteSpan bytes = stream.current.elements.last(stream.unsent).first(next_bytes(stream));
      if (initiator_.may_begin(stream.current.is_write, stream.next_address(), bytes)) {
        begin_transaction(stream, bytes);
        continue;
      }
    }
    sc_core::wait(wakeup_ | bus.changed());
  }
  bus.abandon();
}

void BusInterface::begin_transaction(BurstStream& stream, ByteSpan bytes) {
  stream.window.next = clock_.now();
  if (initiator_.begin(stream.current.is_write, stream.next_address(), bytes, next_tag(stream))) {
    advance(stream, std::ssize(bytes));
  } else {
    stream.refused = stream.next_address();
    end_transfer(stream, clock_.now());
  }
}

void BusInterface::take_responses() {
  while (!status->ended()) {
    const std::optional<Transactions::Response> response = initiator_.transactions().take();
    if (!response) return;
    const auto& [tag, is_write, address, bytes, failure] = *response;
    if (!failure) {
      deliver({clock_.now(), tag});
      continue;
    }
    initiator_.note_failure(is_write, address, bytes, *failure);
    BurstStream& stream = *clients_.at(tag >> kPlaceBits);
    if (!stream.outstanding.empty()) {
      stream.outstanding.front().listener->on_transfer_fault(initiator_.refusal(is_write, {}));
    } else {
      stream.refused = stream.next_address();
      end_transfer(stream, clock_.now());
    }
  }
}

bool BusInterface::transport(BurstStream& stream, int64_t bytes) {
  const Transfer& transfer = stream.current;
  const ByteSpan burst = transfer.elements.last(stream.unsent).first(bytes);
  sc_core::sc_time delay = clock_.until(stream.window.next);
  if (!initiator_.transport(transfer.is_write, stream.next_address(), burst, delay)) return false;
  stream.send(clock_.cycles(sc_core::sc_time_stamp() + delay));
  return true;
}

void BusInterface::end_transfer(BurstStream& stream, Cycles moment) {
  stream.sending = false;
  stream.window.next = kNever;
  stream.sent.notify(clock_.until(std::min(moment, deadline_)));
}

inline bool BusInterface::within_limit(BurstStream& stream) {
  if (stream.window.next <= deadline_ || stream.lacks_an_answer()) return true;
  end_transfer(stream, stream.window.last);
  return false;
}

}  // namespace tilesim
