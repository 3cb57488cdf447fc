#include "sim/verify/diagnose/diagnosis.h"

#include <set>

#include "isa/base/text.h"
#include "sim/verify/diagnose/isolated_node.h"
#include "sim/verify/diagnose/search.h"

namespace tilesim {
namespace {

/// Converters join the names of all that they fused, with ';' between them.
std::string short_name(std::string_view name) { return printable(name.substr(0, name.find(';'))); }

class Examination {
 public:
  Examination(const Graph& graph, const Settings& machine, std::span<const Observation> runs,
              const Tolerance& tolerance)
      : graph_(graph), machine_(machine), runs_(runs), tolerance_(tolerance) {
    for (const Observation& run : runs) values_.push_back(run.inputs);
  }

  std::optional<Diagnosis> run() {
    for (const Node& node : graph_.nodes) {
      for (TensorValues& values : values_) evaluate(node, values);
      for (size_t output = 0; output < node.outputs.size(); ++output) {
        if (std::optional<Diagnosis> diagnosis = examine(node, output)) return diagnosis;
      }
      // What passed with a tolerance is what the next operators had to work with.
      for (size_t run = 0; run < runs_.size(); ++run) {
        for (const TensorId id : node.outputs) {
          if (const Array* found = seen(run, id)) values_[run][id] = *found;
        }
      }
    }
    return std::nullopt;
  }

 private:
  void evaluate(const Node& node, TensorValues& values) const {
    diagnosis::keep_results(graph_, node,
                            diagnosis::IsolatedNode(graph_, node, values, machine_).run(), values);
  }

  [[nodiscard]] const Array* seen(size_t run, TensorId id) const {
    const auto found = runs_[run].results.find(id);
    return found == runs_[run].results.end() ? nullptr : &found->second;
  }

  /// Empty if the operator has no reference.
  [[nodiscard]] Expectation expectation(const Node& node, size_t output, size_t run) const {
    if (!has_reference(node.kind)) return {};
    return std::move(expect(graph_, node, values_[run], machine_.numerics).at(output));
  }

  /// Adds a run to the comparison. Returns how far rounding alone may move each element of it.
  std::vector<Real> compare(TensorComparison& comparison, const Node& node, size_t output,
                            size_t run) {
    const TensorId id = node.outputs[output];
    const std::span<ComparedElement> elements =
        comparison.add(seen(run, id)->data, values_[run].at(id).data, tolerance_);
    if (comparison.input) {
      const std::vector<Real> input =
          stored_values(array_in(graph_, *node.inputs[0], values_[run]));
      for (size_t i = 0; i < elements.size(); ++i) elements[i].input = input[i];
    }
    const bool floats = is_float(comparison.type.element);
    const bool is_inexact = floats || quantizes_a_float_sum(graph_, node);
    const Expectation exact = expectation(node, output, run);
    std::vector<Real> slack(floats ? exact.size() : 0);
    for (size_t i = 0; i < exact.size(); ++i) {
      // Scales are float32, so a ratio that is meant to give a tie may miss it by a little.
      const Real fraction = exact[i].ideal - std::floor(exact[i].ideal);
      elements[i].tie = !floats && std::fabs(fraction - 0.5L) < 0x1p-14L;
      elements[i].saturated = exact[i].saturated;
      if (!is_inexact || exact[i].unbounded()) continue;
      elements[i].wrong = elements[i].wrong && !exact[i].admits(elements[i].found);
      if (floats) slack[i] = exact[i].high - exact[i].low;
    }
    return slack;
  }

