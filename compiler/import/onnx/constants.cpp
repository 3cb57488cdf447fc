// Operators whose results are known when compiling.

#include <cmath>

#include "compiler/import/onnx/translations.h"
#include "isa/types/elements.h"

namespace tilesim::onnx {
namespace {

std::optional<TensorId> tensor_attribute(Call& call, std::string_view name) {
  std::optional<StoredTensor> stored = call.attribute<StoredTensor>(name);
  if (!stored) return std::nullopt;
  if (!stored->problem.empty()) throw InputError("{}: {}", name, stored->problem);
  return call.constant(std::move(stored->array));
}

TensorId floats(Call& call, const std::vector<float>& values, const Dims& shape) {
  return call.constant({DataType::float32, shape, copy_of(bytes_of(values))});
}

/// start, start + delta, ... up to the limit.
template <class Number>
std::vector<Number> progression(Graph& graph, const std::array<std::vector<Number>, 3>& operands) {
  const auto& [start, limit, delta] = operands;
  if (start.size() != 1 || limit.size() != 1 || delta.size() != 1) {
    throw InputError("its inputs are {}, {} and {}; accepted: scalars", bracketed(start),
                     bracketed(limit), bracketed(delta));
  }
  const auto wide = [](Number value) { return static_cast<long double>(value); };
  const long double count = std::ceil((wide(limit[0]) - wide(start[0])) / wide(delta[0]));
  constexpr int64_t kLongest = kMaxTensorBytes / sizeof(int64_t);
  if (delta[0] == 0 || !std::isless(count, kLongest)) {
    throw InputError("it goes from {} to {} by {}; accepted: under {} steps", start[0], limit[0],
                     delta[0], kLongest);
  }
  const auto size = static_cast<int64_t>(std::max(count, 0.0L));
  graph.allow_worked_out(size * int64_t{sizeof(Number)});
  std::vector<Number> values(size);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<Number>(wide(start[0]) + wide(delta[0]) * i);
  }
  return values;
}

}  // namespace

void constant(Call& call, const Translation& /*row*/) {
  if (const auto tensor = tensor_attribute(call, "value")) {
    call.set_result(*tensor);
  } else if (const auto integer = call.attribute<int64_t>("value_int")) {
    call.set_result(call.constant(Ints{*integer}, {}));
  } else if (const auto integers = call.attribute<Ints>("value_ints")) {
    call.set_result(call.constant(*integers));
  } else if (const auto real = call.attribute<float>("value_float")) {
    call.set_result(floats(call, {*real}, {}));
  } else if (const auto reals = call.attribute<std::vector<float>>("value_floats")) {
    call.set_result(floats(call, *reals, {std::ssize(*reals)}));
  } else {
    throw InputError("its value is missing, sparse or text; accepted: dense numbers");
  }
}

void constant_of_shape(Call& call, const Translation& row) {
  const std::optional<TensorId> given = tensor_attribute(call, "value");
  const TensorId value = given ? call.reshaped(*given, {}) : call.scalar(0, DataType::float32);
  const Dims shape = checked_shape(call.integers_from(0, "shape"), call.element(value));
  call.set_result(
      call.add(row.becomes, {value, call.constant(shape)}, {call.element(value), shape}));
}

void shape_of(Call& call, const Translation& /*row*/) {
  const Dims shape = call.shape(call.input(0));
  const int64_t rank = std::ssize(shape);
  const Stretch axes(rank, call.integer("start", 0), call.integer("end", rank), 1);
  call.set_result(call.constant(shape.part(axes.first, axes.first + axes.count)));
}

void size_of_tensor(Call& call, const Translation& /*row*/) {
  call.set_result(call.constant(Ints{call.shape(call.input(0)).product()}, {}));
}

void range(Call& call, const Translation& /*row*/) {
  const DataType element = call.element(call.input(0));
  if (call.opset() >= 27) call.require_default("stash_type", 1);
  if (is_float(element)) {
    const std::vector<float> values = progression<float>(
        call.graph(),
        {call.reals_from(0, "start"), call.reals_from(1, "limit"), call.reals_from(2, "delta")});
    return call.set_result(call.cast(floats(call, values, {std::ssize(values)}), element));
  }
  const Ints values = progression<int64_t>(
      call.graph(), {call.integers_from(0, "start"), call.integers_from(1, "limit"),
                     call.integers_from(2, "delta")});
  call.set_result(call.cast(call.constant(values), element));
}

}  // namespace tilesim::onnx
