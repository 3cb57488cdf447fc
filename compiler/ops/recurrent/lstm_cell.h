#pragma once

#include "compiler/ops/recurrent/lstm_layer.h"
#include "compiler/ops/support/context.h"

namespace tilesim {

/// An integer gate's sum has so many fraction bits.
inline constexpr int32_t kGateFractionBits = 12;

/// What one step of an LSTM reads and writes besides its matrices. Each has a column for each cell.
struct CellViews {
  struct Gate {
    BufferView from_input;  // with the bias
    BufferView from_output;
    BufferView peephole;
  };

  std::array<Gate, 4> gates;
  BufferView old_state;
  BufferView new_state;
  /// For an integer layer whose gates interpolate a table.
  std::optional<BufferView> sigmoids;
  BufferView hidden;
};

/// The part of a step that goes element by element, in one kernel.
void update_cells(OperatorContext& op, const LstmLayer& layer, const CellViews& views);

}  // namespace tilesim
