#include "compiler/backend/compilation.h"

#include "compiler/backend/index_ranges.h"
#include "compiler/codegen/emitter.h"
#include "compiler/graph/problems.h"
#include "compiler/kernel/passes.h"
#include "compiler/ops/op_def.h"
#include "compiler/ops/support/image.h"
#include "isa/base/interrupt.h"
#include "isa/layout/axis_order.h"

namespace tilesim {
namespace {

/// The nodes of each row of the report.
std::vector<std::span<const Node>> rows_of(std::span<const Node> nodes) {
  std::vector<std::span<const Node>> rows;
  for (; !nodes.empty(); nodes = nodes.subspan(rows.back().size())) {
    const auto end = std::find_if(nodes.begin() + 1, nodes.end(), [&](const Node& node) {
      return node.source_op.empty() || node.source_op != nodes[0].source_op ||
             node.name != nodes[0].name;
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

class Compilation {
 public:
  Compilation(const Graph& graph, const Settings& settings, const CompileOptions& options)
      : graph_(graph),
        options_(options),
        builder_(settings),
        memory_(settings),
        placements_(graph.tensors.size()),
        producers_(graph.tensors.size()),
        last_use_(graph.tensors.size()) {
    for (const Node& node : graph.nodes) {
      for (const TensorId id : tensors_of(node)) last_use_[id] = &node;
    }
    for (const TensorId id : graph.outputs) last_use_[id] = nullptr;
  }

  Program run() && {
    for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
      if (graph_.data_of(id)) continue;  // an importer may allow a constant the scale 0
      const Tensor& tensor = graph_.tensors[id];
      with_context(fmt::format("tensor '{}'", printable(tensor.name)),
                   [&] { check_quantization(tensor.type); });
    }
    std::vector<Home> inputs;  // they keep their room, even if a copy takes their place
    const std::map<TensorId, Bounds> ranges = index_ranges(graph_);
    for (const TensorId id : graph_.inputs) {
      inputs.push_back(place_in_memory(id));
      TensorDecl& input = declarations_.emplace_back(declaration(id, TensorRole::input));
      if (const std::optional<ByteView> data = graph_.tensors[id].data) {
        input.fixed = copy_of(*data);
      } else if (ranges.contains(id)) {
        const auto [min, max] = ranges.at(id);
        input.range = {max < 0 ? min : std::max<int64_t>(min, 0), max};  // as token ids are
      }
    }
    for (const OpenSize& size : graph_.open_sizes) builder_.add_open_size(size);
    for (const std::span<const Node> row : rows_of(graph_.nodes)) add_row(row);
    problems_.report();
    declare_outputs();
    settle_addresses();
    emit_schedule(schedule_, builder_, options_.parameter_distance);
    return std::move(builder_).finish();
  }

 private:
  [[nodiscard]] std::vector<TensorId> tensors_of(const Node& node) const {
    std::vector<TensorId> ids = node.outputs;
    for (const std::optional<TensorId> id : node.inputs) {
      if (id) ids.push_back(graph_.stored_as(*id));
    }
    return ids;
  }

  Home place_in_memory(TensorId id) {
    return placements_[id].emplace(Placed{host_home(memory_, graph_.tensors[id])}).home;
  }

  [[nodiscard]] TensorDecl declaration(TensorId id, TensorRole role) const {
    const Tensor& tensor = graph_.tensors[id];
    const auto [home, writer] = placements_[id].value();
    return {tensor.name,       tensor.id,       role,
            tensor.type,       home.tile.space, home.tile.address,
            home.tile.strides, producers_[id],  writer ? writer : producers_[id]};
  }

  Emission open_row(const std::string& name, const std::string& op) {
    return {builder_.add_operator(name, op), builder_, memory_, schedule_, options_.compact};
  }

  /// A change of layout is a row of its own, so that the report shows what it costs.
  void move_tensor(const Node& node, TensorId id, Home to) {
    Emission emission = open_row(graph_.tensors[id].name, "LAYOUT");
    if (!graph_.is_output(id)) emission.declare_buffer("result", to.tile);
    try {
      copy(emission, to.tile, placements_[id]->home.tile);
    } catch (const InputError& error) {
      problems_.add(node, error.what());
    }
    placements_[id] = {std::move(to), emission.owner()};
  }

  /// Once an image has its channels last, every result that is computed from it has too.
  void put_channels_last(const Node& node) {
    if (!has_channels_first(node.attributes) || node.inputs.empty() || !node.inputs[0]) return;
    const TensorId id = graph_.stored_as(*node.inputs[0]);
    if (!placements_[id] || graph_.is_output(id)) return;
    const Tile tile = placements_[id]->home.tile;
    if (tile.rank() < 3) return;
    const Dims order = channels_last_order(tile.rank());
    if (has_adjacent_channels(tile.permuted(order))) return;
    move_tensor(node, id, memory_.for_result(tile.type, tile.shape, order));
  }

  /// Whether it is an output that does not lie as the host wants it.
  [[nodiscard]] bool must_move(TensorId id) const {
    const Tile tile = placements_[id]->home.tile;
    const Dims wanted = graph_.tensors[id].strides.value_or(dense_strides(tile.shape, tile.type));
    return graph_.is_output(id) && (tile.space != Space::memory || tile.strides != wanted);
  }

  void lay_out_outputs(const Node& node) {
    for (const TensorId id : node.outputs) {
      if (must_move(id)) move_tensor(node, id, host_home(memory_, graph_.tensors[id]));
    }
  }

  /// A result that a dump does not show where it lies now is a buffer. Outputs are declared last.
  void declare_result(TensorId id, Emission& emission) {
    if (graph_.is_output(id) && !must_move(id)) return;
    if (!graph_.is_output(id) && !graph_.tensors[id].id.empty()) {
      declarations_.push_back(declaration(id, TensorRole::internal));
    } else if (placements_[id]->writer == emission.owner()) {
      emission.declare_buffer("result", placements_[id]->home.tile);
    }
  }

  void lower_node(const Node& node, Emission& emission) {
    if (!node.problem.empty()) return problems_.add(node, node.problem);
    if (node.kind == OpKind::none) return;  // it follows a node with a problem
    try {
      OperatorContext context(graph_, node, placements_, emission);
      lower(context);
      const Tensor& result = graph_.tensors[node.outputs.at(0)];
      for (const auto& [name, tile] : context.stages()) {
        // The model's own names come first.
        if (result.id.empty() ||
            std::ranges::count(graph_.tensors, result.id + '.' + name, &Tensor::id) > 0)
          continue;
        declarations_.push_back({result.name + '.' + name,
                                 result.id + '.' + name,
                                 TensorRole::internal,
                                 {tile.type, tile.shape},
                                 tile.space,
                                 tile.address,
                                 tile.strides,
                                 emission.owner(),
                                 emission.owner()});
      }
    } catch (const InputError& error) {
      problems_.add(node, error.what());
    }
  }

  /// A row holds on to all its room until it ends, since a dump replays its writes.
  void add_row(std::span<const Node> nodes) {
    leave_if_interrupted();
    put_channels_last(nodes[0]);
    {
      Emission emission = open_row(row_name(nodes), nodes[0].shown_op());
      for (const Node& node : nodes) {
        lower_node(node, emission);
        for (const TensorId id : node.outputs) {
          if (!placements_[id]) place_in_memory(id);  // so that later nodes can still be checked
          producers_[id] = emission.owner();
          declare_result(id, emission);
        }
      }
    }
    for (const Node& node : nodes) {
      lay_out_outputs(node);
      for (const TensorId id : tensors_of(node)) {
        if (last_use_[id] == &node) placements_[id].reset();
      }
    }
  }

  void declare_outputs() {
    for (const TensorId id : graph_.outputs) {
      const Tensor& tensor = graph_.tensors[id];
      if (!placements_[id]) {  // a constant
        const Address at =
            builder_.add_constant(tensor.name, copy_of(tensor.data.value_or(ByteView())));
        placements_[id] = {
            {Tile::dense(Space::memory, at, tensor.type.element, tensor.type.shape)}};
      }
      declarations_.push_back(declaration(id, TensorRole::output));
    }
  }

  /// Gives the arena its real place, now that the constants have theirs. Also closes the gap in the
  /// middle of the scratchpad, so that the program fits a machine with no more than it needs.
  void settle_addresses() {
    const Address arena = builder_.reserve(Space::memory, memory_.arena_bytes());
    const AddressRange gap = memory_.never_used();
    const auto settled = [&](Space space, Address address) {
      if (space == Space::scratchpad) return address >= gap.end ? address + -gap.size() : address;
      return address >= MemoryPlan::kArena ? arena + (address - MemoryPlan::kArena) : address;
    };
    for (Step& step : schedule_.steps) {
      for (const auto member : kPointers) {
        Address& address = (step.instruction.*member).offset;
        address = settled(step.instruction.space_of(member), address);
      }
    }
    for (const auto& [name, address, bytes, owner, space] : schedule_.buffers) {
      builder_.add_buffer(name, bytes, settled(space, address), owner, space);
    }
    for (const TensorDecl& tensor : declarations_) {
      builder_.add_tensor(tensor, settled(tensor.space, tensor.address));
    }
  }

  const Graph& graph_;
  const CompileOptions& options_;
  ProgramBuilder builder_;
  MemoryPlan memory_;
  Placements placements_;
  std::vector<std::optional<size_t>> producers_;
  std::vector<const Node*> last_use_;
  Schedule schedule_;
  std::vector<TensorDecl> declarations_;
  Problems problems_;
};

}  // namespace

Program compile_as_given(const Graph& graph, const Settings& settings,
                         const CompileOptions& options) {
  return Compilation(graph, settings, options).run();
}

}  // namespace tilesim
