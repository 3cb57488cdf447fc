#include "models/memory/dram_channel.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tilesim {
namespace {

/// After so many, an older request for another row goes before further hits.
constexpr int64_t kAccessesBeforeYielding = 4;

void not_before(Cycles& earliest, Cycles now, int64_t gap) {
  earliest = std::max(earliest, now + Cycles(gap));
}

}  // namespace

DramChannel::DramChannel(const DramDevice& device, DramStats& stats)
    : device_(device), stats_(stats), groups_(device.groups), refresh_(device.refi) {
  for (size_t index = 0; Bank & bank : banks_) bank.group = index++ / device.banks;
}

void DramChannel::accept(const Request& request, Cycles now) {
  Waiting& waiting = waiting_[request.is_write ? 1 : 0];
  waiting.requests.push_back(request);
  ++waiting.by_bank[request.bank];
  waiting.banks |= 1U << request.bank;
  if (can_move()) next_ = now;
}

void DramChannel::stop_batching_writes(Cycles now) {
  batch_ = 0;
  if (can_move()) next_ = std::min(next_, now);
}

std::optional<uint32_t> DramChannel::work(Cycles now) {
  if (refresh_ <= now) refresh_until(now);
  if (chosen_.at == now) {
    const Commands first = issue(chosen_.bank, now, Commands::any);
    if (device_.dual_command) {
      const Commands other = first == Commands::row ? Commands::column : Commands::row;
      if (const Choice second = choose(now, other); second.at == now)
        issue(second.bank, now, other);
    }
  }
  if (can_move()) move_to_bank();
  chosen_ = choose(now + Cycles(1), Commands::any);
  next_ = can_move() ? now + Cycles(1) : chosen_.at;
  return std::exchange(read_, std::nullopt);
}

// Commands

inline Cycles DramChannel::row_command_at(const Bank& bank) const {
  if (bank.row == kClosed) {
    return std::max({bank.activate, groups_[bank.group].activate, all_.activate});
  }
  const bool yields = bank.hits[0] + bank.hits[1] == 0 || bank.accesses >= kAccessesBeforeYielding;
  return yields && bank.queue[0].row != bank.row ? std::max(bank.precharge, precharge_) : kNever;
}

inline Cycles DramChannel::column_command_at(const Bank& bank, bool is_write) const {
  const size_t way = is_write ? 1 : 0;
  if (bank.hits[way] == 0) return kNever;
  return std::max({bank.column, groups_[bank.group].column[way], all_.column[way]});
}

inline DramChannel::Choice DramChannel::choose(Cycles from, Commands kinds) const {
  constexpr size_t kBits = std::numeric_limits<Banks>::digits;
  const size_t first = last_served_ + 1;
  Choice best;
  for (Banks rest = std::rotr(busy_, static_cast<int>(first)); rest != 0; rest &= rest - 1) {
    const size_t index = (first + std::countr_zero(rest)) % kBits;
    const Bank& bank = banks_[index];
    Cycles at = kinds == Commands::column ? kNever : row_command_at(bank);
    if (kinds != Commands::row) {
      at = std::min({at, column_command_at(bank, false), column_command_at(bank, true)});
    }
    if (at <= from) return {from, index};
    if (at < best.at) best = {at, index};
  }
  return best;
}

DramChannel::Commands DramChannel::issue(size_t index, Cycles now, Commands kinds) {
  Bank& bank = banks_[index];
  last_served_ = index;
  if (kinds != Commands::column && row_command_at(bank) <= now) {
    bank.row == kClosed ? activate(bank, now) : precharge(bank, now);
    return Commands::row;
  }
  auto* const hit = std::ranges::find_if(bank.queue, [&](const Request& one) {
    return one.row == bank.row && column_command_at(bank, one.is_write) <= now;
  });
  access(bank, *hit, now);
  std::shift_left(hit, bank.queue.begin() + bank.queued, 1);
  full_ &= ~(1U << index);
  if (--bank.queued == 0) busy_ &= ~(1U << index);
  return Commands::column;
}

