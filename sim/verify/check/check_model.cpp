#include <random>

#include "sim/runtime/random_inputs.h"
#include "sim/verify/check/checks.h"
#include "sim/verify/comparison/accuracy.h"
#include "sim/verify/diagnose/diagnosis.h"

namespace tilesim {
namespace {

/// The bounds assume sums that fit, so the usual cause is an accumulator that was made narrow.
Outcome explained(ReferenceComparison& comparison, const CheckedTensor& wrong, Settings machine) {
  const Node node = comparison.graph.nodes[wrong.node];
  const TensorType& type = comparison.graph.tensors[wrong.id].type;
  const size_t worst = wrong.verdict.worst.value();
  const Expected& exact = wrong.verdict.at_worst;
  Outcome outcome{
      Status::mismatch,
      fmt::format("{} is outside its bound in {} of {} elements", title_of(node),
                  with_commas(wrong.verdict.failures), with_commas(type.shape.product())),
      detail("worst", fmt::format("{} is {}; {}", index_text(type.shape, worst),
                                  value_text(type, worst,
                                             StoredValues(comparison.graph, wrong.id,
                                                          comparison.values)[worst]),
                                  bound_text(type, exact)))};
  comparison.graph.nodes = {node};
  machine.numerics.accumulator_bits.reset();
  const Observation run{"", comparison.values, {{wrong.id, comparison.values.at(wrong.id)}}};
  if (const auto diagnosis = diagnose(comparison.graph, machine, {&run, 1})) {
    outcome.details += diagnosis->details;
  }
  return outcome;
}

/// Inputs that decide a shape keep their values.
Batch random_batch(const Session& model, const CheckOptions& options) {
  const std::vector<const TensorDecl*> inputs = model.program().tensors_with(TensorRole::input);
  const int64_t runs = options.runs.value_or(1);
  std::mt19937_64 seeds(options.seed.value_or(1));
  Batch batch;
  for (const TensorDecl* input : inputs) {
    Array all{input->type.element,
              runs > 1 ? Dims{runs}.followed_by(input->type.shape) : input->type.shape};
    for (int64_t run = 0; run < runs; ++run) {
      const Bytes part = input->fixed ? *input->fixed : random_input(*input, seeds()).data;
      all.data.insert(all.data.end(), part.begin(), part.end());
    }
    batch.add(input->type, std::move(all));
  }
  return batch;
}

}  // namespace

Outcome check_model(const std::string& path, const CheckOptions& options) {
  Session model = Session::load(read_source(path), {options.machine, options.importing},
                                inputs_from(options.inputs));
  if (options.notify) tell_assumed_sizes(model.program().open_sizes, options.notify);
  model.bind_inputs(options.notify);
  const Graph& graph = *model.graph();
  if (model.has_random_inputs() && (options.runs || options.seed))
    model.bind_inputs(random_batch(model, options));
  const Batch& batch = model.batch();
  if (model.sanitizes(options.sanitize)) model.run({.sanitize = true});
  Outcome outcome;
  for (int64_t run = 0; run < batch.runs(); ++run) {
    // This throws an InputError that names any operator without a reference.
    ReferenceComparison comparison = compare_with_reference(
        graph, input_values(graph, batch.inputs_of(run)), model.machine(), {}, {}, Keep::first_few);
    for (const CheckedTensor& checked : comparison.checked) {
      if (checked.verdict.failures == 0) continue;
      outcome = explained(comparison, checked, model.machine());
      if (batch.runs() > 1) outcome.summary += ", on " + batch.title_of(run);
      return outcome;
    }
    if (run > 0) continue;
    outcome.summary = counted(std::ssize(comparison.graph.nodes), "operator") +
                      " within the bounds of real arithmetic";
    if (options.runs) outcome.summary += " in " + counted(batch.runs(), "run");
    outcome.report = to_json(comparison.report);
    comparison.report.accuracy = accuracy_by_row(comparison);
    outcome.details = accuracy_table(comparison.report);
  }
  return outcome;
}

}  // namespace tilesim
