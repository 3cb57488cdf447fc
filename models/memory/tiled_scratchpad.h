#pragma once

#include "models/interfaces/delayed_writes.h"
#include "models/interfaces/scratchpad.h"
#include "models/interfaces/status.h"

namespace tilesim {

/// A core's on-chip memory: lines of `scratchpad.alignment` bytes, dealt out to the banks in turn.
/// A tile's rows begin on lines, and a write changes only its elements, so the padding behind a row
/// keeps what it held. A write lands whole at the end of its instruction, and before the reads of
/// that cycle.
///
/// Each unit has its own port to every bank, so units do not hold each other up. Conflicts between
/// one instruction's operands follow from the `geometry` and are part of its cost
/// (`isa/timing/banks.h`).
class TiledScratchpad : public sc_core::sc_module, public ScratchpadInterface {
 public:
  sc_core::sc_port<StatusInterface> status{"status"};

  TiledScratchpad(const sc_core::sc_module_name& name, const Settings::Scratchpad& geometry)
      : sc_module(name), geometry_(geometry) {}

  /// Every byte holds `fill` until it is written, and so all padding does.
  void reset(uint8_t fill);

  [[nodiscard]] const Settings::Scratchpad& geometry() const override { return geometry_; }
  void check(const Footprint& tiles) const override {
    check_footprint(tiles, geometry_.addressable());
  }
  ByteView read() override;
  Bytes allocate(int64_t bytes) override;
  void write(const DynamicInstruction& writer, const Tile& tile, Bytes elements) override;
  void add_snooper(LineSnooper& snooper) override { snoopers_.push_back(&snooper); }

 private:
  Settings::Scratchpad geometry_;
  Bytes bytes_;
  DelayedWrites writes_;
  std::vector<LineSnooper*> snoopers_;
};

}  // namespace tilesim
