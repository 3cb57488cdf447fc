#include "compiler/import/onnx/part.h"

#include "compiler/import/onnx/import.h"
#include "isa/base/error.h"

namespace tilesim::onnx {
namespace {

/// A body may read any tensor around it.
void add_names_read(const SourceNode& node, std::vector<std::string>& names) {
  names.insert(names.end(), node.inputs.begin(), node.inputs.end());
  for (const auto& [name, attribute] : node.attributes) {
    const auto* body = std::get_if<std::shared_ptr<const Body>>(&attribute);
    if (body == nullptr || name == kFunctionBody) continue;
    names.insert(names.end(), (*body)->outputs.begin(), (*body)->outputs.end());
    for (const SourceNode& inner : (*body)->nodes) add_names_read(inner, names);
  }
}

/// Empty unless the whole model can be imported that far.
std::optional<TensorType> inferred_type(const Model& model, const std::string& name) {
  try {
    const Graph graph = import_model(model);
    const auto is_it = [&](TensorId id) { return graph.tensors[id].id == name; };
    for (const Node& node : graph.nodes) {
      const auto found = std::ranges::find_if(node.outputs, is_it);
      if (found != node.outputs.end() && node.kind != OpKind::none)
        return graph.tensors[*found].type;
    }
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Declared as_declared(const Model& model, const std::string& name) {
  for (const auto* list : {&model.inputs, &model.outputs, &model.internal}) {
    const auto found = std::ranges::find(*list, name, &Declared::name);
    if (found != list->end()) return *found;
  }
  return {name};
}

Declared as_input(const Model& model, const std::string& name) {
  Declared input = as_declared(model, name);
  if (input.element && input.shape) return input;
  const std::optional<TensorType> type = inferred_type(model, name);
  if (!type) return input;
  input = {name, type->element, std::vector<Declared::Size>()};
  for (const int64_t size : type->shape) input.shape->push_back({size});
  return input;
}

}  // namespace

Wiring wiring_of(const Model& model) {
  Wiring wiring;
  std::map<std::string, size_t> positions;
  const auto add = [&](const std::string& name) {
    const auto [entry, is_new] = positions.try_emplace(name, wiring.names.size());
    if (is_new) wiring.names.push_back(name);
    return entry->second;
  };
  for (const Declared& input : model.inputs) wiring.inputs.push_back(add(input.name));
  for (const SourceNode& node : model.nodes) {
    auto& [inputs, outputs] = wiring.operators.emplace_back();
    std::vector<std::string> read;
    add_names_read(node, read);
    for (const std::string& name : read) {
      if (positions.contains(name)) inputs.push_back(positions[name]);
    }
    for (const std::string& name : node.outputs) {
      if (!name.empty()) outputs.push_back(add(name));
    }
  }
  for (const Declared& output : model.outputs) {
    if (positions.contains(output.name)) wiring.outputs.push_back(positions[output.name]);
  }
  return wiring;
}

void cut_out(Model& model, const ModelCut& cut) {
  const Wiring part = part_of(wiring_of(model), cut);
  std::vector<Declared> inputs;
  std::vector<Declared> outputs;
  outputs.reserve(cut.to.size());
  for (const size_t input : part.inputs) inputs.push_back(as_input(model, part.names[input]));
  for (const std::string& name : cut.to) outputs.push_back(as_declared(model, name));
  // Shapes inside a model often stay behind when its inputs are edited.
  for (Declared& output : outputs) output.shape.reset();
  std::vector<SourceNode> nodes;
  for (size_t i = 0; i < model.nodes.size(); ++i) {
    if (takes_part(part.operators[i])) nodes.push_back(std::move(model.nodes[i]));
  }
  model.nodes = std::move(nodes);
  model.inputs = std::move(inputs);
  if (!cut.to.empty()) model.outputs = std::move(outputs);
}

}  // namespace tilesim::onnx
