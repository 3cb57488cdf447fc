#include "sim/verify/check/oracle.h"

#include <set>

#include "compiler/backend/compilation.h"
#include "compiler/compile.h"
#include "isa/program/run_in_order.h"

namespace tilesim {
namespace {

/// An output that is an input, a constant or another output can be wrong too.
void give_outputs_nodes(Graph& graph) {
  std::set<TensorId> unclaimed;
  for (const Node& node : graph.nodes) unclaimed.insert(node.outputs.begin(), node.outputs.end());
  for (TensorId& id : graph.outputs) {
    if (unclaimed.erase(id) > 0) continue;
    const Tensor source = graph.tensors[id];
    const TensorId copy = graph.add(
        {source.name, fmt::format("{}.copy{}", source.id, graph.tensors.size()), source.type});
    graph.nodes.push_back({.kind = OpKind::reshape,
                           .name = source.name,
                           .inputs = {id},
                           .outputs = {copy},
                           .source_op = "COPY"});
    id = copy;
  }
}

}  // namespace

Oracle::Oracle(const SourceFile& source, const InputSource& inputs, const Settings& machine,
               const ImportOptions& importing)
    : machine(machine) {
  // A machine that suits a kernel may be too small for the model, and size changes no value.
  this->machine.cores = 1;  // since it runs in order
  int64_t& size = this->machine.scratchpad.size;
  size = std::max(size, default_settings().scratchpad.size);
  ImportedModel model = import_model(source, inputs, for_the_model(importing));
  given = std::move(model.given);
  is_one_file = model.included.empty();
  with_context(source.path, [&] {
    graph = after_transforms(std::move(model.graph), machine.numerics.reference, {.fuse = false});
    give_outputs_nodes(graph);
    program = compile_as_given(graph, this->machine);
  });
}

std::vector<Array> Oracle::answers(std::span<const ByteView> inputs) const {
  const MemoryImage memory(program, inputs);
  run_in_order(program, memory.bytes());
  std::vector<Array> outputs;
  for (const TensorDecl* output : program.tensors_with(TensorRole::output)) {
    outputs.push_back(memory.read(*output));
  }
  return outputs;
}

trace::Evidence Oracle::evidence_on(const Program& kernel, std::vector<trace::Trial> trials,
                                    const Tolerance& tolerance) const {
  const bool near_ties = std::ranges::any_of(
      graph.nodes, [&](const Node& node) { return quantizes_a_float_sum(graph, node); });
  trace::Evidence evidence{kernel, &program, std::move(trials), {tolerance, near_ties}};
  for (const Tensor& tensor : graph.tensors) evidence.tensors.push_back(tensor.type);
  return evidence;
}

std::vector<Observation> Oracle::observations(const Batch& batch) const {
  std::vector<Observation> runs(batch.runs());
  for (int64_t run = 0; run < batch.runs(); ++run) {
    if (batch.runs() > 1) runs[run].label = batch.title_of(run);
    runs[run].inputs = input_values(graph, batch.inputs_of(run));
  }
  return runs;
}

void Oracle::observe(std::span<Observation> runs, const Batch& batch, TensorId id,
                     const Array& array) const {
  const TensorType& type = graph.tensors[id].type;
  const Dims joined = batch.joined_shape(type.shape);
  const bool complete = array.shape == joined;
  const bool of_first_run = array.shape == type.shape && !graph.is_output(id);
  if (array.element != type.element || (!complete && !of_first_run)) {
    throw InputError("found {}; accepted: {}", describe(array.element, array.shape),
                     describe(type.element, joined));
  }
  for (size_t run = 0; run < (complete ? runs.size() : 1); ++run) {
    const ByteView part = std::span(array.data).subspan(run * type.bytes(), type.bytes());
    runs[run].results[id] = {type.element, type.shape, copy_of(part)};
  }
}

void Oracle::observe(Observation& run, const Program& kernel,
                     std::span<const DumpedTensor> dump) const {
  const auto key_of = [&](const auto& tensor) -> std::string_view {
    return kernel.offload ? tensor.name : tensor.id;
  };
  std::map<std::string_view, const Array*> by_key;
  for (const auto& [declared, values] : dump) by_key[key_of(*declared)] = &values;
  std::set<std::string_view> names;
  for (const Tensor& tensor : graph.tensors) {
    if (kernel.offload && !names.insert(tensor.name).second) by_key.erase(tensor.name);
  }
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.outputs) {
      const Tensor& tensor = graph.tensors[id];
      const auto found = by_key.find(key_of(tensor));
      if (found != by_key.end() && !graph.is_output(id) &&
          found->second->element == tensor.type.element &&
          found->second->shape == tensor.type.shape) {
        run.results[id] = *found->second;
      }
    }
  }
}

InputSource inputs_like(const Program& kernel, const Batch& batch) {
  return [&](std::span<const std::string> names, auto /*ids*/, auto /*initializers*/) {
    const std::vector<const TensorDecl*> inputs = kernel.tensors_with(TensorRole::input);
    if (inputs.size() != names.size()) {
      throw InputError("the {} has {}; accepted: {}, as the model has", noun_for(kernel),
                       counted(std::ssize(inputs), "input"), names.size());
    }
    GivenInputs given;
    for (const ByteView data : batch.inputs_of(0)) {
      const TensorType& type = inputs[given.size()]->type;
      GivenInput input{fmt::format("the {}", noun_for(kernel)),
                       {type.element, type.shape, copy_of(data)}};
      // Vela compiles for the sizes that the model stores, and its raw files have other shapes.
      if (kernel.offload) {
        input.array = {DataType::uint8, {std::ssize(data)}, copy_of(data)};
        input.raw = true;
      }
      given.emplace_back(std::move(input));
    }
    return given;
  };
}

ImportOptions for_the_model(ImportOptions importing) {
  importing.defines.clear();
  return importing;
}

ImportOptions shared_with(FileKind kind, const ImportOptions& importing) {
  if (kind == FileKind::model) return importing;
  ImportOptions shared{.defines = importing.defines};
  if (kind == FileKind::vela) shared.signature = importing.signature;
  return shared;
}

std::vector<Settings> under_other_references(const Graph& graph, const Settings& machine) {
  std::vector<Settings> others;
  for (size_t i = 0; graph.dialect.has_runtime_variants && i < kTfliteReferenceNames.size(); ++i) {
    const auto reference = static_cast<TfliteReference>(i);
    if (reference == machine.numerics.reference) continue;
    others.emplace_back(machine).numerics.reference = reference;
  }
  return others;
}

std::string reference_setting(const Settings& machine) {
  return fmt::format("numerics.reference={}",
                     kTfliteReferenceNames.at(static_cast<size_t>(machine.numerics.reference)));
}

}  // namespace tilesim
