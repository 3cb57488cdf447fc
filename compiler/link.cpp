#include "compiler/link.h"

#include "compiler/compile.h"
#include "isa/program/checks.h"

namespace tilesim {
namespace {

using Nodes = std::vector<const Node*>;

/// Some of a graph's nodes, as a graph of their own.
class Subgraph {
 public:
  /// `last_use` has, for each tensor, the last node that reads it, or the end of the nodes.
  Subgraph(const Graph& whole, const Nodes& nodes, const Nodes& last_use)
      : graph{.dialect = whole.dialect, .storage = whole.storage}, whole_(whole) {
    for (const Node* original : nodes) {
      Node node = *original;
      for (std::optional<TensorId>& id : node.inputs) {
        if (id) id = read(*id);
      }
      for (TensorId& id : node.outputs) {
        const TensorId local = add(id);
        if (last_use[id] == nullptr || last_use[id] > nodes.back()) {
          outputs.push_back(id);
          graph.outputs.push_back(local);
        }
        id = local;
      }
      graph.nodes.push_back(std::move(node));
    }
  }

  Graph graph;
  /// In the whole graph.
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;

 private:
  /// The driver's copies make every tensor dense.
  TensorId add(TensorId id) {
    const TensorId local = local_[id] = graph.add(whole_.tensors[id]);
    graph.tensors[local].strides.reset();
    return local;
  }

  TensorId read(TensorId id) {
    if (local_.contains(id)) return local_[id];
    const TensorId local = add(id);
    if (!whole_.tensors[id].data) {
      inputs.push_back(id);
      graph.inputs.push_back(local);
    }
    return local;
  }

  const Graph& whole_;
  std::map<TensorId, TensorId> local_;
};

class Linker {
 public:
  Linker(const vela::Model& model, const Settings& settings, const CompileOptions& options)
      : model_(model),
        graph_(model.graph),
        options_(options),
        last_use_(graph_.tensors.size()),
        program_{.settings = settings,
                 .memory_bytes = model.memory_bytes,
                 .constants = model.constants,
                 .variables = model.variables},
        offload_{model.npu()} {
    for (const Node& node : graph_.nodes) {
      for (const std::optional<TensorId> id : node.inputs) {
        if (id) last_use_[*id] = &node;
      }
    }
    for (const TensorId id : graph_.outputs) last_use_[id] = std::to_address(graph_.nodes.end());
  }

  Program run() && {
    for (const TensorId id : graph_.inputs) declare(id, TensorRole::input);
    for (const TensorId id : graph_.outputs) declare_output(id);
    auto part = model_.parts.begin();
    Nodes waiting;
    for (const Node& node : graph_.nodes) {
      if (vela::is_part(node)) {
        call_cpu(std::exchange(waiting, {}));
        call_npu(node, *part++);
      } else {
        waiting.push_back(&node);
      }
    }
    call_cpu(waiting);
    program_.offload = std::make_shared<Offload>(std::move(offload_));
    return std::move(program_);
  }

 private:
  /// Returns the tensor's position, which it gets when it is first named.
  size_t declare(TensorId id, TensorRole role = TensorRole::internal) {
    const auto [position, is_new] = positions_.try_emplace(id, program_.tensors.size());
    if (!is_new) return position->second;
    const Tensor& tensor = graph_.tensors[id];
    const auto placed = model_.addresses.find(id);
    const Address address = placed != model_.addresses.end()
                                ? placed->second
                                : vela::allocate(program_.memory_bytes, tensor.type.bytes()).begin;
    program_.tensors.push_back({.name = tensor.name,
                                .id = tensor.id,
                                .role = role,
                                .type = tensor.type,
                                .address = address,
                                .strides = tensor.strides.value_or(
                                    dense_strides(tensor.type.shape, tensor.type.element))});
    return position->second;
  }

  void call_npu(const Node& node, const vela::Part& part) {
    NpuCall npu = part.call;
    for (size_t& owner : npu.owners) owner += program_.operators.size();
    program_.operators.insert(program_.operators.end(), part.rows.begin(), part.rows.end());
    Call call;
    for (const std::optional<TensorId> id : node.inputs) call.inputs.push_back(declare(id.value()));
    for (const TensorId id : node.outputs) {
      TensorDecl& output = program_.tensors[call.outputs.emplace_back(declare(id))];
      if (const std::optional<size_t> writer = vela::last_writer(npu, output.tile().extent())) {
        output.producer = npu.owners[*writer];
      }
    }
    call.work = std::move(npu);
    offload_.calls.push_back(std::move(call));
  }

  void call_cpu(const Nodes& nodes) {
    if (nodes.empty()) return;
    Subgraph run(graph_, nodes, last_use_);
    Call call;
    try {
      call.work = compile(std::move(run.graph), program_.settings, options_);
    } catch (const InputError& error) {
      if (offload_.problems.empty()) offload_.problems = all_problems().value_or(error.what());
      call.work = without_code(nodes);
    }
    const std::vector<const TensorDecl*> own =
        std::get<Program>(call.work).tensors_with(TensorRole::input);
    for (size_t i = 0; i < run.inputs.size(); ++i) {
      TensorDecl& input = program_.tensors[call.inputs.emplace_back(declare(run.inputs[i]))];
      if (input.role == TensorRole::input && i < own.size() && own[i]->range) {
        input.range = own[i]->range;
      }
    }
    for (const TensorId id : run.outputs) call.outputs.push_back(declare(id));
    offload_.calls.push_back(std::move(call));
  }

  /// Compiles the operators of all runs together, for the error that lists them.
  [[nodiscard]] std::optional<std::string> all_problems() const {
    Nodes all;
    for (const Node& node : graph_.nodes) {
      if (!vela::is_part(node)) all.push_back(&node);
    }
    try {
      compile(Subgraph(graph_, all, last_use_).graph, program_.settings, options_);
    } catch (const InputError& error) {
      return error.what();
    }
    return std::nullopt;
  }

  [[nodiscard]] Program without_code(const Nodes& nodes) const {
    Program program{.settings = program_.settings};
    for (const Node* node : nodes) program.operators.push_back({node->name, node->shown_op()});
    return program;
  }

  void declare_output(TensorId id) {
    const bool again = positions_.contains(id);
    const size_t position = declare(id, TensorRole::output);
    const Tensor& tensor = graph_.tensors[id];
    if (again) {  // it is an input too, or is listed twice
      TensorDecl output = program_.tensors[position];
      output.role = TensorRole::output;
      output.range.reset();
      program_.tensors.push_back(std::move(output));
    } else if (tensor.data) {
      program_.constants.push_back(
          {tensor.name, program_.tensors[position].address, copy_of(*tensor.data)});
    }
  }

  const vela::Model& model_;
  const Graph& graph_;
  const CompileOptions& options_;
  Nodes last_use_;
  std::map<TensorId, size_t> positions_;
  Program program_;
  Offload offload_;
};

}  // namespace

Program link(const vela::Model& model, const Settings& settings, const CompileOptions& options) {
  check_fit(model.npu(), settings);
  return Linker(model, settings, options).run();
}

}  // namespace tilesim
