#pragma once

#include "models/interfaces/delayed_writes.h"
#include "models/interfaces/events.h"

namespace tilesim {

/// A listener's own copy of a memory, kept in step by repeating the writes to it.
class Mirror {
 public:
  Mirror(Space space, Bytes initial) : space_(space), bytes_(std::move(initial)) {}

  /// Takes every `on_write`. The mirror moves on to the instruction's start.
  void write(const DynamicInstruction& inst, const Tile& tile, ByteView elements) {
    if (tile.space != space_) return;
    writes_.land(inst.start, bytes_);
    writes_.add(inst.end, index_of(inst.unit), tile, copy_of(elements));
  }

  /// The bytes in a cycle that is not in the future. The mirror never goes back.
  ByteSpan at(Cycles moment) {
    writes_.land(moment, bytes_);
    return bytes_;
  }

 private:
  Space space_;
  Bytes bytes_;
  DelayedWrites writes_;
};

}  // namespace tilesim
