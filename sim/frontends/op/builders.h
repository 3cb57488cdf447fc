#pragma once

#include "sim/frontends/op/sketch.h"

namespace tilesim {

/// Each makes the graph of one family of operators, around a node of `op`.
using OpBuilder = Sketch(const OpFlags& flags, std::string_view op);
OpBuilder sketch_unary, sketch_sign, sketch_binary, sketch_prelu, sketch_reduction,
    sketch_layer_normalization, sketch_slice, sketch_depthwise, sketch_conversion,
    sketch_fake_quantize;

}  // namespace tilesim
