#include "compiler/backend/compilation.h"
#include "compiler/transforms/transforms.h"
#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/program/run_in_order.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

/// Floats that were widened from float16 and then moved could as well be moved and then widened.
void keep_halves(Graph& graph, const Node& move) {
  const std::shared_ptr<const Node> origin = graph.tensors[move.inputs.at(0).value()].folded_from;
  if (!origin || !origin->is({OpKind::dequantize, OpKind::cast})) return;
  const Tensor moved = graph.tensors[move.outputs.at(0)];
  if (graph.tensors[origin->inputs.at(0).value()].type.element != DataType::float16 ||
      moved.type.element != DataType::float32 || !moved.data) {
    return;
  }
  const TensorType type{DataType::float16, moved.type.shape};
  graph.allow_worked_out(type.bytes());
  Bytes halves(type.bytes());
  encode_floats(type.element, decode_floats(moved.type.element, *moved.data), halves);
  const TensorId id =
      graph.add({moved.name, moved.id + ".float16", type, graph.keep(std::move(halves))});
  graph.tensors[move.outputs[0]].folded_from =
      std::make_shared<const Node>(Node{OpKind::cast, move.name, {id}, move.outputs});
}

}  // namespace

bool fold_node(Graph& graph, const Node& node, TfliteReference reference) {
  const auto is_known = [&](std::optional<TensorId> id) { return !id || graph.data_of(*id); };
  if (node.outputs.empty() || !std::ranges::all_of(node.inputs, is_known)) return false;
  if (std::ranges::all_of(node.outputs, is_known)) return true;
  if (node.kind == OpKind::none || node.uses_variable()) return false;

  Graph alone{.dialect = graph.dialect, .nodes = {node}};
  const auto take = [&](TensorId id) {
    const std::string label = std::to_string(alone.tensors.size());
    return alone.add({label, label, graph.tensors[id].type, graph.data_of(id)});
  };
  for (std::optional<TensorId>& id : alone.nodes[0].inputs) {
    if (id) id = take(*id);
  }
  for (TensorId& id : alone.nodes[0].outputs) id = alone.outputs.emplace_back(take(id));
  for (const TensorId id : node.outputs) {
    with_context(fmt::format("{} '{}'", node.shown_op(), printable(node.name)),
                 [&] { graph.allow_worked_out(graph.tensors[id].type.bytes()); });
  }
  Settings settings = default_settings();
  settings.numerics.reference = reference;
  try {
    const Program program = compile_as_given(alone, settings);
    const MemoryImage memory(program, {});
    run_in_order(program, memory.bytes());
    const std::vector<const TensorDecl*> results = program.tensors_with(TensorRole::output);
    for (size_t i = 0; i < results.size(); ++i) {
      Tensor& result = graph.tensors[node.outputs[i]];
      result.data = graph.keep(memory.read(*results[i]).data);
      result.folded_from = std::make_shared<const Node>(node);
    }
    return true;
  } catch (const InputError&) {
    return false;  // it is reported when the whole graph is compiled
  } catch (const Fault&) {
    return false;  // or when that runs
  }
}

void fold_constants(Graph& graph, TfliteReference reference, std::optional<OpKind> spared) {
  std::vector<Node> kept;
  for (Node& node : graph.nodes) {
    if (node.kind == spared || !fold_node(graph, node, reference)) {
      kept.push_back(std::move(node));
    } else if (node.is({OpKind::transpose, OpKind::reshape})) {
      keep_halves(graph, node);
    }
  }
  graph.nodes = std::move(kept);
}

}  // namespace tilesim
