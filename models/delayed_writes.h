#pragma once

#include <algorithm>
#include <vector>

#include "models/events.h"

namespace tilesim {

/// Results that have been computed but are not visible yet. A reader first lets those land whose
/// cycle has come, so within a cycle writes precede reads whichever process runs first.
class DelayedWrites {
 public:
  void add(const Job& job, const Tile& tile, Bytes elements) {
    const Order order{job.end, job.unit};
    writes_.insert(std::ranges::upper_bound(writes_, order, {}, &Write::order),
                   {order, tile, std::move(elements)});
  }

  void land(Cycles now, ByteSpan memory) {
    auto write = writes_.begin();
    for (; write != writes_.end() && write->order.first <= now; ++write) {
      scatter(write->tile, write->elements, memory);
    }
    writes_.erase(writes_.begin(), write);
  }

 private:
  using Order = std::pair<Cycles, Unit>;
  struct Write {
    Order order;
    Tile tile;
    Bytes elements;
  };

  std::vector<Write> writes_;
};

}  // namespace tilesim
