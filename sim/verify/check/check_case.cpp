#include "isa/types/elements.h"
#include "sim/verify/check/case.h"
#include "sim/verify/check/checks.h"
#include "sim/verify/check/oracle.h"
#include "sim/verify/check/unused_arrays.h"
#include "sim/verify/check/watched_run.h"

namespace tilesim {
namespace {

/// A type that NumPy lacks was saved as a wider one. Values that it cannot hold stay as they are.
Array narrowed_to(Array stored, DataType element) {
  if (stored.element == element || stored.element != numpy_type(element)) return stored;
  Array narrow{element, stored.shape, stored.data};
  if (is_float(element)) {
    narrow.data.resize(stored.shape.product() * size_of(element));
    encode_floats(element, decode_floats(stored.element, stored.data), narrow.data);
  }
  return numpy_array(narrow) == stored ? narrow : stored;
}

class StoredAnswers {
 public:
  StoredAnswers(Case stored, const CheckOptions& options)
      : case_(std::move(stored)),
        options_(options),
        session_(case_.load(options.machine, options.importing)) {
    session_.bind_inputs(options.notify);
    declared_ = session_.program().tensors_with(TensorRole::output);
    if (case_.outputs.size() != declared_.size()) {
      throw InputError("the case has {}; accepted: {}, as {} has",
                       counted(std::ssize(case_.outputs), "output"), declared_.size(), case_.model);
    }
    for (size_t i = 0; i < declared_.size(); ++i)
      answers_.push_back(
          narrowed_to(read_input(case_.outputs[i]).array, declared_[i]->type.element));
  }

  [[nodiscard]] Outcome check() const {
    WatchedRuns runner(session_, options_.sanitize);
    std::optional<RunResult> result;
    try {
      result = runner.run(session_.batch());
    } catch (const Fault& fault) {
      if (session_.graph() != nullptr) throw;
      return runner.with_findings(outcome_of(fault));
    }
    const Outcome outcome = compared(*result);
    const bool is_wrong_kernel = outcome.status == Status::mismatch && session_.graph() == nullptr;
    return runner.with_findings(outcome, is_wrong_kernel ? traced(*result) : trace::Explanation());
  }

 private:
  [[nodiscard]] trace::Explanation traced(const RunResult& result) const {
    const auto same_size = [](const Array& one, const Array& other) {
      return one.element == other.element && one.shape == other.shape;
    };
    if (session_.program().offload || !std::ranges::equal(result.outputs, answers_, same_size))
      return {};
    std::vector<trace::Trial> trials;
    for (int64_t run = 0; run < session_.batch().runs(); ++run) {
      trace::Trial trial;
      for (const ByteView input : session_.batch().inputs_of(run))
        trial.inputs.push_back(copy_of(input));
      for (size_t i = 0; i < answers_.size(); ++i) {
        const int64_t bytes = declared_[i]->type.bytes();
        trial.answers.push_back(copy_of(ByteView(answers_[i].data).subspan(run * bytes, bytes)));
        trial.is_wrong |= !std::ranges::equal(
            trial.answers[i], ByteView(result.outputs[i].data).subspan(run * bytes, bytes));
      }
      trials.push_back(std::move(trial));
    }
    std::optional<Oracle> model;
    try {
      if (case_.against) model = oracle(options_.machine.applied_to().numerics);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the diagnosis has said so
    }
    if (!model)
      return trace::explain({session_.program(), nullptr, std::move(trials), {case_.tolerance}});
    if (!gives_the_answers(*model)) return {};  // the kernel may be the right one
    return trace::explain(
        model->evidence_on(session_.program(), std::move(trials), case_.tolerance));
  }

  [[nodiscard]] Outcome compared(const RunResult& result) const {
    Outcome outcome{.report = to_json(result.report)};
    for (size_t i = 0; i < answers_.size(); ++i) {
      const Array& found = result.outputs[i];
      if (found.element == answers_[i].element && found.shape == answers_[i].shape) continue;
      outcome.status = Status::mismatch;
      outcome.summary =
          fmt::format("output {} is {}; the case has {}", i, describe(found.element, found.shape),
                      describe(answers_[i].element, answers_[i].shape));
      return outcome;
    }
    for (size_t i = 0; i < answers_.size(); ++i) {
      if (const std::optional<TensorComparison> comparison =
              difference(i, result.outputs[i].data)) {
        explain(outcome, i, *comparison);
        break;
      }
    }
    return outcome;
  }

  [[nodiscard]] std::optional<TensorComparison> difference(size_t output,
                                                           const Bytes& found) const {
    if (found == answers_[output].data) return std::nullopt;
    TensorComparison comparison(declared_[output]->type, session_.machine().scratchpad.alignment);
    comparison.add(found, answers_[output].data, case_.tolerance);
    return comparison.wrong_count() > 0 ? std::optional(comparison) : std::nullopt;
  }

  [[nodiscard]] Oracle oracle(const Settings::Numerics& numerics) const {
    Settings machine = session_.machine();
    machine.numerics = numerics;
    if (case_.against && session_.program().offload) {
      return {read_source(*case_.against, FileKind::model),
              inputs_like(session_.program(), session_.batch()), machine, options_.importing};
    }
    std::vector<std::string> arguments = case_.input_arguments();
    for (size_t i = 0; case_.against && i < arguments.size(); ++i) {
      arguments[i] = session_.given()[i].value().path;  // a kernel's names are not the model's
    }
    return {read_source(case_.against.value_or(case_.model), FileKind::model),
            inputs_from(arguments), machine, options_.importing};
  }

