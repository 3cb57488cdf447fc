#pragma once

#include "models/interfaces/clock.h"
#include "models/interfaces/events.h"

namespace tilesim {

/// The parameter registers, as the sequencer sees them.
class ParameterInterface : public virtual sc_core::sc_interface {
 public:
  /// Throws an InputError unless the load's path can reach its block.
  virtual void check_reach(const Instruction& load) const = 0;
  /// Marks the register of a load that is being issued as pending. Returns the block's address,
  /// given what the load's scalar register holds.
  virtual Address reserve(const Instruction& load, uint32_t base) = 0;
  /// Waits until no load of the reader's register is pending. Faults unless the last one brought a
  /// whole block.
  virtual const ParamBytes& read(const DynamicInstruction& reader, const BlockLayout& layout) = 0;
};

}  // namespace tilesim
