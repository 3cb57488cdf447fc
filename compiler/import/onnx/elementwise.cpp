#include "compiler/import/onnx/translations.h"
#include "isa/types/elements.h"
#include "isa/types/float_limits.h"

namespace tilesim::onnx {
namespace {

/// From `first` on, they must have one type.
std::vector<TensorId> inputs_alike(Call& call, size_t first = 0) {
  std::vector<TensorId> inputs;
  for (size_t i = 0; i < std::max(call.input_count(), first + 1); ++i) {
    inputs.push_back(call.input(i));
    if (i <= first || call.element(inputs[i]) == call.element(inputs[first])) continue;
    throw InputError("its inputs are {} and {}; accepted: one type",
                     name_of(call.element(inputs[first])), name_of(call.element(inputs[i])));
  }
  return inputs;
}

void add_unary(Call& call, const Translation& row, const Attributes& attributes) {
  call.set_result(call.apply(row.becomes, {call.input(0)}, attributes));
}

void convert_to(Call& call, DataType element) {
  call.without_effect({"round_mode"});
  TensorId x = call.input(0);
  const Activation limits = saturation(call, element);
  if (call.element(x) == element) return call.set_result(x);
  if (element == DataType::float8e8m0)
    throw InputError("the result is float8e8m0; accepted: that only as a stored scale");
  if (limits != Activation()) x = call.clamped(call.cast(x, DataType::float32), limits);
  call.set_result(call.cast(x, element));
}

/// A bound of Clip, if it is absent or a constant float.
std::optional<float> fixed_bound(Call& call, size_t i, float absent) {
  if (!call.has_input(i)) return absent;
  const TensorId bound = call.input(i);
  if (call.shape(bound).product() != 1 || call.element(bound) != call.element(call.input(0))) {
    throw InputError("a bound is {}; accepted: a scalar of the input's type",
                     describe(call.element(bound), call.shape(bound)));
  }
  const std::optional<ByteView> value = call.values().try_fold(bound);
  if (!value || !is_float(call.element(bound))) return std::nullopt;
  return decode_floats(call.element(bound), *value)[0];
}

}  // namespace

void same_type(Call& call, const Translation& row) {
  if (call.element(call.input(0)) == DataType::boolean &&
      !is_one_of(row.becomes, {OpKind::logical_and, OpKind::logical_not, OpKind::logical_or})) {
    throw InputError("the input is bool; accepted: numbers");
  }
  call.set_result(call.apply(row.becomes, inputs_alike(call)));
}

void variadic(Call& call, const Translation& row) {
  const std::vector<TensorId> inputs = inputs_alike(call);
  TensorId result = inputs[0];
  const DataType element = call.element(result);
  for (size_t i = 1; i < inputs.size(); ++i) {
    const TensorType type{i + 1 < inputs.size() ? working_type(element) : element};
    result = call.infer(row.becomes, {result, inputs[i]}, type);
  }
  call.set_result(result);
}

void comparison(Call& call, const Translation& row) {
  const std::vector<TensorId> inputs = inputs_alike(call);
  call.set_result(call.infer(row.becomes, {inputs.begin(), inputs.end()}, {DataType::boolean}));
}

void where(Call& call, const Translation& /*row*/) {
  const std::vector<TensorId> inputs = inputs_alike(call, 1);
  if (inputs.size() != 3) throw InputError("it has {} inputs; accepted: 3", inputs.size());
  call.set_result(call.selected(inputs[0], inputs[1], inputs[2]));
}

void with_alpha(Call& call, const Translation& row) {
  add_unary(call, row, AlphaAttributes{call.real("alpha", row.becomes == OpKind::elu ? 1 : 0.01F)});
}

void hard_sigmoid(Call& call, const Translation& row) {
  add_unary(call, row, HardSigmoidAttributes{call.real("alpha", 0.2F), call.real("beta", 0.5F)});
}

void gelu(Call& call, const Translation& row) {
  add_unary(call, row, GeluAttributes{call.choice("approximate", {"none", "tanh"}) == 1});
}

void relu(Call& call, const Translation& /*row*/) {
  call.set_result(call.clamped(call.input(0), {.min = 0}));
}

void clip(Call& call, const Translation& /*row*/) {
  // An absent bound is the end of the type, which keeps out the infinities.
  const DataType type = call.element(call.input(0));
  const auto largest =
      static_cast<float>(limits_of(is_float(type) ? type : DataType::float32).largest());
  if (call.opset() < 11) {
    return call.set_result(
        call.clamped(call.input(0), {call.real("min", -largest), call.real("max", largest)}));
  }
  const std::optional<float> low = fixed_bound(call, 1, -largest);
  const std::optional<float> high = fixed_bound(call, 2, largest);
  if (low && high) return call.set_result(call.clamped(call.input(0), {*low, *high}));

  TensorId result = call.input(0);
  for (const size_t i : {1, 2}) {
    if (!call.has_input(i)) continue;
    result = call.apply(i == 1 ? OpKind::maximum : OpKind::minimum,
                        {result, call.reshaped(call.input(i), {})});
  }
  call.set_result(result);
}

void reciprocal(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  call.set_result(call.apply(row.becomes, {call.scalar(1, call.element(x)), x}));
}

void power(Call& call, const Translation& row) {
  const TensorId base = call.input(0);
  const TensorId exponent = call.input(1);
  const DataType type =
      is_float(call.element(exponent)) ? call.element(exponent) : DataType::float32;
  call.set_result(call.apply(row.becomes, {base, call.cast(exponent, type)}));
}

/// With `fmod` the remainder has the sign of the dividend.
void modulo(Call& call, const Translation& row) {
  if (!call.flag("fmod")) return same_type(call, row);
  const std::vector<TensorId> inputs = inputs_alike(call);
  const Term a = term(inputs[0]);
  const Term b = term(call.input(1));
  if (!is_float(call.element(inputs[0]))) return call.set_result((a - a / b * b).in(call));
  const Term magnitude(row.becomes, {absolute(a), absolute(b)});
  call.set_result(choose(a < 0.0F, -magnitude, magnitude).in(call));
}

void average(Call& call, const Translation& /*row*/) {
  inputs_alike(call);
  Term sum = call.real_input(0);
  for (size_t i = 1; i < call.input_count(); ++i) sum = term((sum + call.real_input(i)).in(call));
  call.set_real_result(sum / static_cast<float>(call.input_count()));
}

void is_nan(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  call.set_result(call.infer(row.becomes, {x, x}, {DataType::boolean}));
}

void is_infinite(Call& call, const Translation& /*row*/) {
  const Term x = term(call.cast(call.input(0), DataType::float32));
  const bool above = call.flag("detect_positive", true);
  const bool below = call.flag("detect_negative", true);
  const Term upward = above && below ? absolute(x) : above ? x : -x;
  call.set_result(
      (upward > (above || below ? std::numeric_limits<float>::max() : Activation().max)).in(call));
}

void cast(Call& call, const Translation& /*row*/) {
  const int64_t code = call.required_integer("to");
  convert_to(call, with_context("the result", [&] { return element_type(code); }));
}

void cast_like(Call& call, const Translation& /*row*/) {
  convert_to(call, call.element(call.input(1)));
}

}  // namespace tilesim::onnx
