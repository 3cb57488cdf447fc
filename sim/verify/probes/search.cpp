#include "sim/verify/probes/search.h"

#include "compiler/backend/compilation.h"
#include "isa/program/run_in_order.h"
#include "sim/verify/probes/windows.h"

namespace tilesim::probes {

int64_t work_of(const Graph& graph, const Node& node) {
  constexpr int64_t kOverhead = 512;
  const auto size = [&](TensorId id) { return graph.tensors[id].type.shape.product(); };
  int64_t work = kOverhead;
  for (const std::optional<TensorId> id : node.inputs) work += id ? size(*id) : 0;
  const std::optional<Windows> windows = Windows::of(graph, node);
  constexpr int64_t kRecurrent = 1 << 12;  // a recurrence takes many short instructions
  if (node.kind == OpKind::unidirectional_sequence_lstm)
    return work + kRecurrent * size(node.outputs.at(0));
  // The terms of a sum take far less time than its result does.
  const int64_t each = 2 + (windows ? windows->size() / 16 : 0);
  return work + each * size(node.outputs.at(0));
}

Search::Search(const Graph& graph, const Node& node, const Settings& machine, const Inputs& inputs)
    : graph(graph),
      node(node),
      machine(machine),
      inputs(inputs),
      random(inputs.seed),
      needed_(graph.tensors.size()),
      work_(inputs.size() / 4) {
  for (size_t index = &node - graph.nodes.data() + 1; index-- > 0;) {
    const Node& one = graph.nodes[index];
    if (&one != &node) {
      if (std::ranges::none_of(one.outputs, [&](TensorId id) { return needed_[id]; })) continue;
      before_.push_back(&one);
    }
    for (const std::optional<TensorId> id : one.inputs) {
      if (id) needed_[graph.stored_as(*id)] = true;
    }
    work_ += work_of(graph, one);
  }
  std::ranges::reverse(before_);
}

void Search::compile() {
  constexpr int64_t kWorkForEachNode = 1 << 15;
  budget -= kWorkForEachNode * std::ssize(before_);
  Graph part = graph;
  part.nodes.clear();
  for (const Node* one : before_) {
    part.nodes.push_back(*one);
    for (const TensorId id : one->outputs) {
      const auto is_read = [&](auto read) { return read && graph.stored_as(*read) == id; };
      if (std::ranges::any_of(node.inputs, is_read)) computed_.push_back(id);
    }
  }
  // An output needs an id, and no two tensors may share one.
  for (TensorId id = 0; id < part.tensors.size(); ++id) part.tensors[id].id = std::to_string(id);
  part.outputs = computed_;
  Settings one_core = machine;
  one_core.cores = 1;  // since it runs in order
  program_ = compile_as_given(part, one_core);
}

Point Search::random_point() {
  return inputs.point(
      [&](int64_t /*position*/) { return static_cast<double>(2 * random.unit() - 1); });
}

TensorValues Search::operands(const Point& point) {
  budget -= work_;
  std::vector<Array> arrays = inputs.arrays(point);
  TensorValues values;
  if (is_deep()) {
    if (!program_) compile();
    std::vector<ByteView> data;
    data.reserve(arrays.size());
    for (const Array& array : arrays) data.emplace_back(array.data);
    const MemoryImage memory(*program_, data);
    run_in_order(*program_, memory.bytes(), simd::chosen_kernels());
    for (size_t i = 0; const TensorDecl* output : program_->tensors_with(TensorRole::output)) {
      values[computed_[i++]] = memory.read(*output);
    }
  }
  for (size_t i = 0; i < arrays.size(); ++i) values[graph.inputs[i]] = std::move(arrays[i]);
  return values;
}

}  // namespace tilesim::probes
