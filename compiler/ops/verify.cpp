#include "compiler/ops/verify.h"

#include "compiler/ops/op_def.h"
#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

bool is_sound(const Node& node) { return node.kind != OpKind::none && node.problem.empty(); }

/// Until the inputs that decide them have been folded, shapes cannot be inferred.
bool has_known_shapes(const OpView& op) {
  const OpDef& definition = definition_of(op.node().kind);
  for (size_t i = 0; i < op.input_count(); ++i) {
    if (definition.decides_shape(i) && op.has_input(i) && !op.constant(i) &&
        op.input_type(i).bytes() > 0) {
      return false;
    }
  }
  return true;
}

void check_signature(const OpView& op) {
  check_arity(op);
  if (has_known_shapes(op)) check_shapes(op);
}

/// Empty if the check passes.
std::string refusal(void (*check)(const OpView&), const OpView& op) {
  try {
    check(op);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

class Verifier {
 public:
  explicit Verifier(const Graph& graph) : graph_(graph), defined_(graph.tensors.size()) {}

  void run() {
    for (const TensorId id : graph_.inputs) define(id);
    for (const Node& node : graph_.nodes) {
      node_ = &node;
      verify_node(node);
    }
    node_ = nullptr;
    for (const TensorId id : graph_.outputs) use(id);
  }

 private:
  [[noreturn]] void fail(const std::string& reason) const {
    const std::string place =
        node_ == nullptr
            ? ""
            : fmt::format(" at {} '{}'", printable(node_->shown_op()), printable(node_->name));
    throw std::logic_error(fmt::format("the graph is broken{}: {}", place, reason));
  }

  [[nodiscard]] const Tensor& tensor(TensorId id) const {
    if (id >= graph_.tensors.size()) fail(fmt::format("there is no tensor {}", id));
    return graph_.tensors[id];
  }

  /// An input or a result may be a constant too, once it has been fixed or folded.
  void define(TensorId id) {
    const std::string& name = tensor(id).name;
    if (defined_[id]) fail(fmt::format("tensor '{}' gets a value twice", printable(name)));
    defined_[id] = true;
  }

  void use(TensorId id) const {
    const TensorId stored = tensor(id).relabels.value_or(id);
    if (tensor(stored).data || defined_[stored] || tensor(id).type.bytes() == 0) return;
    fail(fmt::format("tensor '{}' is used before it has a value", printable(tensor(id).name)));
  }

  void verify_node(const Node& node) {
    for (const std::optional<TensorId> id : node.inputs) {
      if (id && is_sound(node)) use(*id);
    }
    for (const TensorId id : node.outputs) define(id);
    if (!is_sound(node)) return;
    if (node.attributes.index() != definition_of(node.kind).attributes.index()) {
      fail("its attributes are not those of its operator");
    }
    if (const std::string reason = refusal(check_signature, {graph_, node}); !reason.empty()) {
      fail(reason);
    }
  }

  const Graph& graph_;
  std::vector<bool> defined_;
  const Node* node_ = nullptr;
};

}  // namespace

void mark_malformed_nodes(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (!is_sound(node) || refusal(check_signature, {graph, node}).empty()) continue;
    node.problem = refusal(check_node, {graph, node});  // which may know a more telling reason
  }
}

void verify(const Graph& graph) { Verifier(graph).run(); }

}  // namespace tilesim
