#pragma once

#include <optional>

#include "isa/base/limits.h"
#include "isa/instructions/instruction.h"

namespace tilesim {

/// The sequencer's registers, and what instructions do with them.
class ScalarState {
 public:
  explicit ScalarState(size_t core = 0) : core_(static_cast<int64_t>(core)) {}

  /// Carries out an arithmetic or branch instruction. Returns the target of a branch that is taken.
  std::optional<int64_t> execute(const Instruction& instruction);

  /// Adds the base registers and the segment into the pointers. A parameter load gets its address
  /// in `src`, and `core` gets its register.
  void resolve(Instruction& instruction) const;

  /// Of the instruction that was executed last.
  [[nodiscard]] int64_t segment_start() const { return segment_ * kSegmentBytes; }

  [[nodiscard]] uint32_t operator[](Register name) const {
    return registers_.at(static_cast<size_t>(name));
  }

 private:
  void set(Register name, int64_t value);

  int64_t core_;
  std::array<uint32_t, kRegisterCount> registers_{};
  int64_t segment_ = 0;
  int64_t next_segment_ = 0;
};

}  // namespace tilesim
