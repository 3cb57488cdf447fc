#include "sim/verify/comparison/reference_comparison.h"

#include <set>

#include "compiler/backend/compilation.h"
#include "compiler/compile.h"
#include "isa/base/interrupt.h"
#include "sim/verify/comparison/accuracy.h"

namespace tilesim {
namespace {

/// By id. Those that have none get one, since only then are they dumped.
std::map<std::string, TensorId> named_results(Graph& graph) {
  std::set<std::string> taken = {""};
  for (const Tensor& tensor : graph.tensors) taken.insert(tensor.id);
  std::map<std::string, TensorId> results;
  for (const Node& node : graph.nodes) {
    for (const TensorId result : node.outputs) {
      std::string& id = graph.tensors[result].id;
      if (id.empty()) {
        while (!taken.insert(id).second) id += fmt::format("#{}", result);
      }
      results.emplace(id, result);
    }
  }
  return results;
}

/// One result of a node, while the reference's elements come in.
struct Checking {
  CheckedTensor checked;
  StoredValues stored;
  AccuracyMeter meter;

  void add(size_t element, const Expected& expected) {
    const Real value = stored[element];
    checked.verdict.add(element, expected, value);
    meter.add(element, expected, value);
    if (element < checked.expected.size()) checked.expected[element] = expected;
  }
};

}  // namespace

std::string ReferenceComparison::failure() const {
  for (const auto& [node, id, expected, verdict, accuracy] : checked) {
    if (verdict.failures == 0) continue;
    const Tensor& tensor = graph.tensors[id];
    const size_t worst = *verdict.worst;
    return fmt::format(
        "{}: the error exceeds its bound in {} of {} elements. {}{} is {:.10g}, against {:.10g}; "
        "accepted: {:.10g} to {:.10g}",
        name_of(graph.nodes[node].kind), verdict.failures, tensor.type.shape.product(), tensor.name,
        index_text(tensor.type.shape, worst), StoredValues(graph, id, values)[worst],
        verdict.at_worst.ideal, verdict.at_worst.low, verdict.at_worst.high);
  }
  return "";
}

ReferenceComparison compare_with_reference(const Graph& graph, const TensorValues& inputs,
                                           const Settings& machine, const CompileOptions& options,
                                           const RunOptions& running, Keep keep) {
  ReferenceComparison comparison{
      .graph = after_transforms(graph, machine.numerics.reference, options), .values = inputs};
  const std::map<std::string, TensorId> results = named_results(comparison.graph);
  comparison.program = compile_as_given(comparison.graph, machine, options);
  Batch batch;
  for (const TensorId id : graph.inputs) {
    batch.add(graph.tensors[id].type,
              inputs.contains(id) ? inputs.at(id) : array_in(graph, id, inputs));
  }
  RunResult result = run_batch(comparison.program, machine, batch, {running, /*dump=*/true});
  comparison.report = std::move(result.report);
  for (auto& [declared, values] : result.dump) {
    if (const auto found = results.find(declared->id); found != results.end()) {
      comparison.values[found->second] = std::move(values);
    } else if (declared->role == TensorRole::internal) {
      comparison.stages.emplace_back(declared->name, std::move(values));
    }
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    comparison.values[graph.outputs[i]] = std::move(result.outputs[i]);
  }
  comparison.checked = check_nodes(comparison.graph, comparison.values, machine.numerics, keep);
  return comparison;
}

std::vector<CheckedTensor> check_nodes(const Graph& graph, const TensorValues& values,
                                       const Settings::Numerics& numerics, Keep keep) {
  std::vector<CheckedTensor> checked;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    leave_if_interrupted();
    const Node& node = graph.nodes[i];
    std::vector<Checking> results;
    for (const TensorId id : node.outputs) {
      const StoredValues stored(graph, id, values);
      const size_t kept = keep == Keep::all ? stored.size() : std::min(stored.size(), kFirstFew);
      results.push_back(
          {{i, id, Expectation(kept)}, stored, AccuracyMeter(graph.tensors[id].type)});
    }
    expect_each(graph, node, values, numerics,
                [&](size_t output, size_t element, const Expected& expected) {
                  results[output].add(element, expected);
                });
    for (Checking& result : results) {
      checked.emplace_back(std::move(result.checked)).accuracy = result.meter.result();
    }
  }
  return checked;
}

}  // namespace tilesim