  std::optional<Diagnosis> examine(const Node& node, size_t output) {
    const TensorId id = node.outputs[output];
    std::vector<size_t> witnesses;
    for (size_t run = 0; run < runs_.size(); ++run) {
      if (seen(run, id) != nullptr) witnesses.push_back(run);
    }
    const auto agrees = [&](size_t run) { return seen(run, id)->data == values_[run].at(id).data; };
    if (std::ranges::all_of(witnesses, agrees)) return std::nullopt;

    const TensorType& type = graph_.tensors[id].type;
    TensorComparison comparison(type, machine_.scratchpad.alignment);
    if (node.inputs.at(0) && graph_.tensors[*node.inputs[0]].type.shape == type.shape &&
        !node.is({OpKind::conv_2d, OpKind::depthwise_conv_2d, OpKind::average_pool_2d,
                  OpKind::max_pool_2d})) {
      comparison.input = graph_.tensors[*node.inputs[0]].type;
    }
    std::vector<diagnosis::Symptom> symptoms;
    symptoms.reserve(witnesses.size());
    for (const size_t run : witnesses) {
      symptoms.push_back(
          {&values_[run], &runs_[run].results, compare(comparison, node, output, run)});
    }
    if (comparison.wrong_count() == 0) return std::nullopt;

    const size_t first = comparison.first_wrong() / type.shape.product();
    const size_t run = witnesses[first];
    std::swap(symptoms[0], symptoms[first]);  // most mistakes are ruled out by a wrong run
    const diagnosis::Search search{graph_, machine_, suspects(node, run), id, symptoms};
    diagnosis::Findings findings = search.run(comparison.wrong_count());
    const std::string_view others = search.suspects.size() > 1 ? ", or an operator before it," : "";
    return Diagnosis{
        run, fmt::format("{}{} is wrong in {}", title_of(node), others, comparison.extent()),
        tensor_text(id, search.suspects) + first_wrong_text(comparison, runs_[run].label) +
            bound_line(comparison, expectation(node, output, run)) +
            detail("pattern", pattern_of(comparison)) + findings.text,
        std::move(findings.mistakes)};
  }

  /// The node, and those before it whose results reach it unseen, in order.
  [[nodiscard]] std::vector<const Node*> suspects(const Node& last, size_t run) const {
    std::vector<const Node*> nodes;
    std::set<TensorId> unseen = {last.outputs[0]};
    for (size_t index = &last - graph_.nodes.data() + 1; index-- > 0;) {
      const Node& node = graph_.nodes[index];
      if (std::ranges::none_of(node.outputs, [&](TensorId id) { return unseen.contains(id); })) {
        continue;
      }
      nodes.insert(nodes.begin(), &node);
      for (const std::optional<TensorId> id : node.inputs) {
        if (id && seen(run, graph_.stored_as(*id)) == nullptr) unseen.insert(graph_.stored_as(*id));
      }
    }
    return nodes;
  }

  [[nodiscard]] std::string tensor_text(TensorId id, std::span<const Node* const> suspects) const {
    const Tensor& tensor = graph_.tensors[id];
    std::string text =
        detail("tensor", fmt::format("'{}'{}, {}", short_name(tensor.name),
                                     tensor.id.empty() || tensor.id == tensor.name
                                         ? ""
                                         : " with id " + printable(tensor.id),
                                     describe(tensor.type.element, tensor.type.shape)));
    if (suspects.size() == 1) return text;
    return text + detail("", fmt::format("the fault may lie in any of {} operators from {} on, "
                                         "whose results were not given",
                                         suspects.size(), title_of(*suspects[0])));
  }

  static std::string bound_line(const TensorComparison& comparison, const Expectation& all) {
    if (all.empty()) return detail("bound", "unknown: this operator has no real-number reference");
    const Expected& exact = all[comparison.first_wrong() % all.size()];
    const Real found = comparison.elements[comparison.first_wrong()].found;
    return detail("bound", fmt::format("{}; found {} that", bound_text(comparison.type, exact),
                                       exact.admits(found) ? "within" : "outside"));
  }

  const Graph& graph_;
  const Settings& machine_;
  std::span<const Observation> runs_;
  const Tolerance& tolerance_;
  std::vector<TensorValues> values_;  // for each run, as far as the nodes have been examined
};

}  // namespace

std::optional<Diagnosis> diagnose(const Graph& graph, const Settings& machine,
                                  std::span<const Observation> runs, const Tolerance& tolerance) {
  return Examination(graph, machine, runs, tolerance).run();
}

bool quantizes_a_float_sum(const Graph& graph, const Node& node) {
  return !graph.dialect.integer_kernels &&
         !is_float(graph.tensors[node.outputs.at(0)].type.element) &&
         node.is({OpKind::layer_normalization, OpKind::rms_normalization, OpKind::l2_normalization,
                  OpKind::softmax, OpKind::log_softmax});
}

TensorValues input_values(const Graph& graph, std::span<const ByteView> inputs) {
  TensorValues values;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorType& type = graph.tensors[graph.inputs[i]].type;
    values[graph.inputs[i]] = {type.element, type.shape, copy_of(inputs[i])};
  }
  return values;
}

std::string title_of(const Node& node) {
  return fmt::format("{} '{}'", printable(node.shown_op()), short_name(node.name));
}

}  // namespace tilesim
