#pragma once

#include "compiler/graph/graph.h"

namespace tilesim::tflite {

/// `one` and `many` are the same model, with a batch of 1 and of `rows` on some inputs. Returns
/// whether each output of `many` is sure to be those of `one` for each row, joined along their
/// leading 1.
bool keeps_rows_apart(const Graph& one, const Graph& many, int64_t rows);

}  // namespace tilesim::tflite
