#pragma once

#include <set>

#include "isa/config/settings.h"
#include "isa/instructions/footprint.h"
#include "isa/timing/cost.h"

namespace tilesim {

/// The scratchpad's lines that a run of reductions has taken in.
class LineBuffers {
 public:
  explicit LineBuffers(int64_t alignment) : alignment_(alignment) {}

  /// Returns the bytes of the tile's lines that were not held yet.
  int64_t take_in(const Tile& tile);
  /// How long an instruction takes that needs so long for each side. While results are the slower
  /// side, the intake gets ahead.
  Cycles stream(Cycles intake, Cycles results);

  /// For lines that are overwritten, from `first` up to `end`.
  void drop(int64_t first, int64_t end);
  /// The unit has been idle, waiting for bytes that the intake could not have got ahead on.
  void pause() { lead_ = {}; }
  /// Ends the run.
  void clear();

 private:
  int64_t alignment_;
  std::set<int64_t> lines_;
  Cycles lead_;
};

/// Of `vreduce` and `vmean`, on a unit with line buffers or without.
Cost reduction_cost(const Instruction& instruction, const Footprint& tiles,
                    const Settings& settings, LineBuffers* buffers = nullptr);

}  // namespace tilesim
