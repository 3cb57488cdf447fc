#include "compiler/import/onnx/call.h"

#include "compiler/graph/movement_shapes.h"
#include "compiler/ops/op_def.h"
#include "isa/types/elements.h"

namespace tilesim::onnx {

Call::Call(Values& values, const SourceNode& source, Node blank)
    : values_(values),
      source_(source),
      blank_(std::move(blank)),
      opset_(values.opset()),
      first_own_(values.graph().tensors.size()),
      results_(source.outputs.size()) {
  for (const std::string& name : source.inputs) {
    inputs_.push_back(name.empty() ? std::nullopt : std::optional(values.named(name)));
  }
}

TensorId Call::stored_input(size_t i) {
  if (!has_input(i)) throw InputError("its input {} is missing", i);
  used_inputs_.insert(i);
  return *inputs_[i];
}

TensorId Call::input(size_t i) { return values_.relabelled(stored_input(i), {}); }

std::optional<TensorId> Call::optional_input(size_t i) {
  return has_input(i) ? std::optional(input(i)) : std::nullopt;
}

TensorId Call::moved_input(size_t i) {
  return type(stored_input(i)).quantization.per_tensor() ? stored_input(i) : input(i);
}

Ints Call::integers_from(size_t i, std::string_view role) {
  const TensorId id = stored_input(i);
  if (element(id) != DataType::int32 && element(id) != DataType::int64) {
    throw InputError("the {} tensor is {}; accepted: int32, int64", role, name_of(element(id)));
  }
  return decode_integers(element(id), values_.fold_shape(id, role));
}

std::vector<float> Call::reals_from(size_t i, std::string_view role) {
  const TensorId id = stored_input(i);
  if (!is_float(element(id))) {
    throw InputError("the {} tensor is {}; accepted: floats", role, name_of(element(id)));
  }
  return decode_floats(element(id), values_.fold_shape(id, role));
}

std::optional<Ints> Call::list(std::string_view name, size_t i, int64_t since) {
  if (opset_ < since) return attribute<Ints>(name);
  return has_input(i) ? std::optional(integers_from(i, name)) : std::nullopt;
}

void Call::read_as(Operands inputs, int64_t opset) {
  check_inputs_used();
  inputs_ = std::move(inputs);
  used_inputs_.clear();
  opset_ = opset;
}

const Attribute* Call::find_attribute(std::string_view name) {
  used_attributes_.emplace(name);
  const auto found = source_.attributes.find(name);
  return found == source_.attributes.end() ? nullptr : &found->second;
}

int64_t Call::integer(std::string_view name, int64_t fallback) {
  return attribute<int64_t>(name).value_or(fallback);
}

int64_t Call::required_integer(std::string_view name) {
  if (const std::optional<int64_t> value = attribute<int64_t>(name)) return *value;
  throw InputError("its attribute {} is missing", name);
}

float Call::real(std::string_view name, float fallback) {
  return attribute<float>(name).value_or(fallback);
}

bool Call::flag(std::string_view name, bool fallback) {
  const int64_t value = integer(name, fallback ? 1 : 0);
  if (value != 0 && value != 1) throw InputError("{} is {}; accepted: 0, 1", name, value);
  return value == 1;
}

size_t Call::choice(std::string_view name, std::initializer_list<std::string_view> accepted) {
  const std::optional<std::string> text = attribute<std::string>(name);
  const auto* found = text ? std::ranges::find(accepted, *text) : accepted.begin();
  if (found != accepted.end()) return found - accepted.begin();
  throw InputError("{} is '{}'; accepted: {}", name, printable(*text), join(accepted));
}

void Call::require_default(std::string_view name, int64_t fallback) {
  const int64_t value = integer(name, fallback);
  if (value != fallback) throw InputError("{} is {}; accepted: {}", name, value, fallback);
}

void Call::without_effect(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) used_attributes_.emplace(name);
}

TensorId Call::constant(std::span<const int64_t> values, const Dims& shape) {
  return values_.constant({DataType::int64, shape, copy_of(bytes_of(values))});
}

