#include "sim/verify/probes/probes.h"

#include "sim/verify/diagnose/diagnosis.h"
#include "sim/verify/probes/search.h"
#include "sim/verify/probes/windows.h"

namespace tilesim {
namespace {

using probes::Search;
using probes::Windows;

/// For each of the two kinds of search, over all nodes: a few seconds at most.
constexpr int64_t kBudget = 1 << 27;

int64_t results_of(const Graph& graph, const Node& node) {
  return graph.tensors[node.outputs.at(0)].type.shape.product();
}

/// Among many sums, some show a missing term on any input.
bool needs_extremes(const Graph& graph, const Node& node) {
  constexpr int64_t kMostSums = 1 << 12;
  const std::optional<Windows> windows = Windows::of(graph, node);
  return windows && (windows->kind() != Windows::Kind::sum || results_of(graph, node) <= kMostSums);
}

/// The ties of operators that are not listed depend on how a function is approximated.
bool needs_ties(const Graph& graph, const Node& node) {
  using enum OpKind;
  const bool rescales = node.is({abs,
                                 add,
                                 average_pool_2d,
                                 batch_matmul,
                                 clamp,
                                 conv_2d,
                                 depthwise_conv_2d,
                                 fully_connected,
                                 leaky_relu,
                                 max_pool_2d,
                                 mean,
                                 mul,
                                 prelu,
                                 quantize,
                                 reduce_max,
                                 reduce_min,
                                 relu,
                                 relu6,
                                 squared_difference,
                                 sub,
                                 sum,
                                 transpose_conv});
  constexpr int64_t kMostResults = 1 << 16;  // with more, the random inputs meet enough ties
  const TensorType& type = graph.tensors[node.outputs.at(0)].type;
  if (!rescales || type.quantization.scales.empty() || type.bytes() == 0 ||
      results_of(graph, node) > kMostResults) {
    return false;
  }
  // The edge values have the ties of an operator that only scales an input.
  const bool only_scales =
      (node.inputs.size() == 1 || node.kind == quantize) && !Windows::of(graph, node);
  return !only_scales || std::ranges::count(graph.inputs, graph.stored_as(*node.inputs[0])) == 0;
}

class Searches {
 public:
  Searches(const Graph& graph, const Settings& machine, const probes::Inputs& inputs)
      : graph_(graph), machine_(machine), inputs_(inputs) {
    int64_t work = 1;
    for (const Node& node : graph.nodes) work += probes::work_of(graph, node);
    runs_ = std::clamp<int64_t>((1 << 24) / work, 16, 192);
  }

  /// Shares the budget and the runs among the nodes. If there is not enough for all, those
  /// with few results come first, since chance serves them worst, and of those the quick ones,
  /// which leave most of their share to the others.
  void add(std::vector<Probe>& all, bool (*applies)(const Graph&, const Node&),
           std::vector<Probe> (*find)(Search&)) const {
    std::vector<const Node*> nodes;
    for (const Node& node : graph_.nodes) {
      if (applies(graph_, node)) nodes.push_back(&node);
    }
    std::ranges::stable_sort(nodes, {}, [&](const Node* node) {
      return std::pair(results_of(graph_, *node), probes::work_of(graph_, *node));
    });
    constexpr int64_t kFewestEvaluations = 200;
    constexpr int64_t kFewestRuns = 12;
    int64_t budget = kBudget;
    int64_t runs = runs_;
    for (int64_t left = std::ssize(nodes); left > 0 && runs > 0; --left) {
      const Node& node = **(nodes.end() - left);
      Search search(graph_, node, machine_, inputs_);
      search.budget = std::clamp(kFewestEvaluations * search.work(), budget / left, budget);
      search.runs = std::max(runs / left, kFewestRuns);
      budget -= search.budget;
      std::vector<Probe> found;
      try {
        found = find(search);
      } catch (const Fault&) {  // NOLINT(bugprone-empty-catch): such as a divisor of zero
      }
      budget = std::max<int64_t>(budget + search.budget, 0);
      runs -= std::ssize(found);
      for (size_t i = 0; i < found.size(); ++i) {
        found[i].label += fmt::format(" for {} ({} of {})", title_of(node), i + 1, found.size());
      }
      std::ranges::move(found, std::back_inserter(all));
    }
  }

 private:
  const Graph& graph_;
  const Settings& machine_;
  const probes::Inputs& inputs_;
  int64_t runs_;
};

}  // namespace

std::vector<Probe> probes_for(const Graph& graph, const Settings& machine, const Program& kernel,
                              const ProbeOptions& options) {
  probes::Inputs inputs(graph, kernel);
  inputs.seed = options.seed.value_or(inputs.seed);
  std::vector<Probe> all = probes::edge_values_for(graph, inputs);
  if (inputs.size() > 0) {
    const Searches searches(graph, machine, inputs);
    searches.add(all, needs_extremes, probes::lone_extremes_for);
    searches.add(all, needs_ties, probes::ties_for);
  }
  const int64_t usual = std::ssize(all);
  const int64_t count = options.count.value_or(usual);
  for (int64_t i = 1; i < count && count < usual; ++i) std::swap(all[i], all[i * usual / count]);
  all.resize(std::min(count, usual));
  std::ranges::move(probes::random_values_for(graph, inputs, count - usual),
                    std::back_inserter(all));
  return all;
}

}  // namespace tilesim
