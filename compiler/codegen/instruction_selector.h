#pragma once

#include "compiler/codegen/code_builder.h"

namespace tilesim {

/// Turns work on tiles into instructions. Tiles may have any rank: axes are merged where they are
/// dense, and what an instruction still has no room for becomes a loop.
class InstructionSelector : public CodeBuilder {
 public:
  explicit InstructionSelector(bool compact) : compact_(compact) {}

  /// A load, a store, or a move within the scratchpad.
  void transfer(const Tile& dst, const Tile& src);

  /// The sources are broadcast to the shape of `dst`.
  void elementwise(Primitive primitive, const Tile& dst, const std::vector<Tile>& sources = {});

  /// Reduces `src` over the axes where `dst` has size 1. The primitive's `start` and `finish` say
  /// whether `src` is the first and the last part of what is reduced, and its `acc` has room for
  /// one partial result for each element of `dst`.
  void reduce(Primitive primitive, const Tile& dst, const Tile& src);

 private:
  bool compact_;
};

}  // namespace tilesim
