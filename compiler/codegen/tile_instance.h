#pragma once

#include "compiler/codegen/instruction_selector.h"
#include "compiler/codegen/loop_roller.h"
#include "compiler/kernel/loop_nest.h"

namespace tilesim {

/// One tile of a kernel, with its operands where the body finds them. Parts outside an operand are
/// cut off.
struct TileInstance {
  Dims start;
  Dims size;
  bool first = true;  // of the tiles that are reduced together
  bool last = true;
  std::vector<Tile> inputs;
  std::vector<Tile> outputs;
  std::vector<Tile> locals;

  /// The image position at which the input's tile starts, under a sliding window.
  [[nodiscard]] int64_t window_origin(const Slide& slide, size_t loop, size_t tap_loop) const {
    return std::clamp<int64_t>(slide.position(start[loop], start[tap_loop]), 0, slide.input);
  }
};

// The instructions that compute one tile, for each kind of body.
void emit_tile(InstructionSelector& selector, const LoopNest& nest, const ExpressionBody& body,
               const TileInstance& tile);
void emit_tile(InstructionSelector& selector, const LoopNest& nest, const ContractionBody& body,
               const TileInstance& tile);
void emit_tile(InstructionSelector& selector, const LoopNest& nest, const WindowBody& body,
               const TileInstance& tile);
void emit_tile(InstructionSelector& selector, const LoopNest& nest, const IndexedBody& body,
               const TileInstance& tile);
void emit_tile(InstructionSelector& selector, const LoopNest& nest, const CopyBody& body,
               const TileInstance& tile);

// Sizes, flags, and the operands' shapes, padding and addresses are in every signature. A body
// whose `emit_tile` also looks at where the tile starts must add what it makes of that.
void extend_signature(TileSignature& signature, const WindowBody& body, const TileInstance& tile);

}  // namespace tilesim
