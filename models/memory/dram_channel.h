#pragma once

#include <vector>

#include "isa/config/dram_devices.h"
#include "models/interfaces/memory_stats.h"

namespace tilesim {

/// One channel of a DRAM with its controller, command by command, in cycles of the device's clock.
/// `docs/design/memory.md` gives the rules. It works only in cycles in which something happens.
///
/// There is one rank, refresh stops all banks, and nothing powers down.
class DramChannel {
 public:
  struct Request {
    int64_t row;
    uint32_t ticket;
    uint8_t bank;
    bool is_write;
  };

  DramChannel(const DramDevice& device, DramStats& stats);

  [[nodiscard]] bool has_room(bool is_write) const {
    return waiting_[is_write ? 1 : 0].requests.size() < kWaiting;
  }
  /// Before the `work` of the same cycle.
  void accept(const Request& request, Cycles now);
  /// From now on, no write waits for others to join it.
  void stop_batching_writes(Cycles now);

  /// The next cycle with anything to do.
  [[nodiscard]] Cycles next() const { return next_; }
  /// In that cycle. Returns the ticket of a read whose data is now on its way.
  std::optional<uint32_t> work(Cycles now);
  /// Does the refreshes that are due by then.
  void refresh_until(Cycles now);
  /// When the last burst so far has crossed the bus.
  [[nodiscard]] Cycles data_end() const { return data_end_; }

 private:
  static constexpr size_t kWaiting = 32;
  static constexpr size_t kQueued = 8;
  static constexpr size_t kMostBanks = 16;
  static constexpr int64_t kClosed = -1;

  /// A pair has the value for reads and then the one for writes.
  template <class Value>
  using ByDirection = std::array<Value, 2>;
  /// A bit for each bank.
  using Banks = uint32_t;

  /// The earliest cycles for commands, as far as one bank group, or all of them, limit those.
  struct Limits {
    ByDirection<Cycles> column;
    Cycles activate;
  };

  struct Bank {
    std::array<Request, kQueued> queue;
    size_t queued = 0;
    /// How many of those want the open row.
    ByDirection<int> hits{};
    int64_t row = kClosed;
    int64_t accesses = 0;  // since it was opened
    /// Whether the last row was closed for another.
    bool displaced = false;
    size_t group = 0;
    Cycles activate;
    Cycles column;
    Cycles precharge;
  };

  /// Requests that are not in their bank's queue yet, oldest first.
  struct Waiting {
    std::vector<Request> requests;
    std::array<uint8_t, kMostBanks> by_bank{};
    Banks banks = 0;
  };

  enum class Commands : uint8_t { row = 1, column = 2, any = 3 };
  struct Choice {
    Cycles at = kNever;
    size_t bank = 0;
  };

  [[nodiscard]] Cycles row_command_at(const Bank& bank) const;
  [[nodiscard]] Cycles column_command_at(const Bank& bank, bool is_write) const;
  /// The bank whose turn is next among those with the earliest command.
  [[nodiscard]] Choice choose(Cycles from, Commands kinds) const;
  /// Returns which kind it was.
  Commands issue(size_t index, Cycles now, Commands kinds);
  void activate(Bank& bank, Cycles now);
  void precharge(Bank& bank, Cycles now);
  void access(Bank& bank, const Request& request, Cycles now);

  [[nodiscard]] bool starts_drain() const;
  [[nodiscard]] bool can_move() const;
  void move_to_bank();

  const DramDevice& device_;
  DramStats& stats_;
  ByDirection<Waiting> waiting_;
  size_t batch_ = kQueued;
  size_t draining_ = 0;

  std::array<Bank, kMostBanks> banks_;
  Banks busy_ = 0;
  Banks full_ = 0;
  size_t last_served_ = 0;

  std::vector<Limits> groups_;
  Limits all_;
  Cycles precharge_;
  std::array<Cycles, 4> activates_{};  // when the last four leave their window, oldest first
  Cycles refresh_;

  Choice chosen_;
  std::optional<uint32_t> read_;
  Cycles next_ = kNever;
  Cycles data_end_;
};

}  // namespace tilesim
