#include "compiler/import/tflite/inference.h"

#include "compiler/graph/problems.h"
#include "compiler/import/tflite/builtins.h"
#include "compiler/import/tflite/expansion.h"
#include "compiler/import/tflite/result_shapes.h"
#include "compiler/import/vela/model.h"

namespace tilesim::tflite {
namespace {

/// A subgraph that operators call.
struct Callee {
  Subgraph own;
  /// Its constants and variables in the model's graph, which all calls share.
  std::map<TensorId, TensorId> shared;
};

class Inference {
 public:
  explicit Inference(Model model) : main_(std::move(model.main)), file_(model.file) {
    around_.variables = main_.variables;
    around_.call = [this](const Node& caller, int64_t subgraph,
                          const std::vector<TensorId>& arguments, const std::string& label) {
      return guard_([&] { return call(caller, callee(subgraph), arguments, label); });
    };
  }

  Graph run() && {
    std::vector<Node> nodes = std::exchange(graph_.nodes, {});
    // Vela may put it after the first reads of the variables.
    std::ranges::stable_partition(nodes,
                                  [](const Node& node) { return node.source_op == "CALL_ONCE"; });
    for (const Node& node : nodes) {
      around_.initializes = false;
      resolve(node, main_.stored(node));
    }
    const auto is_known = [&](TensorId id) { return graph_.data_of(id).has_value(); };
    std::erase_if(graph_.nodes, [&](const Node& node) {
      return node.kind != OpKind::none && node.problem.empty() &&
             std::ranges::all_of(node.outputs, is_known);
    });
    for (const Node& node : graph_.nodes) {
      for (const std::optional<TensorId> id : node.inputs) {
        if (id && node.kind != OpKind::none && node.problem.empty()) refuse_handle(*id);
      }
    }
    for (const TensorId id : graph_.outputs) refuse_handle(id);
    return std::move(graph_);
  }

 private:
  void refuse_handle(TensorId id) const {
    if (!around_.handles.contains(id) || graph_.tensors[id].type.bytes() == 0) return;
    throw InputError(
        "tensor '{}' is the handle of a variable, and is used as a value; accepted: the result of "
        "a READ_VARIABLE",
        printable(graph_.tensors[id].name));
  }

  void resolve(Node node, const tfl::Operator* stored) {
    // Its results have the shapes that the file stores.
    if (vela::is_part(node)) return graph_.nodes.push_back(std::move(node));
    const ExpansionDef* expansion = find_expansion(node.shown_op());
    if (node.kind == OpKind::none && expansion == nullptr) node.problem = kUnknownOperator;
    const bool follows_problem = std::ranges::any_of(
        node.inputs, [&](std::optional<TensorId> id) { return id && unknown_.contains(*id); });
    // Where the hints have been right so far, the nodes after a refused one can still be checked.
    const bool keeps_hints = !node.problem.empty() && !follows_problem && hints_hold_;
    try {
      if (node.problem.empty() && !follows_problem) return add_sound(node, stored, expansion);
    } catch (const InputError& error) {
      node.problem = error.what();
    } catch (const FailedInside&) {
      node.kind = OpKind::none;
    }
    if (node.problem.empty()) node.kind = OpKind::none;
    if (!keeps_hints) unknown_.insert(node.outputs.begin(), node.outputs.end());
    ++failures_;
    graph_.nodes.push_back(std::move(node));
  }

