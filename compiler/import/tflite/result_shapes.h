#pragma once

// The shapes of an operator's results, as TFLite works them out.

#include "compiler/import/tflite/builtins.h"

namespace tilesim::tflite {

using ShapeRule = std::vector<Dims>(const Operands&);

ShapeRule same, broadcast, select, reduce, arg_extreme, pool, conv, depthwise_conv, transpose_conv,
    resize, fully_connected, batch_matmul, lstm, shape_of, reshape, squeeze, expand_dims, transpose,
    broadcast_to, tile, pad, concatenation, pack, unpack, split_evenly, split_v, slice,
    strided_slice, gather, gather_nd, depth_to_space, space_to_depth, batch_to_space,
    space_to_batch;

}  // namespace tilesim::tflite
