#include "compiler/compile.h"

#include "compiler/backend/compilation.h"
#include "compiler/ops/registry.h"
#include "compiler/transforms/transforms.h"

namespace tilesim {

bool decides_shape(const Graph& graph, TensorId input) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const Operator* op = find_operator(node.op, graph.format);
    for (size_t i = 0; op != nullptr && i < node.inputs.size(); ++i) {
      if (op->decides_shape(i) && node.inputs[i] == input) return true;
    }
    return false;
  });
}

Graph after_passes(Graph graph, TfliteReference reference, const CompileOptions& options) {
  if (graph.format == Format::onnx) {
    fold_constants(graph, reference, /*spared=*/"DEQUANTIZE");
    group_quantized(graph);
  }
  fold_constants(graph, reference);
  if (options.fuse) fuse_neighbours(graph);
  return graph;
}

Program compile(Graph graph, const Settings& settings, const CompileOptions& options) {
  return compile_as_given(after_passes(std::move(graph), settings.numerics.reference, options),
                          settings, options);
}

}  // namespace tilesim
