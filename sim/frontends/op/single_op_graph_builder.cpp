#include "sim/frontends/op/single_op_graph_builder.h"

#include "compiler/import/onnx/dialect.h"
#include "compiler/import/tflite/dialect.h"
#include "compiler/ops/op_def.h"
#include "sim/io/inputs.h"
#include "sim/runtime/random_inputs.h"

namespace tilesim {
namespace {

/// A run and its check hold a few copies of each tensor, and these must fit an ordinary host.
Dims runnable_shape(const std::string& name, std::span<const int64_t> sizes, DataType element) {
  constexpr int64_t kMostMib = 64;
  auto bytes = static_cast<double>(size_of(element));
  for (const int64_t size : sizes) bytes *= static_cast<double>(std::max<int64_t>(size, 1));
  return with_context(name, [&] {
    if (bytes <= kMostMib << 20) return checked_shape(sizes, element);
    throw InputError("{}{} is too large; accepted: up to {} MiB", name_of(element),
                     bracketed(sizes), kMostMib);
  });
}

}  // namespace

SingleOpGraphBuilder::SingleOpGraphBuilder(const OpFlags& flags, std::vector<GivenTensor> given)
    : flags(flags), given(std::move(given)), axes(this->given) {
  constexpr std::array<std::string_view, 2> kFormats = {"onnx", "tflite"};
  graph.dialect = flags.choice("format", kFormats) == 0 ? onnx::dialect() : tflite::dialect();
  add_given(0);
}

TensorType SingleOpGraphBuilder::encoded(const std::string& name, DataType element,
                                         const Dims& shape, int64_t rank) const {
  const bool plain = flags.text("x-scale") == "none" || element == DataType::int64;
  if (!is_float(element) && !plain) {
    return {element, shape, quantization_flags(flags, name, shape, bounds_of(element), axes, rank)};
  }
  for (const std::string& flag : {name + "-scale", name + "-zero", name + "-axis"}) {
    if (!flags.has(flag) || (flag == "x-scale" && flags.text(flag) == "none")) continue;
    throw InputError(
        "--{} is given, but {} is {}; accepted: only for quantized integers of up to 32 bits", flag,
        name, (is_float(element) ? "" : "plain ") + std::string(name_of(element)));
  }
  return {element, shape};
}

TensorId SingleOpGraphBuilder::add_given(size_t index, bool weights) {
  const GivenTensor& tensor = given[index];
  const Dims shape = runnable_shape(tensor.name, axes.kept(tensor.shape), tensor.element);
  const TensorType type = encoded(tensor.name, tensor.element, shape, given_rank(index));
  Array array = random_array(type, index);
  for (size_t i = 0; tensor.values && i < array.data.size(); ++i) {
    array.data[i] = (*tensor.values)[i % tensor.values->size()];
  }
  if (weights) return add_constant(tensor.name, type, array.data);
  const TensorId id = graph.inputs.emplace_back(graph.add({tensor.name, tensor.name, type}));
  values[id] = std::move(array);
  return id;
}

TensorId SingleOpGraphBuilder::add_constant(const std::string& name, const TensorType& type,
                                            ByteView data) {
  return graph.add({name, name, type, graph.keep(copy_of(data))});
}

TensorId SingleOpGraphBuilder::add_integers(const std::string& name,
                                            std::span<const int64_t> integers) {
  return add_constant(name, {DataType::int64, {std::ssize(integers)}}, bytes_of(integers));
}

TensorId SingleOpGraphBuilder::add_node(OpKind kind, const std::vector<TensorId>& inputs,
                                        const TensorType& result, const Attributes& attributes,
                                        const std::string& name) {
  runnable_shape(name, result.shape, result.element);
  graph.outputs = {graph.add({name, name, result})};
  Node& node = graph.nodes.emplace_back(make_node(kind, attributes));
  node.name = name;
  node.inputs = {inputs.begin(), inputs.end()};
  node.outputs = graph.outputs;
  return graph.outputs[0];
}

TensorType SingleOpGraphBuilder::result(const Dims& shape, std::optional<TensorType> usual) const {
  const bool codes = asks_for_codes(flags, "y");
  if (usual && !codes && !flags.has("y-type")) return {usual->element, shape, usual->quantization};
  const DataType like = usual.value_or(x()).element;
  return encoded("y", type_flag(flags, "y-type", codes && is_float(like) ? DataType::int8 : like),
                 shape, axes.rank());
}

}  // namespace tilesim
