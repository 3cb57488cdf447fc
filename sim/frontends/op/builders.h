#pragma once

#include "sim/frontends/op/single_op_graph_builder.h"

namespace tilesim {

/// Each makes the graph of one family of operators, around a node of that kind.
using BuildGraph = SingleOpGraphBuilder(const OpFlags& flags, OpKind kind);
BuildGraph build_unary, build_sign, build_binary, build_prelu, build_reduction,
    build_layer_normalization, build_slice, build_depthwise, build_conversion, build_fake_quantize;

}  // namespace tilesim
