#include "compiler/import/tflite/model.h"

#include "compiler/import/tflite/builtins.h"
#include "compiler/import/tflite/dialect.h"
#include "compiler/import/tflite/options.h"
#include "compiler/import/vela/model.h"
#include "isa/base/text.h"

namespace tilesim::tflite {
namespace {

constexpr uint32_t kSchemaVersion = 3;

/// Other subgraphs are reached only through control-flow operators, which are refused.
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

void check_version(const tfl::Code& code, std::string_view op) {
  check_fields(code, "its operator code");
  const std::optional<int32_t> newest = newest_version(op);
  if (!newest || code.version() <= *newest) return;
  throw InputError("its version is {}; accepted: up to {}", code.version(), *newest);
}

std::string operator_name(const tfl::Code& code, tfl::Builtin builtin) {
  const std::string name = tfl::EnumNameBuiltin(builtin);
  if (builtin == tfl::Builtin::CUSTOM) return name + " " + text_of(code.custom());
  return name.empty() ? fmt::format("builtin {}", static_cast<int>(builtin)) : name;
}

tfl::Builtin builtin_of(const tfl::Code& code) {
  return std::max(code.builtin(), static_cast<tfl::Builtin>(code.short_builtin()));
}

bool has_npu_code(const tfl::Model& model) {
  for (size_t i = 0; i < length(model.codes()); ++i) {
    const tfl::Code& code = *model.codes()->Get(i);
    if (operator_name(code, builtin_of(code)) == vela::kNpuOperator) return true;
  }
  return false;
}

Quantization quantization_of(const tfl::Quantization* stored, const TensorType& type) {
  if (stored == nullptr || is_float(type.element)) return {};
  check_fields(*stored, "its quantization");
  if (stored->details_type() != 0)
    throw InputError("its quantization is custom or blockwise; accepted: affine");
  Quantization result{values_of<float>(stored->scale()), values_of<int64_t>(stored->zero_point())};
  // Old converters write a scale of 0 for "none", and one zero point for all channels.
  if (result.scales.empty() || (result.per_tensor() && result.scale() == 0)) return {};
  if (result.zero_points.size() <= 1) {
    result.zero_points.resize(result.scales.size(),
                              result.zero_points.empty() ? 0 : result.zero_points[0]);
  }
  // They also give a bias the axis of its weights.
  if (!result.per_tensor() && type.shape.size() > 1) result.axis = stored->axis();
  return result;
}

class Reader {
 public:
  explicit Reader(SharedBytes file) : file_(graph_.keep(std::move(file))) {}

  Model run(const std::optional<std::string>& signature) && {
    flatbuffers::Verifier verifier(file_.data(), file_.size());
    if (!tfl::VerifyModelBuffer(verifier)) {
      throw InputError("the TFLite file is damaged or cut short ({} bytes)", file_.size());
    }
    const tfl::Model& model = *tfl::GetModel(file_.data());
    if (model.version() != kSchemaVersion) {
      throw InputError("the TFLite schema version is {}; accepted: {}", model.version(),
                       kSchemaVersion);
    }
    check_fields(model, "the model");
    const tfl::Subgraph& main = subgraph_of(model, signature);
    check_fields(main, "the subgraph");
    check_node_count(length(main.operators()));
    for (size_t i = 0; i < length(main.tensors()); ++i) add_tensor(model, *main.tensors()->Get(i));
    for (size_t i = 0; i < length(main.operators()); ++i) {
      add_node(model, *main.operators()->Get(i));
    }
    graph_.inputs = tensor_ids(main.inputs());
    graph_.outputs = tensor_ids(main.outputs());
    for (const auto* ids : {&graph_.inputs, &graph_.outputs}) {
      for (const TensorId id : *ids) {
        if (!problems_[id].empty() && !reported_[id]) throw InputError("{}", problems_[id]);
        if (state_.contains(id)) throw InputError("{}", shared_state(id));
      }
    }
    // Vela's operators have operands that no data flows through. Its importer takes them out first.
    const bool from_vela = has_npu_code(model);
    if (!from_vela) check_dataflow(graph_);
    std::vector<int64_t> offsets = from_vela ? arena_offsets(model, main) : std::vector<int64_t>();
    std::vector<Declared> inputs = declared_inputs(main);
    return {std::move(graph_), std::move(inputs), std::move(lists_), std::move(state_),
            std::move(offsets)};
  }

