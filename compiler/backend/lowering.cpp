#include "compiler/backend/lowering.h"

#include "compiler/backend/caches.h"
#include "compiler/backend/index_ranges.h"
#include "compiler/graph/problems.h"
#include "compiler/kernel/elementwise.h"
#include "compiler/ops/op_def.h"
#include "compiler/ops/support/image.h"
#include "isa/base/interrupt.h"

namespace tilesim {
namespace {

/// The nodes of each row of the report.
std::vector<std::span<const Node>> rows_of(std::span<const Node> nodes) {
  std::vector<std::span<const Node>> rows;
  for (; !nodes.empty(); nodes = nodes.subspan(rows.back().size())) {
    const auto end = std::find_if(nodes.begin() + 1, nodes.end(), [&](const Node& node) {
      return !node.shares_row_with(nodes[0]);
    });
    rows.emplace_back(nodes.begin(), end);
  }
  return rows;
}

/// Fused nodes follow a ';', as in the names that converters give.
std::string row_name(std::span<const Node> nodes) {
  std::string name = nodes[0].name;
  for (const Node& node : nodes) {
    for (const std::string& other : node.fused) name += ';' + other;
  }
  return name;
}

class Lowering {
 public:
  Lowering(const Graph& graph, KernelBuilder& builder, Failures& failures)
      : graph_(graph),
        builder_(builder),
        failures_(failures),
        caches_(find_caches(graph)),
        bindings_(graph.tensors.size()),
        producers_(graph.tensors.size()) {}

  KernelModule run() && {
    for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
      if (graph_.data_of(id)) continue;  // an importer may allow a constant the scale 0
      const Tensor& tensor = graph_.tensors[id];
      with_context(fmt::format("tensor '{}'", printable(tensor.name)),
                   [&] { check_quantization(tensor.type); });
    }
    const std::map<TensorId, Bounds> ranges = index_ranges(graph_);
    for (const Cache& cache : caches_) bind_in_place(cache);
    for (const TensorId id : graph_.inputs) {
      if (!bindings_[id]) bind_as_host(id);
      TensorDecl input = declaration(id, TensorRole::input);
      if (const std::optional<ByteView> data = graph_.tensors[id].data) {
        input.fixed = copy_of(*data);
      } else if (ranges.contains(id)) {
        const auto [min, max] = ranges.at(id);
        input.range = {max < 0 ? min : std::max<int64_t>(min, 0), max};  // as token ids are
      }
      builder_.declare_tensor(std::move(input), view_of(id));
    }
    for (const std::span<const Node> row : rows_of(graph_.nodes)) add_row(row);
    declare_outputs();
    KernelModule module = std::move(builder_).finish();
    module.open_sizes = graph_.open_sizes;
    module.cut = graph_.cut;
    for (const Cache& cache : caches_) {
      module.aliases.push_back(
          {graph_.tensors[cache.present].name, graph_.tensors[cache.past].name});
    }
    return module;
  }

 private:
  [[nodiscard]] const BufferView& view_of(TensorId id) const { return bindings_[id].value().view; }

  void bind_as_host(TensorId id) { bindings_[id] = {host_buffer(builder_, graph_.tensors[id])}; }

  /// One that grows has that axis outermost, so that what it holds never moves.
  void bind_in_place(const Cache& cache) {
    const Tensor& present = graph_.tensors[cache.present];
    const int64_t past = graph_.tensors[cache.past].type.shape[cache.axis];
    Dims order = plain_order(present.type.shape.size());
    if (past < present.type.shape[cache.axis]) {
      for (size_t i = cache.axis; i > 0; --i) std::swap(order[i], order[i - 1]);
    }
    const BufferView all =
        builder_.buffer(present.name, present.type.element, present.type.shape, order);
    bindings_[cache.present] = {all};
    bindings_[cache.past] = {all.slice(cache.axis, 0, past)};
  }

  [[nodiscard]] TensorDecl declaration(TensorId id, TensorRole role) const {
    const Tensor& tensor = graph_.tensors[id];
    const std::optional<size_t> writer = bindings_[id].value().writer;
    return {.name = tensor.name,
            .id = tensor.id,
            .role = role,
            .type = tensor.type,
            .producer = producers_[id],
            .writer = writer ? writer : producers_[id]};
  }

  void turn_to(const Node& node) { builder_.set_node(&node - graph_.nodes.data()); }
  void fail(std::string reason) { failures_.emplace(builder_.origin(), std::move(reason)); }

