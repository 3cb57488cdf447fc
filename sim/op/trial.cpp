#include "sim/op/trial.h"

#include "compiler/compilation.h"
#include "isa/assembly/disassembler.h"
#include "sim/op/flags.h"

namespace tilesim {

std::string Trial::failure() const {
  for (const auto& [node, id, stored, expected, verdict] : checked) {
    if (verdict.failures == 0) continue;
    const Tensor& tensor = graph.tensors[id];
    const size_t worst = *verdict.worst;
    return fmt::format(
        "{}: the error exceeds its bound in {} of {} elements. {}{} is {:.10g}, against {:.10g}; "
        "accepted: {:.10g} to {:.10g}",
        graph.nodes[node].op, verdict.failures, stored.size(), tensor.name,
        index_text(tensor.type.shape, worst), stored[worst], expected[worst].ideal,
        expected[worst].low, expected[worst].high);
  }
  return "";
}

Trial run_trial(const Graph& graph, const TensorValues& inputs, const Settings& machine,
                const CompileOptions& options, const RunOptions& running) {
  Trial trial{graph, compile_as_given(graph, machine, options), {}, inputs};
  Batch batch;
  for (const TensorId id : graph.inputs) batch.add(graph.tensors[id].type, inputs.at(id));
  RunResult result = run_batch(trial.program, machine, batch, {running, /*dump=*/true});
  trial.report = std::move(result.report);
  for (auto& [declared, values] : result.dump) {
    const auto tensor = std::ranges::find(graph.tensors, declared->id, &Tensor::id);
    if (tensor == graph.tensors.end()) {
      trial.stages.emplace_back(declared->name, std::move(values));
    } else {
      trial.values[tensor - graph.tensors.begin()] = std::move(values);
    }
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    trial.values[graph.outputs[i]] = std::move(result.outputs[i]);
  }
  trial.checked = check_nodes(graph, trial.values, machine.numerics);
  return trial;
}

std::vector<CheckedTensor> check_nodes(const Graph& graph, const TensorValues& values,
                                       const Settings::Numerics& numerics) {
  std::vector<CheckedTensor> checked;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    auto id = node.outputs.begin();
    for (Expectation& expected : expect(graph, node, values, numerics)) {
      std::vector<Real> stored = stored_values(array_in(graph, *id, values));
      const Verdict verdict = judge(expected, stored);
      checked.push_back({i, *id++, std::move(stored), std::move(expected), verdict});
    }
  }
  return checked;
}

std::string index_text(const Dims& shape, size_t element) {
  Dims index = shape;
  for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis]) {
    index[axis] = static_cast<int64_t>(element) % shape[axis];
  }
  return bracketed(index);
}

std::vector<std::string> instruction_lines(const Program& program) {
  const std::string text = disassemble(program);
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty() && !line.starts_with('.')) lines.emplace_back(line);
  }
  return lines;
}

}  // namespace tilesim
