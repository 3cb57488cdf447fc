#include "compiler/compilation.h"
#include "compiler/compile.h"
#include "sim/check/checks.h"
#include "sim/check/oracle.h"
#include "sim/op/trial.h"

namespace tilesim {
namespace {

/// Of one result against real arithmetic, in its own units, over all runs.
struct Accuracy {
  int64_t elements = 0;
  int64_t saturated = 0;
  int64_t unbounded = 0;
  Real squares = 0;
  Real largest = 0;
  Real bound = 0;

  void add(const Expectation& expected, std::span<const Real> stored) {
    for (size_t i = 0; i < stored.size(); ++i) {
      ++elements;
      saturated += expected[i].saturated ? 1 : 0;
      unbounded += expected[i].unbounded() ? 1 : 0;
      const Real error = std::fabs(expected[i].error(stored[i]));
      if (expected[i].unbounded() || !std::isfinite(error)) continue;
      squares += error * error;
      largest = std::max(largest, error);
      bound = std::max(bound, expected[i].bound());
    }
  }
};

class ModelCheck {
 public:
  ModelCheck(const std::string& path, const CheckOptions& options)
      : machine_(options.machine.applied_to()) {
    ImportedModel model = import_model(read_source(path), inputs_from(options.inputs));
    with_context(path, [&] {
      graph_ = after_passes(std::move(model.graph));
      // Only a tensor with an id is dumped, and these cannot clash.
      for (TensorId id = 0; id < graph_.tensors.size(); ++id)
        graph_.tensors[id].id = std::to_string(id);
      program_ = compile_as_given(graph_, machine_);
    });
    batch_ = prepare_inputs(program_, std::move(model.given)).batch;
  }

  Outcome check() {
    Outcome outcome;
    for (int64_t run = 0; run < batch_.runs() && outcome.status == Status::success; ++run) {
      const TensorValues values = simulate(run, outcome);
      for (const Node& node : graph_.nodes) {
        if (has_reference(graph_, node) && outcome.status == Status::success)
          judge_node(node, values, outcome);
      }
    }
    if (outcome.status == Status::success) sum_up(outcome);
    return outcome;
  }

 private:
  TensorValues simulate(int64_t run, Outcome& outcome) const {
    TensorValues values;
    Batch one;
    auto id = graph_.inputs.begin();
    for (const ByteView data : batch_.inputs_of(run)) {
      const TensorType& type = graph_.tensors[*id].type;
      one.add(type, values[*id++] = {type.element, type.shape, copy_of(data)});
    }
    RunResult result = run_batch(program_, machine_, one, {.dump = true});
    if (run == 0) outcome.report = to_json(result.report);
    for (auto& [declared, array] : result.dump) {
      if (const auto own = parse_integer(declared->id)) values[*own] = std::move(array);
    }
    for (size_t i = 0; i < graph_.outputs.size(); ++i)
      values[graph_.outputs[i]] = std::move(result.outputs[i]);
    return values;
  }

  void judge_node(const Node& node, const TensorValues& values, Outcome& outcome) {
    const std::vector<Expectation> all = expect(graph_, node, values, machine_.numerics);
    for (size_t i = 0; i < all.size(); ++i) {
      const TensorId id = node.outputs[i];
      const std::vector<Real> stored = stored_values(array_in(graph_, id, values));
      accuracy_[id].add(all[i], stored);
      const Verdict verdict = judge(all[i], stored);
      if (verdict.failures == 0) continue;
      outcome.status = Status::mismatch;
      outcome.summary = fmt::format("{} is outside its bound in {} of {} elements", title_of(node),
                                    with_commas(verdict.failures), with_commas(std::ssize(stored)));
      outcome.details = explanation(node, id, values, *verdict.worst, all[i][*verdict.worst]);
      return;
    }
  }

  /// The bounds assume sums that fit, so the usual cause is an accumulator that was made narrow.
  [[nodiscard]] std::string explanation(const Node& node, TensorId id, const TensorValues& values,
                                        size_t worst, const Expected& exact) const {
    const TensorType& type = graph_.tensors[id].type;
    const std::string text =
        detail("worst",
               fmt::format("{} is {}; real arithmetic gives {:.9g}, and rounding {:.9g} to {:.9g}",
                           index_text(type.shape, worst),
                           value_text(type, worst, stored_values(values.at(id))[worst]),
                           exact.ideal, exact.low, exact.high));
    Graph alone = graph_;
    alone.nodes = {node};
    Settings wide = machine_;
    wide.numerics.accumulator_bits.reset();
    const Observation run{"", values, {{id, values.at(id)}}};
    const std::optional<Diagnosis> diagnosis = diagnose(alone, wide, {&run, 1});
    return text + (diagnosis ? diagnosis->details : "");
  }

  void sum_up(Outcome& outcome) const {
    constexpr std::string_view kRow = "{:<20} {:>11} {:>10} {:>10} {:>10} {:>10}  {}\n";
    const auto figure = [](Real value) { return fmt::format("{:.3g}", value); };
    outcome.details =
        fmt::format(kRow, "op", "elements", "saturated", "rms error", "largest", "bound", "name");
    std::vector<std::string> unchecked;
    int64_t unbounded = 0;
    for (const Node& node : graph_.nodes) {
      if (!has_reference(graph_, node)) {
        unchecked.push_back(title_of(node));
        continue;
      }
      for (const TensorId id : node.outputs) {
        const Accuracy& own = accuracy_.at(id);
        unbounded += own.unbounded;
        outcome.details += fmt::format(
            kRow, printable(node.shown_op()), with_commas(own.elements), with_commas(own.saturated),
            figure(std::sqrt(own.squares / std::max<int64_t>(own.elements, 1))),
            figure(own.largest), figure(own.bound), printable(node.name));
      }
    }
    outcome.summary = counted(std::ssize(graph_.nodes) - std::ssize(unchecked), "operator") +
                      " within the bounds of real arithmetic";
    if (unbounded > 0)
      outcome.summary += fmt::format(", though {} had none", counted(unbounded, "element"));
    if (unchecked.empty()) return;
    outcome.status = Status::bad_input;
    outcome.summary = fmt::format("there is no real-number reference for {}; {}", join(unchecked),
                                  outcome.summary);
  }

  Settings machine_;
  Graph graph_;
  Program program_;
  Batch batch_;
  std::map<TensorId, Accuracy> accuracy_;
};

}  // namespace

Outcome check_model(const std::string& path, const CheckOptions& options) {
  return ModelCheck(path, options).check();
}

}  // namespace tilesim
