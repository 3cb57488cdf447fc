#include "compiler/import/tflite/import.h"

#include "compiler/import/tflite/inference.h"
#include "compiler/import/tflite/rows.h"
#include "tflite_generated.h"

namespace tilesim {
namespace {

using tflite::Model;

Graph with_shapes(Model model, const InputShapes& inputs) {
  for (size_t i = 0; i < inputs.shapes.size(); ++i) {
    model.main.graph.tensors[model.main.graph.inputs[i]].type.shape =
        checked_input_shape(model.inputs[i], inputs.shapes[i]);
  }
  model.main.graph.open_sizes = inputs.open_sizes;
  return tflite::infer_shapes(std::move(model));
}

bool is_sound(const Graph& graph) {
  return std::ranges::all_of(graph.nodes, [](const Node& node) { return node.problem.empty(); });
}

/// The inputs whose arrays have several rows, where the file leaves a batch of 1 open.
std::vector<size_t> batched_inputs(const Model& model, GivenArrays given, const GivenSizes& dims) {
  std::vector<size_t> batched;
  for (size_t i = 0; i < given.size(); ++i) {
    const Declared& input = model.inputs[i];
    if (given[i] == nullptr || !input.shape || input.shape->empty()) continue;
    const Dims& seen = given[i]->shape;
    const Declared::Size& first = input.shape->front();
    if (!first.fixed && first.usual == 1 && seen.size() == input.shape->size() && seen[0] > 1 &&
        !dims.contains(input.size_name(0))) {
      batched.push_back(i);
    }
  }
  return batched;
}

/// The graph for one row of the `batched` inputs, unless the rows must go through it together.
/// The steps of a stream never do.
std::optional<Graph> for_one_row(const Model& model, InputShapes inputs,
                                 std::span<const size_t> batched, bool streams) {
  const int64_t rows = inputs.shapes[batched[0]][0];
  const auto differs = [&](size_t i) { return inputs.shapes[i][0] != rows; };
  if (std::ranges::any_of(batched, differs)) return std::nullopt;
  const auto with_rows = [&](int64_t count) {
    for (const size_t i : batched) {
      inputs.shapes[i][0] = count;
      std::ranges::find(inputs.open_sizes, model.inputs[i].size_name(0), &OpenSize::name)->value =
          count;
    }
    return with_shapes(model, inputs);
  };
  Graph one = with_rows(1);
  if (streams) return one;
  if (!is_sound(one)) return std::nullopt;
  // All the rows together may be too large, and then two must tell.
  const auto fits = [&](size_t i) {
    return one.tensors[one.inputs[i]].type.bytes() <= kMaxTensorBytes / rows;
  };
  for (const int64_t count : {std::ranges::all_of(batched, fits) ? rows : 2, int64_t{2}}) {
    const Graph many = with_rows(count);
    if (!is_sound(many)) continue;
    // An input with one axis is a list or a signal, and no batch.
    const bool lists =
        std::ranges::all_of(batched, [&](size_t i) { return inputs.shapes[i].size() == 1; });
    if (lists || !tflite::keeps_rows_apart(one, many, count)) return std::nullopt;
    break;
  }
  return one;
}

}  // namespace

bool is_tflite_file(ByteView bytes) {
  return bytes.size() >= 8 && tfl::ModelBufferHasIdentifier(bytes.data());
}

Graph import_tflite(Model model, GivenArrays given, const ImportOptions& options) {
  const GivenSizes& dims = options.dims;
  const InputShapes inputs = settle_input_shapes(model.inputs, given, dims);
  if (const std::vector<size_t> batched = batched_inputs(model, given, dims); !batched.empty()) {
    if (std::optional<Graph> graph = for_one_row(model, inputs, batched, options.streams))
      return std::move(*graph);
  }
  return with_shapes(std::move(model), inputs);
}

}  // namespace tilesim
