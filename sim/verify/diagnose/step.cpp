#include "sim/verify/diagnose/step.h"

#include "compiler/backend/compilation.h"
#include "isa/program/run_in_order.h"
#include "isa/types/elements.h"

namespace tilesim::diagnosis {
namespace {

Results run_as_given(const Step& step) {
  Graph graph{.format = step.format, .nodes = {{.op = step.op, .attributes = step.attributes}}};
  const auto add = [&](const TensorType& type) {
    const std::string label = std::to_string(graph.tensors.size());
    return graph.add({label, label, type});
  };
  std::vector<ByteView> inputs;
  for (const std::optional<Operand>& operand : step.inputs) {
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
  for (const TensorType& type : step.outputs) graph.outputs.push_back(add(type));
  graph.nodes[0].outputs = graph.outputs;

  const Program program = compile_as_given(graph, step.machine);
  const MemoryImage memory(program, inputs);
  run_in_order(program, memory.bytes());
  Results results;
  for (const TensorDecl* output : program.tensors_with(TensorRole::output)) {
    results.push_back(memory.read(*output).data);
  }
  return results;
}

/// ONNX has other names for two of TFLite's products.
Step in_onnx(Step step) {
  step.machine.numerics.rounding = step.rounding();
  step.format = Format::onnx;
  if (step.op == "DEPTHWISE_CONV_2D") {
    step.op = "CONV_2D";
    permute(step.input(1), {3, 1, 2, 0});
  } else if (step.op == "FULLY_CONNECTED") {
    const Dims& weights = step.input(1).type.shape;
    const int64_t rows = step.output().shape.product() / weights[0];
    step.op = "BATCH_MATMUL";
    step.attributes.transposed = {false, true};
    step.input().type.shape = {rows, weights[1]};
    step.output().shape = {rows, weights[0]};
  }
  return step;
}

}  // namespace

Step::Step(const Graph& graph, const Node& node, const TensorValues& values,
           const Settings& machine)
    : format(graph.format), op(node.op), attributes(node.attributes), machine(machine) {
  for (const std::optional<TensorId> id : node.inputs) {
    std::optional<Operand>& operand = inputs.emplace_back();
    if (!id) continue;
    operand = {graph.tensors[*id].type, array_in(graph, *id, values).data,
               graph.data_of(*id).has_value()};
  }
  for (const TensorId id : node.outputs) outputs.push_back(graph.tensors[id].type);
}

Results Step::run() const {
  try {
    return run_as_given(*this);
  } catch (const InputError&) {
    if (format == Format::onnx) throw;
    return run_as_given(in_onnx(*this));
  }
}

bool Step::is(std::initializer_list<std::string_view> ops) const {
  return std::ranges::count(ops, op) > 0;
}

Operand& Step::input(size_t i) {
  require(i < inputs.size() && inputs[i]);
  return *inputs[i];
}

Rounding Step::rounding() const {
  return machine.numerics.rounding.value_or(format == Format::tflite ? Rounding::twice
                                                                     : Rounding::even);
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
