#include "sim/verify/diagnose/isolated_node.h"

#include "compiler/backend/compilation.h"
#include "compiler/import/onnx/dialect.h"
#include "isa/program/run_in_order.h"
#include "isa/types/elements.h"

namespace tilesim::diagnosis {
namespace {

Results run_as_given(const IsolatedNode& node) {
  Graph graph{
      .dialect = node.dialect,
      .nodes = {{.kind = node.kind, .attributes = node.attributes, .activation = node.activation}}};
  const auto add = [&](const TensorType& type) {
    const std::string label = std::to_string(graph.tensors.size());
    return graph.add({label, label, type});
  };
  std::vector<ByteView> inputs;
  for (const std::optional<Operand>& operand : node.inputs) {
    std::optional<TensorId>& id = graph.nodes[0].inputs.emplace_back();
    if (!operand) continue;
    id = add(operand->type);
    if (operand->constant) {
      graph.tensors[*id].data = operand->data;
    } else {
      graph.inputs.push_back(*id);
      inputs.emplace_back(operand->data);
    }
  }
  for (const TensorType& type : node.outputs) graph.outputs.push_back(add(type));
  graph.nodes[0].outputs = graph.outputs;

  Settings machine = node.machine;
  machine.cores = 1;  // since it runs in order
  const Program program = compile_as_given(graph, machine);
  const MemoryImage memory(program, inputs);
  run_in_order(program, memory.bytes());
  Results results;
  for (const TensorDecl* output : program.tensors_with(TensorRole::output)) {
    results.push_back(memory.read(*output).data);
  }
  return results;
}

/// That dialect has other names for two products, and its own attributes for gathers and resizes.
IsolatedNode with_mixed_types(IsolatedNode node) {
  node.machine.numerics.rounding = node.rounding();
  node.dialect = onnx::dialect();
  if (auto* gather = std::get_if<GatherAttributes>(&node.attributes))
    gather->negative_indices = true;
  if (auto* resize = std::get_if<ResizeAttributes>(&node.attributes)) {
    resize->sampling.rounded_step = resize->sums_corners = false;
  }
  if (node.kind == OpKind::depthwise_conv_2d) {
    node.kind = OpKind::conv_2d;
    permute(node.input(1), {3, 1, 2, 0});
  } else if (node.kind == OpKind::fully_connected) {
    const Dims& weights = node.input(1).type.shape;
    const int64_t rows = node.output().shape.product() / weights[0];
    node.kind = OpKind::batch_matmul;
    node.attributes = MatMulAttributes{{false, true}};
    node.input().type.shape = {rows, weights[1]};
    node.output().shape = {rows, weights[0]};
  }
  return node;
}

}  // namespace

IsolatedNode::IsolatedNode(const Graph& graph, const Node& node, const TensorValues& values,
                           const Settings& machine)
    : dialect(graph.dialect_of(node)),
      kind(node.kind),
      attributes(node.attributes),
      activation(node.activation),
      machine(machine) {
  for (const std::optional<TensorId> id : node.inputs) {
    std::optional<Operand>& operand = inputs.emplace_back();
    if (!id) continue;
    operand = {graph.tensors[*id].type, array_in(graph, *id, values).data,
               graph.data_of(*id).has_value()};
  }
  for (const TensorId id : node.outputs) outputs.push_back(graph.tensors[id].type);
}

Results IsolatedNode::run() const {
  try {
    return run_as_given(*this);
  } catch (const InputError&) {
    if (!dialect.one_element_type) throw;
    return run_as_given(with_mixed_types(*this));
  }
}

Operand& IsolatedNode::input(size_t i) {
  require(i < inputs.size() && inputs[i]);
  return *inputs[i];
}

Rounding IsolatedNode::rounding() const {
  return machine.numerics.rounding.value_or(
      dialect.rounding == RoundingRule::fixed_point ? Rounding::twice : Rounding::even);
}

void require(bool applies) {
  if (!applies) throw InputError("the mistake does not apply");
}

Bytes encoded(DataType type, std::vector<int64_t> codes) {
  for (int64_t& code : codes) code = saturate(code, bounds_of(type));
  Bytes bytes(codes.size() * size_of(type));
  encode_integers(type, codes, bytes);
  return bytes;
}

void permute(Operand& operand, const Dims& order) {
  auto& [element, shape, quantization] = operand.type;
  const Tile view = Tile::dense(Space::memory, Address(0), element, shape).permuted(order);
  operand.data = gather(view, operand.data);
  shape = view.shape;
  quantization.axis = std::ranges::find(order, quantization.axis) - order.begin();
}

}  // namespace tilesim::diagnosis
