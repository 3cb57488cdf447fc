#pragma once

// A plan is an instruction made ready for the SIMD kernels: all that does not depend on the data is
// worked out, so that it can be carried out many times. Every plan gives the general path's bytes.

#include <functional>
#include <memory>
#include <unordered_map>

#include "isa/semantics/semantics.h"

namespace tilesim {

/// Returns false if this data needs the general path after all.
using Plan = std::function<bool(ByteView scratchpad, uint8_t* results)>;

/// Lets the plans that multiply by the same weights share them.
class PanelPool {
 public:
  std::shared_ptr<const simd::Panels> share(simd::Panels panels);
  [[nodiscard]] int64_t bytes() const { return bytes_; }

 private:
  struct SampleHash {
    size_t operator()(std::string_view bytes) const;
  };

  std::unordered_map<std::string_view, std::shared_ptr<const simd::Panels>, SampleHash> by_content_;
  int64_t bytes_ = 0;
};

struct Planning {
  /// It has kernels, and needs no `result`.
  const Execution& execution;
  /// Where the results go, from address 0. Its rows of adjacent elements are evenly spaced. They
  /// overlap no source, unless that has the very same elements and is not read through a window.
  Tile target;
  PanelPool* pool = nullptr;

  [[nodiscard]] const Instruction& instruction() const { return execution.instruction; }
  [[nodiscard]] const simd::KernelSet& kernels() const { return *execution.kernels; }
};

/// Empty if the instruction has only the general path.
Plan plan_of(const Planning& planning);

/// Whether a plan holds its own copy of this one of the footprint's reads, as it was when the plan
/// was made. Those are a matrix instruction's weights, bias, scales and zero points.
bool is_held_by_plan(const Instruction& instruction, size_t read);

/// Carries out an instruction that computes, by a plan if it has one.
void compute(const InstructionSemantics& semantics, const Execution& execution);

Plan copying(const Tile& from, const Tile& to);

// What `plan_of` chooses from.
Plan plan_integer_matrix(const Planning& planning);
Plan plan_float_matrix(const Planning& planning);
Plan plan_integer_vector(const Planning& planning);
Plan plan_float_vector(const Planning& planning);

}  // namespace tilesim