  void add_sound(Node& node, const tfl::Operator* stored, const ExpansionDef* expansion) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] && decides_shape(node, i)) around_.folder.try_fold(*node.inputs[i]);
    }
    const Shapes hints = shapes_of(node);
    if (expansion != nullptr &&
        (expansion->applies == nullptr || expansion->applies({graph_, node}))) {
      Expansion x(around_, node, stored);
      expansion->expand(x);
    } else {
      std::vector<int64_t> list = list_option(stored);
      if (node.kind == OpKind::reshape) choose_new_shape(node, list);
      set_shapes(node, result_shapes({graph_, node}, list));
      graph_.nodes.push_back(node);
    }
    hints_hold_ = hints_hold_ && shapes_of(node) == hints;
  }

  [[nodiscard]] Shapes shapes_of(const Node& node) const {
    Shapes shapes;
    for (const TensorId id : node.outputs) shapes.push_back(graph_.tensors[id].type.shape);
    return shapes;
  }

  /// Leaves the second input only if it is a list of int32. Otherwise the option decides, in which
  /// [0] stands for a scalar. With neither, only TFLite Micro runs the model, by the stored shape.
  void choose_new_shape(Node& node, std::vector<int64_t>& sizes) {
    const OpView op{graph_, node};
    if (node.inputs.size() == 2) {
      if (node.inputs[1] && op.input_type(1).element == DataType::int32 &&
          op.input_shape(1).size() == 1) {
        return;
      }
      node.inputs.pop_back();
    }
    if (sizes.empty() && op.input_shape(0).product() != 1) {
      sizes.assign(op.output_type().shape.begin(), op.output_type().shape.end());
    } else if (sizes == std::vector<int64_t>{0}) {
      sizes.clear();
    }
  }

  void set_shapes(const Node& node, std::span<const Dims> shapes) {
    if (shapes.size() != node.outputs.size()) {
      throw InputError("it has {} outputs; accepted: {}", node.outputs.size(), shapes.size());
    }
    for (size_t i = 0; i < shapes.size(); ++i) {
      TensorType& type = graph_.tensors[node.outputs[i]].type;
      type.shape = checked_shape(shapes[i], type.element);
    }
  }

  Callee& callee(int64_t index) {
    if (const auto known = callees_.find(index); known != callees_.end()) return known->second;
    Subgraph own =
        read_subgraph(file_, element(tfl::GetModel(file_.data())->subgraphs(), index, "subgraph"));
    if (!own.graph.outputs.empty()) check_dataflow(own.graph);
    for (const SharedBytes& bytes : own.graph.storage) graph_.keep(bytes);
    return callees_[index] = {std::move(own)};
  }

  /// The callee's tensor in the model's graph.
  TensorId instance_of(Callee& called, TensorId id, const std::string& label) {
    if (called.shared.contains(id)) return called.shared[id];
    Tensor tensor = called.own.graph.tensors[id];
    tensor.name = label + '/' + tensor.name;
    tensor.id.clear();
    const TensorId made = graph_.add(tensor);
    if (tensor.data) called.shared[id] = made;
    if (called.own.variables.contains(id)) around_.variables.insert(made);
    return made;
  }

  std::vector<TensorId> call(const Node& caller, Callee& called,
                             const std::vector<TensorId>& arguments, const std::string& label) {
    const Graph& body = called.own.graph;
    if (arguments.size() != body.inputs.size()) {
      throw InputError("it passes {}; accepted by its subgraph: {}",
                       counted(std::ssize(arguments), "tensor"), body.inputs.size());
    }
    std::map<TensorId, TensorId> local;
    for (size_t i = 0; const TensorId id : body.inputs) {
      const TensorId argument = arguments[i++];
      local[id] = Expansion(around_, caller, nullptr)
                      .relabelled(argument, body.tensors[id].type.quantization);
    }
    const auto in_model = [&](TensorId id) {
      if (!local.contains(id)) local[id] = instance_of(called, id, label);
      return local[id];
    };
    const int64_t failures = failures_;
    for (Node node : body.nodes) {
      check_node_count(graph_.nodes.size() + 1);
      const tfl::Operator* stored = called.own.stored(node);
      node.name = label + '/' + node.name;
      node.position = caller.position;
      for (std::optional<TensorId>& id : node.inputs) {
        if (id) id = in_model(*id);
      }
      std::ranges::transform(node.outputs, node.outputs.begin(), in_model);
      resolve(std::move(node), stored);
    }
    if (failures_ > failures) throw FailedInside();
    std::vector<TensorId> results(body.outputs.size());
    std::ranges::transform(body.outputs, results.begin(), in_model);
    return results;
  }

  Subgraph main_;
  ByteView file_;
  Graph& graph_ = main_.graph;
  Surroundings around_{graph_};
  InliningGuard guard_;
  std::map<int64_t, Callee> callees_;
  std::set<TensorId> unknown_;  // those whose shapes a problem before them hides
  int64_t failures_ = 0;
  bool hints_hold_ = true;
};

}  // namespace

Graph infer_shapes(Model model) { return Inference(std::move(model)).run(); }

}  // namespace tilesim::tflite
