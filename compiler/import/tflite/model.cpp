#include "compiler/import/tflite/model.h"

#include "compiler/import/tflite/options.h"
#include "compiler/import/vela/model.h"
#include "isa/base/text.h"

namespace tilesim::tflite {
namespace {

constexpr uint32_t kSchemaVersion = 3;

const tfl::Subgraph& subgraph_of(const tfl::Model& model,
                                 const std::optional<std::string>& wanted) {
  std::vector<std::string> keys(length(model.signatures()));
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = text_of(model.signatures()->Get(i)->key());
  if (wanted && keys.empty()) {
    throw InputError("signature '{}' is asked for, and the model has no signatures",
                     printable(*wanted));
  }
  const std::string key = wanted.value_or("serving_default");
  if (!wanted && std::ranges::count(keys, key) == 0) {
    return element(model.subgraphs(), 0, "subgraph");
  }
  const tfl::Signature& signature =
      *model.signatures()->Get(index_of(key, names_of(keys, std::identity()), "signature"));
  check_fields(signature, "the signature");
  return element(model.subgraphs(), signature.subgraph(), "subgraph");
}

/// A tensor with no stored axes is a scalar, unless the file is one that says which have a rank.
Declared declared_input(const tfl::Tensor& stored, const Tensor& tensor, bool marks_ranks) {
  const Dims& hint = tensor.type.shape;
  Declared input{tensor.name, tensor.type.element};
  if (hint.empty() && marks_ranks && !stored.has_rank()) return input;
  const std::vector<int64_t> signature = values_of<int64_t>(stored.shape_signature());
  input.shape.emplace(hint.size());
  for (size_t axis = 0; axis < hint.size(); ++axis) {
    const bool open = signature.size() == hint.size() && signature[axis] == -1;
    (*input.shape)[axis] = {.fixed = open ? std::nullopt : std::optional(hint[axis]),
                            .usual = std::max<int64_t>(hint[axis], 1)};
  }
  return input;
}

std::vector<Declared> declared_inputs(const tfl::Subgraph& main, const Graph& graph) {
  bool marks_ranks = false;
  for (size_t i = 0; i < length(main.tensors()); ++i) {
    marks_ranks = marks_ranks || main.tensors()->Get(i)->has_rank();
  }
  std::vector<Declared> inputs;
  inputs.reserve(graph.inputs.size());
  for (const TensorId id : graph.inputs) {
    const tfl::Tensor& stored = element(main.tensors(), id, "tensor");
    const bool has_type = find_type(&TypeDef::tflite, static_cast<int>(stored.type())).has_value();
    inputs.push_back(declared_input(stored, graph.tensors[id], marks_ranks && has_type));
  }
  return inputs;
}

bool has_npu_code(const tfl::Model& model) {
  for (size_t i = 0; i < length(model.codes()); ++i) {
    if (operator_name(*model.codes()->Get(i)) == vela::kNpuOperator) return true;
  }
  return false;
}

/// TFLite Micro's plan has a version, two counts, and an offset for each tensor of each subgraph.
std::vector<int64_t> arena_offsets(const tfl::Model& model, const tfl::Subgraph& main,
                                   ByteView file) {
  ByteView plan;
  for (size_t i = 0; i < length(model.metadata()); ++i) {
    const tfl::Metadata& entry = *model.metadata()->Get(i);
    if (text_of(entry.name()) != "OfflineMemoryAllocation") continue;
    plan = data_of(element(model.buffers(), entry.buffer(), "buffer"), file).value_or(ByteView());
  }
  size_t first = 0;
  size_t words = 3;
  for (const tfl::Subgraph* subgraph : *model.subgraphs()) {
    if (subgraph == &main) first = words;
    words += length(subgraph->tensors());
  }
  if (plan.size() != words * 4) {
    throw InputError(
        "its metadata OfflineMemoryAllocation has {} bytes; accepted: {}, with a "
        "place for each tensor",
        plan.size(), words * 4);
  }
  std::vector<int64_t> offsets(length(main.tensors()));
  for (size_t i = 0; i < offsets.size(); ++i) offsets[i] = load_as<int32_t>(&plan[(first + i) * 4]);
  return offsets;
}

/// Each variable is a further tensor, which its assignments write and its handles read. So is what
/// the operators without a result do, such as giving the variables their first values.
Wiring wiring_of(const Subgraph& main) {
  Wiring wiring{.inputs = main.graph.inputs, .outputs = main.graph.outputs, .is_numbered = true};
  for (const Tensor& tensor : main.graph.tensors)
    wiring.names.push_back(tensor.id.empty() ? "" : tensor.name);
  const auto add_tensor = [&] {
    wiring.names.emplace_back();
    return wiring.names.size() - 1;
  };
  const size_t effects = add_tensor();
  std::map<std::string, size_t> by_name;
  std::map<TensorId, size_t> by_handle;
  for (const Node& node : main.graph.nodes) {
    auto& [inputs, outputs] = wiring.operators.emplace_back(Wiring::Operator{{}, node.outputs});
    for (const std::optional<TensorId> id : node.inputs) {
      if (id) inputs.push_back(*id);
    }
    if (node.source_op == "VAR_HANDLE" && !outputs.empty()) {
      const auto named = by_name.try_emplace(variable_name(main.stored(node)), add_tensor()).first;
      inputs = {effects, by_handle[outputs[0]] = named->second};
    } else if (outputs.empty()) {
      outputs = {!inputs.empty() && by_handle.contains(inputs[0]) ? by_handle[inputs[0]] : effects};
    }
  }
  return wiring;
}

void cut_out(Model& model, const ModelCut& cut) {
  Graph& graph = model.main.graph;
  model.wiring = part_of(std::move(model.wiring), cut);
  std::erase_if(graph.nodes, [&](const Node& node) {
    return !takes_part(model.wiring.operators[node.position]);
  });
  graph.inputs = model.wiring.inputs;
  graph.outputs = model.wiring.outputs;
}

}  // namespace

void Model::fix_shape(size_t input, const Dims& seen) {
  Dims& shape = main.graph.tensors[main.graph.inputs[input]].type.shape;
  std::optional<std::vector<Declared::Size>>& sizes = inputs[input].shape;
  if (!sizes) {
    shape = seen;
    sizes.emplace(seen.size());
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!(*sizes)[axis].fixed && seen.size() == shape.size()) shape[axis] = seen[axis];
    (*sizes)[axis].fixed = shape[axis];
  }
}