 private:
  [[nodiscard]] std::vector<Declared> declared_inputs(const tfl::Subgraph& main) const {
    bool marks_ranks = false;
    for (size_t i = 0; i < length(main.tensors()); ++i) {
      marks_ranks = marks_ranks || main.tensors()->Get(i)->has_rank();
    }
    std::vector<Declared> inputs;
    inputs.reserve(graph_.inputs.size());
    for (const TensorId id : graph_.inputs) {
      inputs.push_back(declared_input(element(main.tensors(), id, "tensor"), graph_.tensors[id],
                                      marks_ranks && problems_[id].empty()));
    }
    return inputs;
  }

  [[nodiscard]] std::optional<ByteView> data_of(const tfl::Buffer& buffer) const {
    check_fields(buffer, "its buffer");
    if (length(buffer.data()) > 0) return ByteView(buffer.data()->data(), buffer.data()->size());
    if (buffer.offset() <= 1) return std::nullopt;
    if (buffer.offset() > file_.size() || buffer.size() > file_.size() - buffer.offset()) {
      throw InputError("its data lies past the end of the file");
    }
    return file_.subspan(buffer.offset(), buffer.size());
  }

  /// TFLite Micro's plan has a version, two counts, and an offset for each tensor of each subgraph.
  [[nodiscard]] std::vector<int64_t> arena_offsets(const tfl::Model& model,
                                                   const tfl::Subgraph& main) const {
    ByteView plan;
    for (size_t i = 0; i < length(model.metadata()); ++i) {
      const tfl::Metadata& entry = *model.metadata()->Get(i);
      if (text_of(entry.name()) != "OfflineMemoryAllocation") continue;
      plan = data_of(element(model.buffers(), entry.buffer(), "buffer")).value_or(ByteView());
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
    for (size_t i = 0; i < offsets.size(); ++i)
      offsets[i] = load_as<int32_t>(&plan[(first + i) * 4]);
    return offsets;
  }

  void read_tensor(const tfl::Model& model, const tfl::Tensor& stored, Tensor& tensor) {
    TensorType& type = tensor.type;
    type.element = type_of(stored.type());
    type.shape = checked_shape(values_of<int64_t>(stored.shape()), type.element);
    if (stored.sparsity() != nullptr) throw InputError("it is sparse; accepted: dense tensors");
    if (stored.external_buffer() != 0) {
      throw InputError("its data is in another file; accepted: data in the model's own");
    }
    check_fields(stored, "it");

    if (stored.buffer() != 0) {
      tensor.data = data_of(element(model.buffers(), stored.buffer(), "buffer"));
    }
    if (tensor.data && std::ssize(*tensor.data) != type.bytes()) {
      throw InputError("it has {} bytes of data; accepted for {}: {}", tensor.data->size(),
                       describe(type.element, type.shape), type.bytes());
    }
    type.quantization = quantization_of(stored.quantization(), type);
    // A constant's scale may be 0 in a channel that is all zeros, or where a bias scale underflows.
    TensorType checked = type;
    if (tensor.data) std::ranges::replace(checked.quantization.scales, 0.0F, 1.0F);
    check_quantization(checked);
    // Every run starts from reset, where TFLite gives int8 state its zero point and any other 0.
    if (stored.is_variable()) {
      const bool centred = type.element == DataType::int8 && type.quantization.per_tensor();
      tensor.data = graph_.keep(Bytes(type.bytes(), centred ? type.quantization.zero_point() : 0));
      state_.insert(graph_.tensors.size());
    }
  }

  void add_tensor(const tfl::Model& model, const tfl::Tensor& stored) {
    Tensor tensor{text_of(stored.name()), std::to_string(graph_.tensors.size())};
    if (tensor.name.empty()) tensor.name = "tensor_" + tensor.id;
    std::string problem;
    try {
      read_tensor(model, stored, tensor);
    } catch (const InputError& error) {
      problem = fmt::format("tensor '{}': {}", printable(tensor.name), error.what());
      tensor = {tensor.name, tensor.id};
    }
    graph_.tensors.push_back(std::move(tensor));
    problems_.push_back(std::move(problem));
    reported_.push_back(false);
  }

  [[nodiscard]] std::vector<TensorId> tensor_ids(const flatbuffers::Vector<int32_t>* list) const {
    std::vector<TensorId> ids;
    for (const int64_t index : values_of<int64_t>(list)) {
      ids.push_back(checked_index(index, graph_.tensors.size(), "tensor"));
    }
    return ids;
  }

  [[nodiscard]] std::string shared_state(TensorId id) const {
    return fmt::format("tensor '{}' is state that is read again; accepted: state of one operator",
                       printable(graph_.tensors[id].name));
  }

  /// An integer LSTM's fifth intermediate holds no values, only the quantization of its hidden
  /// state. It becomes an empty input after the 24 that the format defines.
  void add_hidden_type(Node& node, const tfl::Operator& stored) {
    constexpr size_t kInputs = 24;
    const std::vector<TensorId> intermediates = tensor_ids(stored.intermediates());
    if (intermediates.size() != 5) return;
    const Tensor& hidden = graph_.tensors[intermediates.back()];
    const TensorType type{hidden.type.element, {0}, hidden.type.quantization};
    node.inputs.resize(std::max(node.inputs.size(), kInputs));
    node.inputs.emplace_back(graph_.add({.name = hidden.name, .type = type, .data = ByteView()}));
    problems_.emplace_back();
    reported_.push_back(false);
  }

  void add_node(const tfl::Model& model, const tfl::Operator& stored) {
    const tfl::Code& code = element(model.codes(), stored.code_index(), "operator code");
    const auto builtin = builtin_of(code);
    const std::string op = operator_name(code, builtin);
    const OpDef* definition = find_builtin(op);
    Node node = definition == nullptr ? Node() : make_node(definition->kind);
    if (op != name_of(node.kind)) node.source_op = op;
    node.outputs = tensor_ids(stored.outputs());
    node.name = node.outputs.empty() ? op : graph_.tensors[node.outputs[0]].name;

    std::vector<TensorId> touched = node.outputs;
    for (const int64_t index : values_of<int64_t>(stored.inputs())) {
      std::optional<TensorId>& input = node.inputs.emplace_back();
      if (index == -1) continue;
      touched.push_back(input.emplace(checked_index(index, graph_.tensors.size(), "tensor")));
    }
    for (const TensorId id : touched) {
      if (!problems_[id].empty()) node.problem = problems_[id];
      if (reported_[id] && state_.contains(id) && !vela::is_part(node))
        node.problem = shared_state(id);
      reported_[id] = true;
    }
    if (builtin == tfl::Builtin::TRANSPOSE_CONV && node.inputs.size() >= 3) {
      // The data, the weights and the bias go where every other product has them.
      node.inputs.resize(std::max<size_t>(node.inputs.size(), 4));
      std::swap(node.inputs[0], node.inputs[2]);
      std::swap(node.inputs[2], node.inputs[3]);
    }
    if (builtin == tfl::Builtin::UNIDIRECTIONAL_SEQUENCE_LSTM) add_hidden_type(node, stored);
    try {
      check_version(code, op);
      check_options(stored, graph_, node, file_);
      read_options(stored, builtin, node);
      lists_[graph_.nodes.size()] = list_option(stored, builtin);
    } catch (const InputError& error) {
      node.problem = error.what();
    }
    if (builtin == tfl::Builtin::FILL && node.inputs.size() == 2) {
      std::swap(node.inputs[0], node.inputs[1]);
      node.kind = OpKind::broadcast_to;
    }
    graph_.nodes.push_back(std::move(node));
  }

  Graph graph_{.dialect = dialect()};
  std::map<size_t, std::vector<int64_t>> lists_;
  std::set<TensorId> state_;
  ByteView file_;
  std::vector<std::string> problems_;  // by tensor
  std::vector<bool> reported_;         // whether a node will report the tensor's problem
};

}  // namespace

void Model::fix_shape(size_t input, const Dims& seen) {
  Dims& shape = graph.tensors[graph.inputs[input]].type.shape;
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

Model read_model(SharedBytes file, const std::optional<std::string>& signature) {
  return Reader(std::move(file)).run(signature);
}

}  // namespace tilesim::tflite
