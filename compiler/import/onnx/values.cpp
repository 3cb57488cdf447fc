#include "compiler/import/onnx/values.h"

#include <ranges>

#include "compiler/graph/op_view.h"
#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim::onnx {

void Values::bind(TensorId id, const std::string& name) {
  if (name.empty()) throw InputError("a tensor has no name");
  if (!scopes_.back().names.try_emplace(name, id).second) {
    throw InputError("tensor '{}' gets a value twice", printable(name));
  }
}

void Values::name(TensorId id, const std::string& name) {
  bind(id, name);
  graph_.tensors[id].name = graph_.tensors[id].id = label() + name;
}

TensorId Values::named(const std::string& name) const {
  for (const Scope& scope : std::views::reverse(scopes_)) {
    if (const auto found = scope.names.find(name); found != scope.names.end()) return found->second;
  }
  throw InputError("tensor '{}' is used before it has a value", printable(name));
}

TensorId Values::constant(StoredTensor stored) {
  auto& [element, shape, data] = stored.array;
  return graph_.add({.type = {element, shape},
                     .data = graph_.keep(stored.mapped.empty() ? std::move(data) : stored.mapped)});
}

TensorId Values::relabelled(TensorId id, const Quantization& quantization) {
  const TensorId stored = graph_.stored_as(id);
  const Tensor& tensor = graph_.tensors[stored];
  if (tensor.type.quantization == quantization) return stored;
  return graph_.add(
      {tensor.name, tensor.id, {tensor.type.element, tensor.type.shape, quantization}, {}, stored});
}

void Values::fix_input(TensorId id) {
  Tensor& tensor = graph_.tensors[id];
  const Array* array = given(std::ranges::find(graph_.inputs, id) - graph_.inputs.begin());
  if (array == nullptr) {
    throw InputError("input '{}' decides a shape, so it cannot be random; give it with -i",
                     printable(tensor.name));
  }
  if (array->element != tensor.type.element || std::ssize(array->data) < tensor.type.bytes()) {
    throw InputError("input '{}' is given as {}; accepted: {}", printable(tensor.name),
                     describe(array->element, array->shape),
                     describe(tensor.type.element, tensor.type.shape));
  }
  tensor.data = graph_.keep(copy_of(ByteView(array->data).first(tensor.type.bytes())));
}

ByteView Values::fold_shape(TensorId id, std::string_view role) {
  if (graph_.tensors[id].type.bytes() == 0) return {};
  // Sizes, axes, pads and switches are short lists of integers. Anything else is the model's data.
  const auto is_data = [&](TensorId input) {
    const TensorType& type = graph_.tensors[input].type;
    const bool integers = is_size_type(type.element) || type.element == DataType::boolean;
    const bool brief = type.shape.size() <= 1 && type.shape.product() <= 2 * int64_t{kMaxRank};
    return input != graph_.stored_as(id) && (!integers || !brief);
  };
  if (const auto origin = folder_.origin_of(id); std::ranges::none_of(origin.inputs, is_data)) {
    for (const TensorId input : origin.inputs) fix_input(input);
  }
  if (const std::optional<ByteView> value = try_fold(id)) return *value;
  throw InputError(
      "the {} tensor depends on data, or cannot be worked out; accepted: one that "
      "follows from constants, shapes and inputs that are short lists",
      role);
}

Graph Values::finish() && {
  std::map<TensorId, std::vector<TensorId>> readers;
  for (const Node& node : graph_.nodes) {
    for (const std::optional<TensorId> id : node.inputs) {
      if (id) readers[graph_.stored_as(*id)].push_back(*id);
    }
  }
  for (const TensorId input : graph_.inputs) {
    const std::vector<TensorId>& labels = readers[input];
    const auto type_of = [&](TensorId id) { return graph_.tensors[id].type; };
    if (!labels.empty() &&
        std::ranges::count(labels, type_of(labels[0]), type_of) == std::ssize(labels)) {
      graph_.tensors[input].type = type_of(labels[0]);
    }
  }
  return std::move(graph_);
}

}  // namespace tilesim::onnx
