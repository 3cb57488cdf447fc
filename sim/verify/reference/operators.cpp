// The reference of an operator is a function `void evaluate_KIND(const Evaluation&)`, at the start
// of a line in any file of this folder. The build lists them.

#include "isa/base/error.h"
#include "sim/verify/reference/evaluation.h"

namespace tilesim {
namespace reference {

#define TILESIM_OP(kind, name) void evaluate_##kind(const Evaluation& op);
#include "op_references.inc"
#undef TILESIM_OP

namespace {

struct Entry {
  OpKind kind;
  void (*evaluate)(const Evaluation&);
};

constexpr auto kEntries = std::to_array<Entry>({
#define TILESIM_OP(kind, name) {OpKind::kind, evaluate_##kind},
#include "op_references.inc"
#undef TILESIM_OP
});

}  // namespace
}  // namespace reference

bool has_reference(OpKind kind) {
  return std::ranges::count(reference::kEntries, kind, &reference::Entry::kind) != 0;
}

void expect_each(const Graph& graph, const Node& node, const TensorValues& values,
                 const Settings::Numerics& numerics, const ExpectedSink& sink) {
  const auto* entry = std::ranges::find(reference::kEntries, node.kind, &reference::Entry::kind);
  if (entry == reference::kEntries.end()) throw InputError("{} has no reference", node.shown_op());
  entry->evaluate({graph, node, values, numerics, sink});
}

std::vector<Expectation> expect(const Graph& graph, const Node& node, const TensorValues& values,
                                const Settings::Numerics& numerics) {
  std::vector<Expectation> results;
  results.reserve(node.outputs.size());
  for (const TensorId id : node.outputs)
    results.emplace_back(graph.tensors[id].type.shape.product());
  expect_each(
      graph, node, values, numerics,
      [&](size_t output, size_t i, const Expected& expected) { results[output][i] = expected; });
  return results;
}

}  // namespace tilesim
