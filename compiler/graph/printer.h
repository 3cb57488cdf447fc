#pragma once

#include <string>

#include "compiler/graph/graph.h"

namespace tilesim {

/// The dialect, the inputs, a line for each node, and the outputs:
///
///     dialect tflite
///     input %x: int8[1, 8] {scale 0.5, zero -3}
///     %y: int32[1] = ARG_MAX(%x: int8[1, 8] {scale 0.5, zero -3}, %a: int32[] = [1]) last_index
///     output %y: int32[1]
///
/// A tensor is named by its id in a dump, or by # and its index if it has none. Long constants and
/// lists of scales are cut short.
std::string to_text(const Graph& graph);

}  // namespace tilesim