  /// A change of layout is a row of its own, so that the report shows what it costs.
  void move_tensor(const Node& node, TensorId id, const BufferView& to) {
    builder_.begin_operator(graph_.tensors[id].name, "LAYOUT");
    turn_to(node);
    if (!graph_.is_output(id)) builder_.declare_buffer("result", to);
    try {
      copy(builder_, to, view_of(id));
    } catch (const InputError& error) {
      fail(error.what());
    }
    bindings_[id] = {to, builder_.origin().owner};
  }

  /// Once an image has its channels last, every result that is computed from it has too.
  void put_channels_last(const Node& node) {
    if (!has_channels_first(node.attributes) || node.inputs.empty() || !node.inputs[0]) return;
    const TensorId id = graph_.stored_as(*node.inputs[0]);
    if (!bindings_[id] || graph_.is_output(id)) return;
    const BufferView view = view_of(id);
    if (view.rank() < 3) return;
    const Dims order = channels_last_order(view.rank());
    if (has_adjacent_channels(view.permuted(order))) return;
    move_tensor(node, id, builder_.buffer(graph_.tensors[id].name, view.type, view.shape, order));
  }

  /// Whether it is an output that does not lie as the host wants it.
  [[nodiscard]] bool must_move(TensorId id) const {
    const BufferView view = view_of(id);
    const Dims wanted = graph_.tensors[id].strides.value_or(dense_strides(view.shape, view.type));
    return graph_.is_output(id) && view.strides != wanted &&
           std::ranges::count(caches_, id, &Cache::present) == 0;
  }

  void lay_out_outputs(const Node& node) {
    for (const TensorId id : node.outputs) {
      if (must_move(id)) move_tensor(node, id, host_buffer(builder_, graph_.tensors[id]));
    }
  }

  /// A result that a dump does not show where it lies now is a buffer. Outputs are declared last.
  void declare_result(TensorId id) {
    if (graph_.is_output(id) && !must_move(id)) return;
    if (!graph_.is_output(id) && !graph_.tensors[id].id.empty()) {
      builder_.declare_tensor(declaration(id, TensorRole::internal), view_of(id));
    } else if (bindings_[id]->writer == builder_.origin().owner) {
      builder_.declare_buffer("result", view_of(id));
    }
  }

  void declare_intermediates(const Tensor& result, std::span<const Intermediate> intermediates) {
    if (result.id.empty()) return;
    const size_t owner = builder_.origin().owner;
    for (const auto& [name, view] : intermediates) {
      const std::string id = result.id + '.' + name;
      // The model's own names come first.
      if (std::ranges::count(graph_.tensors, id, &Tensor::id) > 0) continue;
      builder_.declare_tensor({.name = result.name + '.' + name,
                               .id = id,
                               .type = {view.type, view.shape},
                               .producer = owner,
                               .writer = owner},
                              view);
    }
  }

  void lower_node(const Node& node) {
    turn_to(node);
    if (!node.problem.empty()) return fail(node.problem);
    if (node.kind == OpKind::none) return;  // it follows a node with a problem
    try {
      OperatorContext context(graph_, node, bindings_, builder_);
      lower(context);
      declare_intermediates(graph_.tensors[node.outputs.at(0)], context.intermediates());
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

  void add_row(std::span<const Node> nodes) {
    leave_if_interrupted();
    put_channels_last(nodes[0]);
    builder_.begin_operator(row_name(nodes), std::string(nodes[0].shown_op()));
    for (const Node& node : nodes) {
      lower_node(node);
      for (const TensorId id : node.outputs) {
        if (!bindings_[id]) bind_as_host(id);  // so that later nodes can still be checked
        producers_[id] = builder_.origin().owner;
        declare_result(id);
      }
    }
    for (const Node& node : nodes) lay_out_outputs(node);
  }

  void declare_outputs() {
    for (const TensorId id : graph_.outputs) {
      const Tensor& tensor = graph_.tensors[id];
      if (!bindings_[id]) {  // a constant
        bindings_[id] = {builder_.global_constant(
            tensor.name, tensor.type.element, tensor.type.shape, tensor.data.value_or(ByteView()))};
      }
      builder_.declare_tensor(declaration(id, TensorRole::output), view_of(id));
    }
  }

  const Graph& graph_;
  KernelBuilder& builder_;
  Failures& failures_;
  std::vector<Cache> caches_;
  TensorBindings bindings_;
  std::vector<std::optional<size_t>> producers_;
};

}  // namespace

KernelModule lower_graph(const Graph& graph, const Settings& settings, bool compact,
                         Failures& failures) {
  KernelBuilder builder(settings, compact, graph.storage);
  return Lowering(graph, builder, failures).run();
}

}  // namespace tilesim
