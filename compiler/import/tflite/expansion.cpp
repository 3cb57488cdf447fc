#include "compiler/import/tflite/expansion.h"

#include "isa/types/type_set.h"

namespace tilesim::tflite {

TensorId Expansion::input(size_t i) const {
  if (!op.has_input(i)) throw InputError("its input {} is missing", i);
  return *source.inputs[i];
}

std::vector<TensorId> Expansion::inputs_from(size_t first) const {
  std::vector<TensorId> all;
  for (size_t i = first; i < op.input_count(); ++i) all.push_back(input(i));
  return all;
}

bool Expansion::condition(TensorId id) {
  require_type("the condition", element(id), {DataType::boolean});
  const std::optional<ByteView> value = around.folder.try_fold(id);
  if (value && value->size() == 1) return value->front() != 0;
  throw InputError("its condition {}; accepted: one value that follows from constants and shapes",
                   value ? "has shape " + bracketed(shape(id)) : "depends on data");
}

TensorId Expansion::relabelled(TensorId id, const Quantization& quantization) {
  const TensorType wanted{element(id), shape(id), quantization};
  if (type(id) == wanted) return id;
  const std::optional<ByteView> data = graph().data_of(id);
  return data ? graph().add({.id = graph().tensors[id].id, .type = wanted, .data = data})
              : add(OpKind::reshape, {id}, wanted);
}

TensorId Expansion::as_floats(TensorId id) {
  return is_float(element(id)) ? id : infer(OpKind::dequantize, {id}, {DataType::float32});
}

TensorId Expansion::read(TensorId id) {
  if (!around.variables.contains(id)) return id;
  const auto latest = around.assigned.find(id);
  return latest != around.assigned.end() ? latest->second
                                         : add(OpKind::read_variable, {id}, type(id));
}

void Expansion::assign(TensorId id, TensorId value) {
  if (!around.variables.contains(id)) return;
  around.assigned[id] = add(OpKind::assign_variable, {id, reshaped(value, shape(id))}, type(id));
}

/// Only a result of this operator's own nodes that nothing else knows of.
bool Expansion::may_rename(TensorId id, TensorId declared) {
  const auto own = std::span(graph().nodes).subspan(std::max(first_node_, around.folder.listed()));
  const auto gives_it = [&](const Node& node) {
    return node.shares_row_with({.name = source.name, .source_op = source.shown_op()}) &&
           node.kind != OpKind::assign_variable && std::ranges::count(node.outputs, id) > 0;
  };
  return type(id) == type(declared) && std::ranges::any_of(own, gives_it);
}

void Expansion::rename(TensorId id, TensorId declared) {
  for (Node& node : std::span(graph().nodes).subspan(first_node_)) {
    std::ranges::replace(node.inputs, std::optional(id), std::optional(declared));
    std::ranges::replace(node.outputs, id, declared);
  }
}

void Expansion::set_results(const std::vector<TensorId>& results) {
  if (results.size() != op.output_count()) {
    throw InputError("it has {} outputs; accepted: {}", op.output_count(), results.size());
  }
  for (size_t i = 0; i < results.size(); ++i) {
    require_type("the output", op.output_type(i).element, {element(results[i])});
  }
  for (size_t i = 0; const TensorId id : results) {
    const TensorId declared = source.outputs[i++];
    graph().tensors[declared].type.shape = shape(id);
    if (around.handles.contains(id)) {
      around.handles[declared] = around.handles[id];
    } else if (graph().data_of(id)) {
      graph().tensors[declared].data = graph().data_of(id);
    } else if (std::ranges::count(results, id) == 1 && may_rename(id, declared)) {
      rename(id, declared);
    } else {
      add(OpKind::reshape, {id}, type(declared));
      graph().nodes.back().outputs = {declared};
    }
  }
}

}  // namespace tilesim::tflite