TensorId Call::scalar(float value, DataType element) {
  Array array{element, {}, Bytes(size_of(element))};
  if (is_float(element)) {
    encode_floats(element, {&value, 1}, array.data);
  } else if (static_cast<float>(static_cast<int32_t>(std::clamp(value, -1e9F, 1e9F))) == value) {
    encode_integers(element, Ints{static_cast<int64_t>(value)}, array.data);
  } else {
    throw InputError("a number is {}; accepted for {}: whole numbers", value, name_of(element));
  }
  return values_.constant(std::move(array));
}

Node Call::new_node(OpKind kind, const Operands& inputs, const Attributes& attributes) const {
  Node node = make_node(kind, attributes);
  node.name = blank_.name;
  node.source_op = blank_.source_op;
  node.inputs = inputs;
  return node;
}

TensorId Call::new_result(const TensorType& type) {
  checked_shape(type.shape, type.element);
  return values_.graph().add({.name = blank_.name, .type = type});
}

TensorId Call::add(OpKind kind, const Operands& inputs, const TensorType& result,
                   const Attributes& attributes) {
  Node node = new_node(kind, inputs, attributes);
  node.outputs = {new_result(result)};
  values_.add(node);
  return node.outputs[0];
}

std::vector<TensorId> Call::infer(OpKind kind, const Operands& inputs,
                                  const std::vector<TensorType>& results,
                                  const Attributes& attributes) {
  Graph& graph = values_.graph();
  Node node = new_node(kind, inputs, attributes);
  for (const TensorType& result : results) node.outputs.push_back(new_result(result));
  const Shapes shapes = definition_of(kind).infer({graph, node});
  for (size_t i = 0; i < results.size(); ++i) {
    graph.tensors[node.outputs[i]].type.shape = checked_shape(shapes.at(i), results[i].element);
  }
  values_.add(node);
  return node.outputs;
}

TensorId Call::infer(OpKind kind, const Operands& inputs, const TensorType& result,
                     const Attributes& attributes) {
  return infer(kind, inputs, std::vector{result}, attributes)[0];
}

TensorId Call::apply(OpKind kind, const std::vector<TensorId>& inputs,
                     const Attributes& attributes) {
  return infer(kind, {inputs.begin(), inputs.end()}, TensorType{element(inputs[0])}, attributes);
}

TensorId Call::clamped(TensorId id, Activation limits) {
  const TensorId result = apply(OpKind::clamp, {id});
  values_.graph().nodes.back().activation = limits;
  return result;
}

TensorId Call::reshaped(TensorId id, std::span<const int64_t> shape) {
  TensorType result = type(id);
  if (std::ranges::equal(result.shape, shape)) return id;
  result.shape = reshaped_shape(result.shape, checked_shape(shape, result.element));
  return add(OpKind::reshape, {id}, result);
}

TensorId Call::cast(TensorId id, DataType element) {
  return type(id).element == element ? id : infer(OpKind::cast, {id}, {element});
}

TensorId Call::transposed(TensorId id, std::span<const int64_t> order) {
  return infer(OpKind::transpose, {id, constant(order)}, type(id));
}

TensorId Call::reduced(OpKind kind, TensorId id, const Ints& axes, bool keep_dims) {
  return apply(kind, {id, constant(axes)}, ReduceAttributes{keep_dims});
}

void Call::set_result(TensorId id, size_t i) {
  if (i >= results_.size()) throw InputError("its output {} is missing", i);
  const bool own = id >= first_own_ && !values_.graph().tensors[id].relabels;
  results_[i] = own ? id : add(OpKind::reshape, {id}, type(id));
}

void Call::check_inputs_used() const {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (has_input(i) && !used_inputs_.contains(i))
      throw InputError("its input {} is not supported", i);
  }
}

void Call::check_all_used() const {
  check_inputs_used();
  for (size_t i = 0; i < results_.size(); ++i) {
    if (wants_output(i) && !results_[i]) throw InputError("its output {} is not supported", i);
  }
  for (const auto& [name, value] : source_.attributes) {
    if (used_attributes_.contains(name)) continue;
    throw InputError("it has the attribute '{}'; accepted in opset {}: {}", printable(name), opset_,
                     used_attributes_.empty() ? "none" : join(used_attributes_));
  }
}

void Call::name_results() {
  for (size_t i = 0; i < results_.size(); ++i) {
    if (wants_output(i)) values_.name(results_[i].value(), source_.outputs[i]);
  }
}

}  // namespace tilesim::onnx
