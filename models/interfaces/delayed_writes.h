#pragma once

#include <algorithm>
#include <vector>

#include "isa/layout/tile.h"

namespace tilesim {

/// Results that have been computed but are not visible yet. A reader first lets those land whose
/// cycle has come, so within a cycle writes precede reads whichever process runs first. Memories
/// and the listeners that mirror them share this rule.
class DelayedWrites {
 public:
  /// At least `bytes`. It is the buffer of a write which has landed, if there is one, and so is
  /// likely to be in the host's cache.
  Bytes allocate(int64_t bytes) {
    Bytes buffer;
    if (!spare_.empty()) {
      buffer = std::move(spare_.back());
      spare_.pop_back();
    }
    if (std::ssize(buffer) < bytes) buffer = Bytes(bytes);
    return buffer;
  }

  /// The writes of one cycle land in the order of their `port`. `elements` may go on past the
  /// tile's.
  void add(Cycles lands, size_t port, const Tile& tile, Bytes elements) {
    const Order order{lands, port};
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

  using Order = std::pair<Cycles, size_t>;
  struct Write {
    Order order;
    Tile tile;
    Bytes elements;
  };
  std::vector<Write> writes_;
  std::vector<Bytes> spare_;
};

}  // namespace tilesim
