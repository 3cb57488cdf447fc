#include "sim/verify/diagnose/search.h"

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "sim/verify/diagnose/diagnosis.h"
#include "sim/verify/diagnose/mistakes.h"

namespace tilesim::diagnosis {
namespace {

/// With fewer wrong elements than this, one of many attempts may well fit by chance.
constexpr int64_t kConvincing = 3;
/// Across several operators there are far more attempts, and a classifier's few scores saturate.
constexpr int64_t kConvincingAcross = 16;
/// In bytes of operands, so that a search ends at the same point on every host. Some seconds.
constexpr int64_t kBudget = 500'000'000;
constexpr int64_t kCostOfCompiling = 50'000;

class Replayer {
 public:
  explicit Replayer(const Search& search) : search_(search), graph_(search.graph) {}

  /// With no `culprit`, every suspect that can make the mistake does.
  bool reproduces(const Mistake& mistake, const Node* culprit) {
    return std::ranges::any_of(mistake.fault_models, [&](const FaultModel& model) {
      bool matters = false;
      for (const Symptom& symptom : search_.symptoms) {
        const TensorValues changed = replay(model, culprit, *symptom.right);
        if (spoils_another(changed, symptom)) return false;
        const auto found = changed.find(search_.tensor);
        matters = matters || found != changed.end();
        const Array& right = symptom.right->at(search_.tensor);
        if (!fits(found == changed.end() ? right : found->second, right, symptom)) return false;
      }
      if (matters) budget_ = std::min(budget_, spent_ + kBudget / 20);  // only for its rivals
      return matters;
    });
  }

  [[nodiscard]] bool exhausted() const { return spent_ > budget_; }

 private:
  /// An operator may have several results, and those that were right must stay so.
  static bool spoils_another(const TensorValues& changed, const Symptom& symptom) {
    return std::ranges::any_of(changed, [&](const auto& tensor) {
      const auto seen = symptom.seen->find(tensor.first);
      return seen != symptom.seen->end() &&
             seen->second.data == symptom.right->at(tensor.first).data;
    });
  }

  /// Floats may differ by their rounding, so long as that does not make up the whole error.
  [[nodiscard]] bool fits(const Array& modelled, const Array& right, const Symptom& symptom) const {
    const Array& found = symptom.seen->at(search_.tensor);
    if (modelled.data == found.data) return true;
    if (!is_float(right.element)) return false;
    const std::vector<Real> ours = stored_values(modelled);
    const std::vector<Real> theirs = stored_values(found);
    const std::vector<Real> wanted = stored_values(right);
    for (size_t i = 0; i < ours.size(); ++i) {
      const Tolerance slack{.atol =
                                symptom.slack.empty() ? 0 : static_cast<double>(symptom.slack[i])};
      const auto near = [&](Real a, Real b) { return slack.admits(a, b, right.element); };
      const bool wrong = !near(theirs[i], wanted[i]);
      if (!near(ours[i], theirs[i]) || near(ours[i], wanted[i]) == wrong) return false;
      // The slack is that of the right value, which may dwarf a wrong one.
      if (wrong && !Tolerance{.rtol = 0x1p-9}.admits(theirs[i], ours[i], right.element)) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] IsolatedNode isolate(const Node& node, const TensorValues& right,
                                     const TensorValues& changed) const {
    IsolatedNode isolated(graph_, node, right, search_.machine);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const auto found =
          node.inputs[i] ? changed.find(graph_.stored_as(*node.inputs[i])) : changed.end();
      if (found != changed.end()) isolated.input(i).data = found->second.data;
    }
    return isolated;
  }

  /// Returns the tensors that the mistake changes.
  TensorValues replay(const FaultModel& model, const Node* culprit, const TensorValues& right) {
    TensorValues changed;
    for (const Node* node : search_.suspects) {
      const bool errs = culprit == nullptr || culprit == node;
      const bool reached = std::ranges::any_of(node->inputs, [&](std::optional<TensorId> id) {
        return id && changed.contains(graph_.stored_as(*id));
      });
      if (!errs && !reached) continue;
      const IsolatedNode isolated = isolate(*node, right, changed);
      std::optional<Results> results;
      if (errs) results = attempt(model, isolated);
      if (!results && reached) {
        results = attempt(&IsolatedNode::run, isolated);
        if (!results) return {};  // the machine would have faulted
      }
      if (!results) continue;
      keep_results(graph_, *node, std::move(*results), changed);
      for (const TensorId id : node->outputs) {
        if (changed.at(id).data == right.at(id).data) changed.erase(id);
      }
    }
    return changed;
  }

