#pragma once

#include <unordered_map>

#include "isa/semantics/semantics.h"

namespace tilesim {

/// The tile instructions and parameter loads of a run, in the order in which they started. In a
/// program without races, to carry them out one after another in that order gives the same bytes.
class Recording {
 public:
  struct Operation {
    size_t core;
    Instruction instruction;  // with the base registers added in
    ParamBytes params;

    friend bool operator==(const Operation&, const Operation&) = default;
  };

  void add(size_t core, const Instruction& instruction, const ParamBytes& params);

  /// False if the run was too long to keep.
  [[nodiscard]] bool is_whole() const { return is_whole_; }
  /// Loops do the same again and again, so each operation is kept once.
  [[nodiscard]] std::span<const Operation* const> operations() const { return operations_; }
  /// Positions in `operations`.
  [[nodiscard]] std::span<const uint32_t> steps() const { return steps_; }

 private:
  struct Hash {
    size_t operator()(const Operation& operation) const;
  };

  std::unordered_map<Operation, uint32_t, Hash> positions_;
  std::vector<const Operation*> operations_;
  std::vector<uint32_t> steps_;
  bool is_whole_ = true;
};

}  // namespace tilesim
