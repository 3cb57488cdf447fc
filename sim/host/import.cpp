#include "sim/host/import.h"

#include "compiler/compile.h"
#include "compiler/onnx/import.h"
#include "compiler/tflite/import.h"

namespace tilesim {
namespace {

/// Gives the inputs that decide a shape their values.
void bind_shape_inputs(Graph& graph, GivenInputs& given) {
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (!decides_shape(graph, graph.inputs[i])) continue;
    Tensor& tensor = graph.tensors[graph.inputs[i]];
    std::optional<GivenInput>& input = given[i];
    if (!input) {
      throw InputError("input '{}' decides a shape, so it cannot be random; give it with -i",
                       printable(tensor.name));
    }
    Batch batch;
    with_context(input_place(*input, tensor.name), [&] {
      convert_exactly(*input, tensor.type);
      batch.add(tensor.type, input->array, input->reader);
    });
    tensor.data = graph.keep(copy_of(batch.inputs_of(0)[0]));
  }
}

ImportedModel from_tflite(const std::string& path, Bytes file, const InputSource& inputs) {
  Graph graph = with_context(path, [&] { return import_tflite(std::move(file)); });
  std::vector<std::string> names;
  std::vector<std::string> ids;
  for (const TensorId id : graph.inputs) {
    names.push_back(graph.tensors[id].name);
    ids.push_back(graph.tensors[id].id);
  }
  GivenInputs given = inputs(names, ids);
  bind_shape_inputs(graph, given);
  return {std::move(graph), std::move(given)};
}

/// The importer needs a raw file's shape, and the values of an input that may decide one.
void convert_early(GivenInput& given, const onnx::Declared& declared) {
  const bool may_be_codes = size_of(declared.element) <= 2;
  if (!declared.problem.empty() || (may_be_codes && !given.raw)) return;
  std::vector<int64_t> shape;
  if (given.raw && !declared.shape)
    throw InputError("it is raw, and the model gives no shape for it");
  if (given.raw) {
    for (const auto& size : *declared.shape) shape.push_back(size.fixed.value_or(1));
  }
  convert_exactly(given, {declared.element, checked_shape(shape, declared.element)});
}

/// Here the arrays come first, since the types of all tensors follow from them.
ImportedModel from_onnx(const std::string& path, Bytes file, const InputSource& inputs) {
  onnx::Model model =
      with_context(path, [&] { return onnx::read_model(std::exchange(file, {}), path); });
  std::vector<std::string> names;
  names.reserve(model.inputs.size());
  for (const onnx::Declared& input : model.inputs) names.push_back(input.name);
  ImportedModel imported{.given = inputs(names, names), .included = model.included};
  std::vector<const Array*> arrays;
  arrays.reserve(names.size());
  for (std::optional<GivenInput>& input : imported.given) {
    const onnx::Declared& declared = model.inputs[arrays.size()];
    if (input)
      with_context(input_place(*input, declared.name), [&] { convert_early(*input, declared); });
    arrays.push_back(input ? &input->array : nullptr);
  }
  imported.graph = with_context(path, [&] { return onnx::import_model(std::move(model), arrays); });
  return imported;
}

}  // namespace

InputSource inputs_from(std::span<const std::string> arguments) {
  return [=](auto names, auto /*ids*/) { return read_inputs(arguments, names); };
}

ImportedModel import_model(SourceFile source, const InputSource& inputs,
                           const ImportOptions& /*options*/) {
  const auto import = is_tflite_file(source.bytes) ? from_tflite : from_onnx;
  return import(source.path, std::move(source.bytes), inputs);
}

}  // namespace tilesim
