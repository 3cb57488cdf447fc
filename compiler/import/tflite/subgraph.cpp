#include "compiler/import/tflite/subgraph.h"

#include "compiler/import/tflite/builtins.h"
#include "compiler/import/tflite/dialect.h"
#include "compiler/import/tflite/options.h"
#include "compiler/import/tflite/sparse.h"
#include "compiler/import/vela/model.h"
#include "isa/base/text.h"

namespace tilesim::tflite {
namespace {

void check_version(const tfl::Code& code, std::string_view op) {
  check_fields(code, "its operator code");
  const std::optional<int32_t> newest = newest_version(op);
  if (!newest || code.version() <= *newest) return;
  throw InputError("its version is {}; accepted: up to {}", code.version(), *newest);
}

tfl::Builtin builtin_of(const tfl::Code& code) {
  return std::max(code.builtin(), static_cast<tfl::Builtin>(code.short_builtin()));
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

class SubgraphReader {
 public:
  explicit SubgraphReader(ByteView file) : file_(file), model_(*tfl::GetModel(file.data())) {}

  Subgraph run(const tfl::Subgraph& stored) && {
    check_fields(stored, "the subgraph");
    check_node_count(length(stored.operators()));
    for (size_t i = 0; i < length(stored.tensors()); ++i) add_tensor(*stored.tensors()->Get(i));
    for (size_t i = 0; i < length(stored.operators()); ++i) add_node(*stored.operators()->Get(i));
    graph_.inputs = tensor_ids(stored.inputs());
    graph_.outputs = tensor_ids(stored.outputs());
    for (const TensorId id : touched_) own_.problems.erase(id);
    for (const TensorId id : own_.variables) own_.problems[id] = shared_state(id);
    return std::move(own_);
  }

 private:
  /// Whatever its form in the file, each element then has its own bytes.
  ByteView elements_of(const tfl::Tensor& stored, const TensorType& type, ByteView data) {
    const bool is_packed = is_packable(type.element);
    if (stored.sparsity() != nullptr && !is_packed) {
      graph_.allow_worked_out(type.bytes());
      return graph_.keep(densified(*stored.sparsity(), type, data));
    }
    if (stored.sparsity() != nullptr)
      throw InputError("it is sparse int4; accepted: dense, or of a wider type");
    const int64_t bytes = is_packed ? ceil_div(type.bytes(), 2) : type.bytes();
    if (std::ssize(data) != bytes) {
      throw InputError("it has {} bytes of data; accepted for {}: {}", data.size(),
                       describe(type.element, type.shape), bytes);
    }
    return is_packed ? graph_.keep(unpack_rows(type.element, data, type.bytes())) : data;
  }

  void read_tensor(const tfl::Tensor& stored, Tensor& tensor) {
    TensorType& type = tensor.type;
    if (stored.type() == tfl::Type::RESOURCE) {  // it only names a variable
      type.shape = {0};
      return;
    }
    type.element = type_of(stored.type());
    type.shape = checked_shape(values_of<int64_t>(stored.shape()), type.element);
    if (stored.external_buffer() != 0) {
      throw InputError("its data is in another file; accepted: data in the model's own");
    }
    check_fields(stored, "it");

    const std::optional<ByteView> data =
        stored.buffer() == 0 ? std::nullopt
                             : data_of(element(model_.buffers(), stored.buffer(), "buffer"), file_);
    if (data || stored.sparsity() != nullptr) {
      tensor.data = elements_of(stored, type, data.value_or(ByteView()));
    } else if (is_packable(type.element)) {
      throw InputError("it is int4, and no constant; accepted: that type for weights");
    }
    type.quantization = quantization_of(stored.quantization(), type);
    // A constant's scale may be 0 in a channel that is all zeros, or where a bias scale underflows.
    TensorType checked = type;
    if (tensor.data) std::ranges::replace(checked.quantization.scales, 0.0F, 1.0F);
    check_quantization(checked);
    // TFLite starts int8 state at its zero point, and any other at 0.
    if (stored.is_variable()) {
      const bool centred = type.element == DataType::int8 && type.quantization.per_tensor();
      tensor.data = graph_.keep(Bytes(type.bytes(), centred ? type.quantization.zero_point() : 0));
      own_.variables.insert(graph_.tensors.size());
    }
  }

  void add_tensor(const tfl::Tensor& stored) {
    Tensor tensor{text_of(stored.name()), std::to_string(graph_.tensors.size())};
    if (tensor.name.empty()) tensor.name = "tensor_" + tensor.id;
    try {
      read_tensor(stored, tensor);
    } catch (const InputError& error) {
      own_.problems[graph_.tensors.size()] =
          fmt::format("tensor '{}': {}", printable(tensor.name), error.what());
      tensor = {tensor.name, tensor.id};
    }
    graph_.tensors.push_back(std::move(tensor));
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
  }

  void add_node(const tfl::Operator& stored) {
    const tfl::Code& code = element(model_.codes(), stored.code_index(), "operator code");
    const auto builtin = builtin_of(code);
    const std::string op = operator_name(code);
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
      if (own_.problems.contains(id)) node.problem = own_.problems[id];
      if (!touched_.insert(id).second && own_.variables.contains(id) && !vela::is_part(node))
        node.problem = shared_state(id);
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
    } catch (const InputError& error) {
      node.problem = error.what();
    }
    node.position = graph_.nodes.size();
    own_.operators.push_back(&stored);
    graph_.nodes.push_back(std::move(node));
  }

  ByteView file_;
  const tfl::Model& model_;
  Subgraph own_{{.dialect = dialect()}};
  Graph& graph_ = own_.graph;
  std::set<TensorId> touched_;  // by the nodes so far
};

}  // namespace

Subgraph read_subgraph(ByteView file, const tfl::Subgraph& stored) {
  return SubgraphReader(file).run(stored);
}

std::string operator_name(const tfl::Code& code) {
  const tfl::Builtin builtin = builtin_of(code);
  const std::string name = tfl::EnumNameBuiltin(builtin);
  if (builtin == tfl::Builtin::CUSTOM) return name + " " + text_of(code.custom());
  return name.empty() ? fmt::format("builtin {}", static_cast<int>(builtin)) : name;
}

std::optional<ByteView> data_of(const tfl::Buffer& buffer, ByteView file) {
  check_fields(buffer, "its buffer");
  if (length(buffer.data()) > 0) return ByteView(buffer.data()->data(), buffer.data()->size());
  if (buffer.offset() <= 1) return std::nullopt;
  if (buffer.offset() > file.size() || buffer.size() > file.size() - buffer.offset()) {
    throw InputError("its data lies past the end of the file");
  }
  return file.subspan(buffer.offset(), buffer.size());
}

}  // namespace tilesim::tflite
