#pragma once

#include "models/interfaces/clock.h"
#include "models/interfaces/events.h"

namespace tilesim {

/// Something that keeps copies of the scratchpad's lines.
class LineSnooper {
 public:
  virtual ~LineSnooper() = default;
  /// A write to the lines from `first` up to `end` is on its way.
  virtual void invalidate(int64_t first, int64_t end) = 0;
};

class ScratchpadInterface : public virtual sc_core::sc_interface {
 public:
  /// Its lines and banks, which the cost of an access follows from.
  [[nodiscard]] virtual const Settings::Scratchpad& geometry() const = 0;
  /// Faults if one of the tiles that are on chip leaves it.
  virtual void check(const Footprint& tiles) const = 0;

  /// The bytes as they are in the present cycle.
  virtual ByteView read() = 0;
  /// A buffer of at least so many bytes, for a `write`.
  virtual Bytes allocate(int64_t bytes) = 0;
  /// The elements, in dense order, become visible at the writer's `end`. A run without values
  /// gives none.
  virtual void write(const DynamicInstruction& writer, const Tile& tile, Bytes elements) = 0;

  virtual void add_snooper(LineSnooper& snooper) = 0;
};

}  // namespace tilesim
