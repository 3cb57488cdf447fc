#include "compiler/compile.h"

#include "compiler/ops/verify.h"
#include "compiler/transforms/transforms.h"

namespace tilesim {

Graph after_transforms(Graph graph, TfliteReference reference, const CompileOptions& options) {
  mark_malformed_nodes(graph);
  verify(graph);
  if (graph.dialect.qdq_groups) {
    multiply_float_codes(graph);
    fold_constants(graph, reference, /*spared=*/OpKind::dequantize);
    group_quantized(graph);
  }
  if (graph.dialect.reads_weights) fold_constants(graph, reference);
  if (options.fuse) {
    fuse_neighbours(graph);
    delay_input_chains(graph);
  }
  verify(graph);
  return graph;
}

Program compile(Graph graph, const Settings& settings, const CompileOptions& options) {
  return compile_as_given(after_transforms(std::move(graph), settings.numerics.reference, options),
                          settings, options);
}

std::string print_form(Form form, Graph graph, const Settings& settings,
                       const CompileOptions& options) {
  return print_as_given(form,
                        after_transforms(std::move(graph), settings.numerics.reference, options),
                        settings, options);
}

}  // namespace tilesim