  [[nodiscard]] bool gives_the_answers(const Oracle& oracle) const {
    std::vector<Bytes> outputs(answers_.size());
    if (oracle.graph.outputs.size() != outputs.size()) return false;
    for (int64_t run = 0; run < session_.batch().runs(); ++run) {
      auto output = outputs.begin();
      for (const Array& part : oracle.answers(session_.batch().inputs_of(run))) {
        output->insert(output->end(), part.data.begin(), part.data.end());
        ++output;
      }
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i].size() != answers_[i].data.size() || difference(i, outputs[i])) return false;
    }
    return true;
  }

  [[nodiscard]] std::optional<Diagnosis> diagnosed(const Oracle& oracle,
                                                   std::span<const Array> outputs,
                                                   std::span<const DumpedTensor> dump,
                                                   const Tolerance& tolerance) const {
    std::vector<Observation> runs = oracle.observations(session_.batch());
    oracle.observe(runs[0], session_.program(), dump);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const TensorId id = oracle.graph.outputs[i];
      const TensorType& type = oracle.graph.tensors[id].type;
      Array output = outputs[i];
      if (session_.program().offload) {  // a raw file has other types for the same bytes
        output.element = type.element;
        output.shape = session_.batch().joined_shape(type.shape);
      }
      oracle.observe(runs, session_.batch(), id, output);
    }
    return diagnose(oracle.graph, oracle.machine, runs, tolerance);
  }

  void explain(Outcome& outcome, size_t output, const TensorComparison& comparison) const {
    const int64_t run =
        static_cast<int64_t>(comparison.first_wrong()) / comparison.type.shape.product();
    outcome.status = Status::mismatch;
    outcome.summary = fmt::format("output {} ('{}') differs from the stored one in {}", output,
                                  printable(declared_[output]->name), comparison.extent());
    outcome.details =
        first_wrong_text(comparison,
                         session_.batch().runs() > 1 ? session_.batch().title_of(run) : "") +
        detail("pattern", pattern_of(comparison));
    if (session_.program().offload && !case_.against) {
      outcome.details += detail(
          "cause", fmt::format("unknown without the source model, which \"against\" in {} can name",
                               kCaseFile));
    }
    try {
      if (session_.graph() != nullptr || case_.against) add_cause(outcome);
    } catch (const InputError& error) {  // the verdict stands
      outcome.details += detail("cause", fmt::format("unknown: {}", error.what()));
    }
  }

  bool name_other_reference(const Graph& graph, Outcome& outcome) const {
    std::vector<std::string> fitting;
    for (const Settings& other : under_other_references(graph, session_.machine())) {
      if (gives_the_answers(oracle(other.numerics))) fitting.push_back(reference_setting(other));
    }
    if (fitting.empty()) return false;
    outcome.summary += fmt::format("; it passes with --set {}", join(fitting, " or "));
    outcome.details +=
        detail("cause", "the stored outputs come from another of TFLite's references");
    return true;
  }

  /// Either side may be the wrong one. The model, with its source format's numerics, decides.
  void add_cause(Outcome& outcome) const {
    const Settings::Numerics chosen = options_.machine.applied_to().numerics;
    const Oracle source = oracle(case_.against ? chosen : default_settings().numerics);
    if (session_.graph() != nullptr && name_other_reference(source.graph, outcome)) return;
    if (gives_the_answers(source)) {
      const RunResult again = session_.run({.dump = true, .sanitize = false});
      if (const auto diagnosis = diagnosed(source, again.outputs, again.dump, {})) {
        outcome.details = detail("cause", diagnosis->summary) + diagnosis->details;
      } else if (case_.against) {  // its floats pass, as they did when the case was saved
        outcome = {.report = outcome.report};
      }
    } else if (case_.against) {
      outcome.details += detail(
          "cause", fmt::format("unknown: the stored outputs are not those of {}", *case_.against));
    } else if (const auto diagnosis = diagnosed(oracle(chosen), answers_, {}, case_.tolerance)) {
      outcome.details =
          detail("cause", "in the stored outputs, " + diagnosis->summary) + diagnosis->details;
    }
  }

  Case case_;
  const CheckOptions& options_;
  Session session_;
  std::vector<const TensorDecl*> declared_;
  std::vector<Array> answers_;
};

}  // namespace

Outcome check_case(const std::string& folder, const CheckOptions& options,
                   const std::string& save_to) {
  if (!is_case(folder)) {
    throw InputError(
        "{}: it looks like a case; accepted: one with a {}, or with ONNX's output_0.pb below one "
        "model",
        folder, kCaseFile);
  }
  Case stored = read_case(folder);
  if (stored.model.empty()) {
    throw InputError("{}/{}: 'model' is missing; accepted: a file's name", folder, kCaseFile);
  }
  if (!options.inputs.empty()) throw InputError("-i is given, but a case has its own inputs");
  CheckOptions own = options;
  own.importing = stored.importing_unless(options.importing);
  refuse_unused_arrays(folder, stored, own);
  std::optional<Outcome> as_stored;
  if (!stored.outputs.empty()) {
    as_stored = StoredAnswers(stored, own).check();
    if (as_stored->status != Status::success || !stored.against) return *as_stored;
  }

  read_source(stored.model);  // which a folder would not pass
  own.tolerance = stored.tolerance;
  own.inputs = stored.input_arguments();
  own.against = stored.against;
  own.checks_cycles = false;  // a case that has lost its outputs must not pass
  if (!as_stored) return check_path(stored.model, own, save_to);
  // The stored outputs may be the kernel's own, so they do not vouch for it.
  const Outcome against_model = check_path(stored.model, own, /*save_to=*/"");
  return against_model.status == Status::success ? *as_stored : against_model;
}

}  // namespace tilesim
