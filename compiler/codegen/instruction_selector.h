#pragma once

#include <map>

#include "compiler/codegen/sequential_code.h"
#include "compiler/kernel/body.h"

namespace tilesim {

/// Turns work on tiles into instructions. Tiles may have any rank: axes are merged where they are
/// dense, and what an instruction still has no room for becomes several.
class InstructionSelector {
 public:
  InstructionSelector(SequentialCode& code, bool compact) : code_(code), compact_(compact) {}

  /// The operator that the next instructions belong to. Each has parameter blocks of its own.
  void set_owner(size_t owner);

  /// Throws an InputError if the model would have too many instructions.
  void emit(const Primitive& primitive);

  /// A load, a store, or a move within the scratchpad.
  void transfer(const Tile& dst, const Tile& src);

  /// The sources are broadcast to the shape of `dst`.
  void elementwise(Primitive primitive, const Tile& dst, const std::vector<Tile>& sources = {});

  /// Reduces `src` over the axes where `dst` has size 1. The primitive's `start` and `finish` say
  /// whether `src` is the first and the last part of what is reduced, and its `acc` has room for
  /// one partial result for each element of `dst`.
  void reduce(Primitive primitive, const Tile& dst, const Tile& src);

 private:
  SequentialCode& code_;
  bool compact_;
  size_t owner_ = 0;
  std::map<std::pair<std::string_view, Bytes>, size_t> blocks_;
};

}  // namespace tilesim
