#pragma once

#include "isa/program/program.h"
#include "isa/program/replay/recording.h"

namespace tilesim {

/// Finds what in a recording is the same whatever the inputs are. In doubt, a byte varies.
class DataFlow {
 public:
  /// The recording must outlive it.
  DataFlow(const Recording& recording, const Program& program, int64_t scratchpad_bytes);

  /// The inputs, the variables and all that any store may write.
  [[nodiscard]] std::span<const AddressRange> varying_memory() const { return varying_memory_; }
  /// Covers the last of those.
  [[nodiscard]] std::optional<AddressRange> stored_memory() const { return stored_memory_; }
  [[nodiscard]] bool has_fixed_parameters() const { return has_fixed_parameters_; }
  /// Whether all that a plan would hold of this step's operands is the same in each run.
  [[nodiscard]] bool has_fixed_weights(size_t step) const { return fixed_weights_[step]; }

  /// For each step, whether a run still needs it, given the steps whose plans hold their weights.
  /// What only brings those weights to them is left out.
  [[nodiscard]] std::vector<bool> needed_steps(const std::vector<bool>& holds_weights);

 private:
  struct Read {
    Runs bytes;
    bool is_weights;
  };
  /// An operation's tiles in the scratchpad.
  struct Access {
    size_t core;
    std::vector<Read> reads;
    std::optional<Runs> write;
    bool reads_varying_memory = false;
    bool is_parameter_load = false;
  };

  void find_varying_memory(const Program& program);
  [[nodiscard]] bool varies(AddressRange memory) const;
  [[nodiscard]] Access access_of(const Recording::Operation& operation) const;

  const Recording& recording_;
  std::vector<AddressRange> varying_memory_;  // sorted and apart
  std::optional<AddressRange> stored_memory_;
  std::vector<Access> accesses_;
  /// A flag for each byte of each core's scratchpad.
  std::vector<Bytes> flags_;
  bool has_fixed_parameters_ = true;
  std::vector<bool> fixed_weights_;
  std::vector<bool> fixed_result_;
};

}  // namespace tilesim
