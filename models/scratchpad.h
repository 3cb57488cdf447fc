#pragma once

#include "isa/timing/reduction_cost.h"
#include "models/control.h"
#include "models/delayed_writes.h"

namespace tilesim {

/// The on-chip memory. Each unit has its own port to every bank, so units do not hold each other
/// up; conflicts between one instruction's operands are part of its cost
/// (`isa/timing/banks.h`).
class Scratchpad : public sc_core::sc_module {
 public:
  Scratchpad(const sc_core::sc_module_name& name, const Control& control)
      : sc_module(name), control_(control), line_buffers_(control.settings.scratchpad.alignment) {}

  /// Comes before each run.
  void clear() {
    bytes_.assign(control_.settings.scratchpad.size, control_.options.scratchpad_fill);
    writes_ = {};
    line_buffers_.clear();
  }

  /// The bytes as they are in the present cycle.
  ByteView contents() {
    writes_.land(control_.clock.now(), bytes_);
    return bytes_;
  }

  /// Where a unit can put at least so many bytes for a `write`.
  Bytes room_for(int64_t bytes) {
    writes_.land(control_.clock.now(), bytes_);
    return writes_.room_for(bytes);
  }

  /// The elements become visible when the job ends.
  void write(const Job& job, const Tile& tile, Bytes elements) {
    writes_.add(job, tile, std::move(elements));
  }

  /// They are the vector unit's, but every unit drops from them what it writes.
  LineBuffers& line_buffers() { return line_buffers_; }

 private:
  const Control& control_;
  Bytes bytes_;
  DelayedWrites writes_;
  LineBuffers line_buffers_;
};

}  // namespace tilesim
