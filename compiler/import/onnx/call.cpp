#include "compiler/import/onnx/call.h"

#include "compiler/graph/movement_shapes.h"
#include "compiler/ops/op_def.h"
#include "isa/types/elements.h"
#include "isa/types/type_set.h"

namespace tilesim::onnx {

Call::Call(Values& values, const SourceNode& source, const Node& blank, Inliner inliner)
    : NodeBuilder(values.graph(), blank),
      values_(values),
      source_(source),
      name_(blank.name),
      inliner_(std::move(inliner)),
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

TensorId Call::cache_input(size_t i) {
  const TensorId id = input(i);
  graph().tensors[id].is_cache = std::ranges::count(graph().inputs, id) > 0;
  return id;
}

TensorId Call::moved_input(size_t i) {
  return type(stored_input(i)).quantization.per_tensor() ? stored_input(i) : input(i);
}

Term Call::real_input(size_t i) {
  require_type(fmt::format("its input {}", i), element(input(i)), kWideFloatTypes);
  return term(cast(input(i), DataType::float32));
}

TensorId Call::known_input(size_t i, std::string_view role) {
  values_.fold_shape(stored_input(i), role);
  return input(i);
}

int64_t Call::integer_from(size_t i, std::string_view role) {
  const Ints values = integers_from(i, role);
  if (values.size() == 1) return values[0];
  throw InputError("{} is {}; accepted: one number", role, bracketed(values));
}

std::optional<Ints> Call::known_integers(TensorId id) {
  const std::optional<ByteView> value = values_.try_fold(id);
  if (!value || is_float(element(id))) return std::nullopt;
  return decode_integers(element(id), *value);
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

void Call::read_as(NodeInputs inputs, int64_t opset) {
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

std::vector<TensorId> Call::run(std::string_view attribute, std::span<const TensorId> arguments,
                                std::optional<int64_t> pass) {
  const auto body = this->attribute<std::shared_ptr<const Body>>(attribute);
  if (!body) throw InputError("its attribute {} is missing", attribute);
  return inliner_(**body, arguments, pass ? fmt::format("{}/{}", name_, *pass) : name_);
}

void Call::set_result(TensorId id, size_t i) {
  if (i >= results_.size()) throw InputError("its output {} is missing", i);
  const bool own = id >= first_own_ && !values_.graph().tensors[id].relabels &&
                   std::ranges::count(results_, id) == 0;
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
