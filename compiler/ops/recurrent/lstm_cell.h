#pragma once

#include "compiler/ops/recurrent/lstm_layer.h"
#include "compiler/ops/support/context.h"

namespace tilesim {

/// An integer gate's sum has so many fraction bits.
inline constexpr int32_t kGateFractionBits = 12;

/// What one step of an LSTM reads and writes besides its matrices. Each has a column for each cell.
struct CellTiles {
  struct Gate {
    Tile from_input;  // with the bias
    Tile from_output;
    Tile peephole;
  };

  std::array<Gate, 4> gates;
  Tile old_state;
  Tile new_state;
  /// For an integer layer whose gates interpolate a table.
  std::optional<Tile> sigmoids;
  Tile hidden;
};

/// The part of a step that goes element by element, in one pass of the vector unit.
void update_cells(OperatorContext& op, const LstmLayer& layer, const CellTiles& tiles);

}  // namespace tilesim
