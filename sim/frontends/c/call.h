#pragma once

#include "compiler/graph/graph.h"
#include "sim/frontends/c/view.h"

namespace tilesim::c_api {

/// One operator on a caller's tensors: a graph, and the views that its inputs and outputs stand
/// for.
struct Call {
  /// A dialect's defaults are ONNX's arithmetic. Its importer's own would link Protobuf.
  Graph graph{.dialect = {.name = "onnx", .qdq_groups = true, .channels_first = true}};
  std::vector<View> inputs;
  std::vector<View> outputs;
};

// Each throws an InputError that names the argument which it cannot accept.

struct FakeQuantization {
  View self;
  View scale;
  View zero_point;
  int64_t axis;
  Bounds levels;
  View out;
  View mask;
};
Call fake_quantize_call(const FakeQuantization& arguments);

Call abs_call(const View& self, const View& out);
Call sign_call(const View& self, View out);

Call reduction_call(OpKind kind, const View& self, std::span<const int64_t> dim, bool keep_dim,
                    const View& out);

}  // namespace tilesim::c_api
