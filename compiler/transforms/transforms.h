#pragma once

// Rewrites of a whole graph. They leave alone what they do not understand, so that it is refused
// by name when it is lowered.

#include "compiler/graph/graph.h"
#include "isa/config/settings.h"

namespace tilesim {

/// Gives the node's outputs their values, if all its inputs have theirs and it can be compiled.
/// Returns whether they have them. Folding runs the node's own program, so it changes no result.
bool fold_node(Graph& graph, const Node& node, TfliteReference reference = {});
/// Removes the nodes that can be folded, but for those of the operator `spared`.
void fold_constants(Graph& graph, TfliteReference reference, std::optional<OpKind> spared = {});

/// Multiplies dequantized 8-bit floats as they are stored, and scales the sums instead.
void multiply_float_codes(Graph& graph);

/// Turns float operators between DEQUANTIZE and QUANTIZE into operators on the codes, each as its
/// `Grouping` allows, and removes the nodes that no output needs.
void group_quantized(Graph& graph);

/// Folds a clamp into the operator before it, and zero padding into the convolution after it.
void fuse_neighbours(Graph& graph);

/// Moves each chain of nodes that begins at inputs of its own to just before the node that needs
/// its result. That keeps no tensor for longer, and makes the two neighbours, which can be fused.
void delay_input_chains(Graph& graph);

}  // namespace tilesim
