#pragma once

// Gathers and scatters of both formats, as nodes of those that the DMA engine has. An index out of
// range faults when the program runs.

#include "compiler/import/blocks/term.h"

namespace tilesim {

/// The indices have as many axes as the data, and each picks one element along `axis`. A negative
/// one counts from the end.
TensorId gather_elements(NodeBuilder& builder, TensorId data, TensorId indices, size_t axis);

/// For lists of coordinates within `sizes`: the same, where none counts from the end.
TensorId from_the_start(NodeBuilder& builder, TensorId coordinates, const Dims& sizes);

/// `data` has two axes, and its rows at `positions` become those of `updates`. No position may be
/// there twice.
TensorId with_rows(NodeBuilder& builder, TensorId data, TensorId positions, TensorId updates);

/// For each of so many rows: its update from each of the positions, or `identity` from those that
/// name another row. The result has the updates on its first axis, so that they can be combined.
TensorId updates_by_row(NodeBuilder& builder, int64_t rows, TensorId positions, TensorId updates,
                        const Term& identity);

}  // namespace tilesim