void DramChannel::activate(Bank& bank, Cycles now) {
  ++stats_.activates;
  bank.row = bank.queue[0].row;
  bank.accesses = 0;
  for (const Request& one : std::span(bank.queue).first(bank.queued)) {
    if (one.row == bank.row) ++bank.hits[one.is_write ? 1 : 0];
  }
  not_before(bank.column, now, device_.rcd);
  not_before(bank.precharge, now, device_.ras);
  not_before(groups_[bank.group].activate, now, device_.rrd.same);
  not_before(all_.activate, now, device_.rrd.other);
  std::ranges::rotate(activates_, activates_.begin() + 1);
  activates_.back() = now + Cycles(device_.faw);
  not_before(all_.activate, activates_.front(), 0);
}

void DramChannel::precharge(Bank& bank, Cycles now) {
  bank.row = kClosed;
  bank.hits = {};
  bank.displaced = true;
  not_before(bank.activate, now, device_.rp);
  not_before(precharge_, now, device_.ppd);
}

inline void DramChannel::access(Bank& bank, const Request& request, Cycles now) {
  if (bank.accesses++ == 0) ++(bank.displaced ? stats_.row_conflicts : stats_.row_misses);
  const size_t way = request.is_write ? 1 : 0;
  const int64_t burst = device_.burst_cycles;
  const int64_t data = (request.is_write ? device_.cwl : device_.cl) + burst;
  Limits& group = groups_[bank.group];
  --bank.hits[way];
  not_before(data_end_, now, data);
  not_before(group.column[way], now, device_.ccd.same);
  not_before(all_.column[way], now, std::max(burst, device_.ccd.other));
  if (request.is_write) {
    ++stats_.writes;
    not_before(group.column[0], now, data + device_.wtr.same);
    not_before(all_.column[0], now, data + device_.wtr.other);
    not_before(bank.precharge, now, data + device_.wr);
  } else {
    ++stats_.reads;
    not_before(all_.column[1], now, data - device_.cwl + device_.rtrs);
    not_before(bank.precharge, now, device_.rtp);
    read_ = request.ticket;
  }
}

/// No command has been issued since the refresh was due, so it can be worked out afterwards.
void DramChannel::refresh_until(Cycles now) {
  while (refresh_ <= now) {
    not_before(precharge_, refresh_, 0);
    while (true) {
      Bank& bank = *std::ranges::min_element(
          banks_, {}, [](const Bank& one) { return one.row == kClosed ? kNever : one.precharge; });
      if (bank.row == kClosed) break;
      precharge(bank, std::max(bank.precharge, precharge_));
    }
    const Cycles start = std::max(refresh_, std::ranges::max(banks_, {}, &Bank::activate).activate);
    for (Bank& bank : banks_) {
      bank.activate = start + Cycles(device_.rfc);
      bank.displaced = false;
    }
    // Of those that find the channel idle, only the last leaves a trace.
    const int64_t done = std::max<int64_t>((now - refresh_).count / device_.refi, 1);
    stats_.refreshes += done;
    refresh_ += Cycles(done * device_.refi);
  }
  chosen_ = choose(now, Commands::any);
}

// Queues

inline bool DramChannel::starts_drain() const {
  const size_t writes = waiting_[1].requests.size();
  return draining_ == 0 && (writes == kWaiting || (writes > batch_ && busy_ == 0));
}

inline bool DramChannel::can_move() const {
  return starts_drain() || (waiting_[draining_ > 0 ? 1 : 0].banks & ~full_) != 0;
}

void DramChannel::move_to_bank() {
  if (starts_drain()) draining_ = waiting_[1].requests.size();
  Waiting& waiting = waiting_[draining_ > 0 ? 1 : 0];
  const auto oldest = std::ranges::find_if(
      waiting.requests, [&](const Request& one) { return (full_ >> one.bank & 1) == 0; });
  if (oldest == waiting.requests.end()) return;
  const Request request = *oldest;
  waiting.requests.erase(oldest);
  if (--waiting.by_bank[request.bank] == 0) waiting.banks &= ~(1U << request.bank);
  if (request.is_write) --draining_;

  Bank& bank = banks_[request.bank];
  bank.queue[bank.queued++] = request;
  if (request.row == bank.row) ++bank.hits[request.is_write ? 1 : 0];
  busy_ |= 1U << request.bank;
  if (bank.queued == kQueued) full_ |= 1U << request.bank;
}

}  // namespace tilesim
