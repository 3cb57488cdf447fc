#pragma once

#include <algorithm>
#include <vector>

#include "models/events.h"

namespace tilesim {

/// Results that have been computed but are not visible yet. A reader first lets those land whose
/// cycle has come, so within a cycle writes precede reads whichever process runs first.
class DelayedWrites {
 public:
  /// Room for at least `bytes`. It is that of a write which has landed, if there is one, and so is
  /// likely to be in the host's cache.
  Bytes room_for(int64_t bytes) {
    Bytes room;
    if (!spare_.empty()) {
      room = std::move(spare_.back());
      spare_.pop_back();
    }
    if (std::ssize(room) < bytes) room = Bytes(bytes);
    return room;
  }

  /// `elements` may go on past the tile's.
  void add(const Job& job, const Tile& tile, Bytes elements) {
    const Order order{job.end, job.unit};
    writes_.insert(std::ranges::upper_bound(writes_, order, {}, &Write::order),
                   {order, tile, std::move(elements)});
  }

  void land(Cycles now, ByteSpan memory) {
    auto write = writes_.begin();
    for (; write != writes_.end() && write->order.first <= now; ++write) {
      scatter(write->tile, write->elements, memory);
      if (spare_.size() < kMostSpare) spare_.push_back(std::move(write->elements));
    }
    writes_.erase(writes_.begin(), write);
  }

 private:
  static constexpr size_t kMostSpare = 8;

  using Order = std::pair<Cycles, Unit>;
  struct Write {
    Order order;
    Tile tile;
    Bytes elements;
  };
  std::vector<Write> writes_;
  std::vector<Bytes> spare_;
};

}  // namespace tilesim