bool has_npu_operator(ByteView file) {
  flatbuffers::Verifier verifier(file.data(), file.size());
  return tfl::VerifyModelBuffer(verifier) && has_npu_code(*tfl::GetModel(file.data()));
}

bool is_by_vela(ByteView file) {
  flatbuffers::Verifier verifier(file.data(), file.size());
  if (!tfl::VerifyModelBuffer(verifier)) return false;
  const flatbuffers::String* description = tfl::GetModel(file.data())->description();
  return description != nullptr && description->string_view().starts_with("Vela ");
}

Model read_model(SharedBytes bytes, const ImportOptions& options) {
  const ByteView file = bytes;
  flatbuffers::Verifier verifier(file.data(), file.size());
  if (!tfl::VerifyModelBuffer(verifier)) {
    throw InputError("the TFLite file is damaged or cut short ({} bytes)", file.size());
  }
  const tfl::Model& stored = *tfl::GetModel(file.data());
  if (stored.version() != kSchemaVersion) {
    throw InputError("the TFLite schema version is {}; accepted: {}", stored.version(),
                     kSchemaVersion);
  }
  check_fields(stored, "the model");
  const tfl::Subgraph& main = subgraph_of(stored, options.signature);
  Model model{read_subgraph(file, main), file};
  Graph& graph = model.main.graph;
  graph.keep(std::move(bytes));
  model.wiring = wiring_of(model.main);
  if (!options.cut.is_whole()) cut_out(model, options.cut);
  for (const auto* ids : {&graph.inputs, &graph.outputs}) {
    for (const TensorId id : *ids) {
      if (model.main.problems.contains(id)) throw InputError("{}", model.main.problems[id]);
    }
  }
  // Vela's operators have operands that no data flows through. Its importer takes them out first.
  if (has_npu_code(stored)) {
    model.arena_offsets = arena_offsets(stored, main, file);
  } else {
    check_dataflow(graph);
  }
  model.inputs = declared_inputs(main, graph);
  return model;
}

}  // namespace tilesim::tflite