  std::optional<Results> attempt(const FaultModel& model, const IsolatedNode& isolated) {
    try {
      Results results = model(isolated);
      spent_ += kCostOfCompiling + std::ssize(results[0]);
      for (const std::optional<Operand>& input : isolated.inputs) {
        spent_ += input ? input->type.bytes() : 0;
      }
      return results;
    } catch (const InputError&) {
      return std::nullopt;
    } catch (const Fault&) {
      return std::nullopt;
    }
  }

  const Search& search_;
  const Graph& graph_;
  int64_t spent_ = 0;
  int64_t budget_ = kBudget;
};

/// Where a mistake reproduces the result.
struct Places {
  bool everywhere = false;
  std::vector<const Node*> alone;

  [[nodiscard]] std::string text() const {
    constexpr size_t kShown = 3;
    if (alone.empty()) return ", wherever it applies";
    const std::span first = std::span(alone).first(std::min(alone.size(), kShown));
    return fmt::format(
        ", in {}{}", join(first, " or ", [](const Node* node) { return title_of(*node); }),
        alone.size() > kShown ? fmt::format(" or {} others", alone.size() - kShown) : "");
  }
};

std::string verdict(std::span<const std::string> lines, bool convincing) {
  if (lines.empty()) return detail("mistake", "no known mistake reproduces this");
  std::string text = detail("mistake", lines[0]);
  for (const std::string& line : lines.subspan(1)) text += detail("or", line);
  text += detail(
      "",
      lines.size() == 1
          ? "that reproduces every element"
          : fmt::format(
                "each of these {} reproduces every element, so this data cannot tell them apart",
                lines.size()));
  if (!convincing) text += detail("", "with so few wrong elements, that may be chance");
  return text;
}

}  // namespace

void keep_results(const Graph& graph, const Node& node, Results results, TensorValues& values) {
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const TensorType& type = graph.tensors[node.outputs[i]].type;
    values[node.outputs[i]] = {type.element, type.shape, std::move(results.at(i))};
  }
}

Findings Search::run(int64_t wrong_elements) const {
  const bool several = suspects.size() > 1;
  if (several && wrong_elements < kConvincing) {
    return {{},
            detail("mistake", "not sought: so few elements cannot tell so many operators apart")};
  }
  const std::span<const Mistake> mistakes = known_mistakes();
  std::vector<Places> places(mistakes.size());
  Replayer replayer(*this);
  const auto goes_on = [&] { return !several || !replayer.exhausted(); };
  const auto try_alone = [&](size_t i, const Node* node) {
    if (several && goes_on() && replayer.reproduces(mistakes[i], node)) {
      places[i].alone.push_back(node);
    }
  };
  for (size_t i = 0; i < mistakes.size() && goes_on(); ++i) {
    places[i].everywhere = replayer.reproduces(mistakes[i], nullptr);
    for (size_t n = 0; places[i].everywhere && n < suspects.size(); ++n) try_alone(i, suspects[n]);
  }
  // The later an operator, the less there is to run again.
  for (size_t n = suspects.size(); n-- > 0;) {
    for (size_t i = 0; i < mistakes.size(); ++i) {
      if (!places[i].everywhere) try_alone(i, suspects[n]);
    }
  }

  Findings findings;
  std::vector<std::string> lines;
  for (size_t i = 0; i < mistakes.size(); ++i) {
    if (!places[i].everywhere && places[i].alone.empty()) continue;
    findings.mistakes.push_back(mistakes[i].description);
    lines.push_back(mistakes[i].description + (several ? places[i].text() : ""));
  }
  findings.text = verdict(lines, wrong_elements >= (several ? kConvincingAcross : kConvincing));
  if (!goes_on()) {
    findings.text +=
        detail("", "the search was cut short; with the tensors in between, it would be complete");
  }
  return findings;
}

}  // namespace tilesim::diagnosis
