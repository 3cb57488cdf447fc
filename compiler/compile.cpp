#include "compiler/compile.h"

#include "compiler/emit/emitter.h"
#include "compiler/operators/registry.h"
#include "compiler/problems.h"

namespace tilesim {
namespace {

class Compilation {
 public:
  Compilation(const Graph& graph, const Settings& settings)
      : graph_(graph),
        builder_(settings),
        memory_(settings),
        placements_(graph.tensors.size()),
        last_use_(graph.tensors.size()),
        outputs_(graph.outputs.size()) {
    for (size_t i = 0; i < graph.nodes.size(); ++i) {
      for (const TensorId id : tensors_of(graph.nodes[i])) last_use_[id] = i;
    }
    for (const TensorId id : graph.inputs) last_use_[id] = SIZE_MAX;
    for (const TensorId id : graph.outputs) last_use_[id] = SIZE_MAX;
  }

  Program run() && {
    for (const TensorId id : graph_.inputs) {
      place_in_memory(id);
      TensorDecl& input = declarations_.emplace_back(declaration(id, TensorRole::input));
      if (const std::optional<ByteView> data = graph_.tensors[id].data) {
        input.fixed = copy_of(*data);
      }
    }
    for (size_t i = 0; i < graph_.nodes.size(); ++i) add_node(i);
    problems_.report();
    declare_outputs();
    settle_addresses();
    emit_schedule(schedule_, builder_);
    return std::move(builder_).finish();
  }

 private:
  static std::vector<TensorId> tensors_of(const Node& node) {
    std::vector<TensorId> ids = node.outputs;
    for (const std::optional<TensorId> id : node.inputs) {
      if (id) ids.push_back(*id);
    }
    return ids;
  }

  void place_in_memory(TensorId id) {
    const TensorType& type = graph_.tensors[id].type;
    placements_[id] = {memory_.in_memory(type.element, type.shape)};
  }

  [[nodiscard]] TensorDecl declaration(TensorId id, TensorRole role,
                                       std::optional<size_t> producer = {}) const {
    const Tensor& tensor = graph_.tensors[id];
    const auto [home, writer] = placements_[id].value();
    return {tensor.name,       tensor.id,       role,
            tensor.type,       home.tile.space, home.tile.address,
            home.tile.strides, producer,        writer ? writer : producer};
  }

  void lower(size_t index) {
    const Node& node = graph_.nodes[index];
    const Operator* op = find_operator(node.op);
    if (op == nullptr) return problems_.add_unknown(node);
    if (!node.problem.empty()) return problems_.add(node, node.problem);
    try {
      if (node.outputs.size() != 1 || node.inputs.size() > op->most_inputs) {
        throw InputError("it has {} inputs and {} outputs; accepted: up to {}, and 1",
                         node.inputs.size(), node.outputs.size(), op->most_inputs);
      }
      Emission emission(index, builder_, memory_, schedule_);
      OperatorContext context(graph_, index, placements_, emission);
      op->lower(context);
    } catch (const InputError& error) {
      problems_.add(node, error.what());
    }
  }

  void add_node(size_t index) {
    const Node& node = graph_.nodes[index];
    builder_.add_operator(node.name, node.op);
    lower(index);
    for (const TensorId id : node.outputs) {
      if (!placements_[id]) place_in_memory(id);  // so that later nodes can still be checked
      if (last_use_[id] != SIZE_MAX) {
        declarations_.push_back(declaration(id, TensorRole::internal, index));
      }
      for (size_t i = 0; i < outputs_.size(); ++i) {
        if (graph_.outputs[i] == id) outputs_[i] = index;
      }
    }
    for (const TensorId id : tensors_of(node)) {
      if (last_use_[id] == index) placements_[id].reset();
    }
  }

  void declare_outputs() {
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const TensorId id = graph_.outputs[i];
      const Tensor& tensor = graph_.tensors[id];
      if (!placements_[id]) {  // a constant
        const Address at =
            builder_.add_constant(tensor.name, copy_of(tensor.data.value_or(ByteView())));
        placements_[id] = {
            {Tile::dense(Space::memory, at, tensor.type.element, tensor.type.shape)}};
      }
      declarations_.push_back(declaration(id, TensorRole::output, outputs_[i]));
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
    for (const auto& [name, address, bytes, owner] : schedule_.buffers) {
      builder_.add_buffer(name, bytes, settled(Space::scratchpad, address), owner);
    }
    for (const TensorDecl& tensor : declarations_) {
      builder_.add_tensor(tensor, settled(tensor.space, tensor.address));
    }
  }

  const Graph& graph_;
  ProgramBuilder builder_;
  MemoryPlan memory_;
  Placements placements_;
  std::vector<size_t> last_use_;
  std::vector<std::optional<size_t>> outputs_;  // the producer of each
  Schedule schedule_;
  std::vector<TensorDecl> declarations_;
  Problems problems_;
};

}  // namespace

bool decides_shape(const Graph& graph, TensorId input) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const Operator* op = find_operator(node.op);
    return op != nullptr && op->shape_input && *op->shape_input < node.inputs.size() &&
           node.inputs[*op->shape_input] == input;
  });
}

Program compile(const Graph& graph, const Settings& settings) {
  return Compilation(graph, settings).run();
}

}  // namespace tilesim
