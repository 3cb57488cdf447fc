#include "sim/verify/check/checks.h"
#include "sim/verify/check/new_case.h"
#include "sim/verify/check/oracle.h"
#include "sim/verify/check/watched_run.h"
#include "sim/verify/probes/probes.h"

namespace tilesim {
namespace {

using Declarations = std::vector<const TensorDecl*>;

std::vector<int64_t> without_ones(const Dims& shape) {
  std::vector<int64_t> sizes(shape.begin(), shape.end());
  std::erase(sizes, 1);
  return sizes;
}

/// Vela's raw files add axes of size 1, and may give no more of an integer's type than its size.
bool may_stand_for(const TensorType& own, const TensorType& wanted) {
  const bool untyped = own.quantization.scales.empty() && !is_float(own.element) &&
                       !is_float(wanted.element) && size_of(own.element) == size_of(wanted.element);
  return (own.element == wanted.element || untyped) &&
         without_ones(own.shape) == without_ones(wanted.shape);
}

/// The same bytes, with the types and shapes that the program declares.
std::vector<Array> as_declared(std::vector<Array> arrays, const Program& program, TensorRole role) {
  for (size_t i = 0; const TensorDecl* tensor : program.tensors_with(role)) {
    arrays[i].element = tensor->type.element;
    arrays[i++].shape = tensor->type.shape;
  }
  return arrays;
}

/// Throws an InputError unless the elements and the shapes agree. Returns what the kernel says
/// wrongly about the codes' meaning, if anything.
std::string compare_declarations(const Program& kernel, const Graph& graph, TensorRole role) {
  const bool inputs = role == TensorRole::input;
  const std::string_view noun = inputs ? "input" : "output";
  const Declarations own = kernel.tensors_with(role);
  const std::vector<TensorId>& ids = inputs ? graph.inputs : graph.outputs;
  if (own.size() != ids.size()) {
    throw InputError("the {} has {}; accepted: {}, as the model has", noun_for(kernel),
                     counted(std::ssize(own), noun), ids.size());
  }
  std::string wrong;
  for (size_t i = 0; i < own.size(); ++i) {
    const auto& [element, shape, quantization] = own[i]->type;
    const TensorType& wanted = graph.tensors[ids[i]].type;
    const std::string place =
        fmt::format("the {}'s {} '{}'", noun_for(kernel), noun, printable(own[i]->name));
    if (kernel.offload ? !may_stand_for(own[i]->type, wanted)
                       : element != wanted.element || shape != wanted.shape) {
      throw InputError("{} is {}; accepted: {}, as in the model", place, describe(element, shape),
                       describe(wanted.element, wanted.shape));
    }
    const Quantization& right = wanted.quantization;
    if (quantization.scales.empty() || right.scales.empty()) continue;
    if (quantization.scales != right.scales || quantization.zero_points != right.zero_points ||
        (!right.per_tensor() && quantization.axis != right.axis)) {
      wrong = fmt::format("{} is declared with scale {} and zero point {}; the model has {} and {}",
                          place, join(quantization.scales), join(quantization.zero_points),
                          join(right.scales), join(right.zero_points));
    }
  }
  return wrong;
}

/// They narrow what is tried, so a verdict must name those that the model does not have.
std::string declared_ranges(const Program& kernel, const Program& model) {
  const Declarations wanted = model.tensors_with(TensorRole::input);
  std::string text;
  for (size_t i = 0; const TensorDecl* own : kernel.tensors_with(TensorRole::input)) {
    const std::optional<Bounds> whole = wanted.at(i++)->range;
    if (!own->range ||
        (whole && own->range->contains(whole->min) && own->range->contains(whole->max)))
      continue;
    text += fmt::format(", with '{}' only from {} to {}", printable(own->name), own->range->min,
                        own->range->max);
  }
  return text;
}

Session load_kernel(const std::string& path, const CheckOptions& options) {
  SourceFile source = read_source(path);
  if (vela_left_all_to_cpu(source)) {
    throw InputError("{}: {}; accepted: a file with a command stream to check", path, kAllOnCpu);
  }
  const ImportOptions importing = shared_with(source.kind, options.importing);
  Session kernel =
      Session::load(std::move(source), {options.machine, importing}, inputs_from(options.inputs));
  kernel.bind_inputs(options.notify);
  return kernel;
}

class KernelCheck {
 public:
  /// Without `save_to`, a failure is not explained either.
  KernelCheck(Session kernel, SourceFile model, const CheckOptions& options,
              std::optional<std::string> save_to)
      : options_(options),
        save_to_(std::move(save_to)),
        kernel_(std::move(kernel)),
        model_(std::move(model)),
        oracle_(model_, inputs_like(kernel_.program(), kernel_.batch()), judging_machine(),
                options.importing) {}

  Outcome check() {
    const std::string misdeclared_input =
        compare_declarations(kernel_.program(), oracle_.graph, TensorRole::input);
    const std::string misdeclared_output =
        compare_declarations(kernel_.program(), oracle_.graph, TensorRole::output);
    int64_t refused = 0;
    for (Probe& probe : probes()) {
      if (has_answers(probe)) {
        tried_.push_back(std::move(probe));
      } else {
        ++refused;
      }
    }
    for (size_t run = 0; const Probe& probe : tried_) {
      trace::Trial& trial = trials_[run++];
      try {
        run_kernel(probe, trial);
      } catch (const Fault& fault) {
        Outcome outcome = outcome_of(fault);
        outcome.summary = fmt::format("on {}: {}", probe.label, outcome.summary);
        trial.is_wrong = true;
        return saved(std::move(outcome), probe);
      }
      if (runner_.findings().empty()) ++sound_runs_;
    }
    if (tried_.empty()) {
      throw InputError("the model faults on every input that was tried; give some with -i");
    }

    if (const auto diagnosis =
            all_equal_ ? std::nullopt
                       : diagnose(oracle_.graph, oracle_.machine, runs_, options_.tolerance)) {
      for (size_t run = 0; run < diagnosis->run; ++run)
        trials_[run].is_wrong = false;  // but for rounding
      return saved({Status::mismatch,
                    fmt::format("{}, over {}{}", diagnosis->summary,
                                counted(std::ssize(runs_), "run"), other_reference()),
                    diagnosis->details},
                   tried_[diagnosis->run]);
    }
    if (sound_runs_ < tried_.size()) return saved({}, tried_[sound_runs_]);
    for (const std::string& wrong : {misdeclared_output, misdeclared_input}) {
      if (!wrong.empty()) {
        return runner_.with_findings(
            {Status::mismatch, "the codes are right, but " + wrong, "", report_});
      }
    }
    std::string summary =
        fmt::format("{} the model in {}", all_equal_ ? "equal to" : "within rounding of",
                    counted(std::ssize(runs_), "run"));
    summary += declared_ranges(kernel_.program(), oracle_.program);
    if (refused > 0) summary += fmt::format("; the model faults on {} more", refused);
    return {Status::success, summary, "", report_};
  }

 private:
  [[nodiscard]] Settings judging_machine() const {
    Settings machine = kernel_.machine();
    machine.numerics = options_.machine.applied_to().numerics;
    return machine;
  }

  /// Vela follows TFLite Micro, whose results are not always those of the default reference.
  [[nodiscard]] std::string other_reference() const {
    if (!kernel_.program().offload) return "";
    std::vector<std::string> fitting;
    for (const Settings& other : under_other_references(oracle_.graph, oracle_.machine)) {
      const Oracle judge(model_, inputs_like(kernel_.program(), kernel_.batch()), other,
                         options_.importing);
      if (gives_the_same(judge)) fitting.push_back(reference_setting(other));
    }
    return fitting.empty() ? ""
                           : "; the outputs are the model's with --set " + join(fitting, " or ");
  }

  [[nodiscard]] bool gives_the_same(const Oracle& judge) const {
    try {
      for (size_t run = 0; run < runs_.size(); ++run) {
        for (size_t i = 0;
             const Array& answer : judge.answers(batch_of(tried_[run]).inputs_of(0))) {
          if (answer != runs_[run].results.at(oracle_.graph.outputs[i++])) return false;
        }
      }
    } catch (const Fault&) {
      return false;
    }
    return true;
  }

  /// Those of -i, or of a plain `run`, come first: the cycles are theirs.
  [[nodiscard]] std::vector<Probe> probes() const {
    std::vector<Probe> all;
    for (const Observation& run : oracle_.observations(kernel_.batch())) {
      Probe& probe =
          all.emplace_back(Probe{kernel_.has_random_inputs() ? "the random input of `run`"
                                 : run.label.empty()         ? "the given input"
                                                             : run.label});
      for (const TensorId id : oracle_.graph.inputs) probe.inputs.push_back(run.inputs.at(id));
    }
    const std::optional<int64_t> more =
        options_.runs ? std::optional(std::max<int64_t>(*options_.runs - std::ssize(all), 0))
                      : std::nullopt;
    std::ranges::move(
        probes_for(oracle_.graph, oracle_.machine, kernel_.program(), {options_.seed, more}),
        std::back_inserter(all));
    return all;
  }

  [[nodiscard]] static Batch batch_of(const Probe& probe) {
    Batch batch;
    for (const Array& input : probe.inputs) batch.add({input.element, input.shape}, input);
    return batch;
  }

  /// An index out of range, or a divisor of zero, is no test of the kernel.
  bool has_answers(const Probe& probe) {
    try {
      trace::Trial trial;
      for (const Array& input : probe.inputs) trial.inputs.push_back(input.data);
      for (Array& answer : oracle_.answers(trial.input_views()))
        trial.answers.push_back(std::move(answer.data));
      trials_.push_back(std::move(trial));
      return true;
    } catch (const Fault&) {
      return false;
    }
  }

  void run_kernel(const Probe& probe, trace::Trial& trial) {
    const Batch batch = batch_of(probe);
    RunResult result = runner_.run(batch, /*dump=*/true);
    result.outputs = as_declared(std::move(result.outputs), oracle_.program, TensorRole::output);
    if (report_.empty()) report_ = to_json(result.report);
    trial.is_wrong = !std::ranges::equal(result.outputs, trial.answers, {}, &Array::data);
    all_equal_ = all_equal_ && !trial.is_wrong;
    Observation& run = runs_.emplace_back(oracle_.observations(batch)[0]);
    run.label = probe.label;
    oracle_.observe(run, kernel_.program(), result.dump);
    for (size_t i = 0; i < result.outputs.size(); ++i) {
      run.results[oracle_.graph.outputs[i]] = result.outputs[i];
    }
  }

  [[nodiscard]] Outcome saved(Outcome failure, const Probe& probe) {
    const bool explains = save_to_ && failure.status != Status::success;
    failure = runner_.with_findings(
        failure, explains ? trace::explain(
                                oracle_.evidence_on(kernel_.program(), trials_, options_.tolerance))
                          : trace::Explanation());
    failure.report = report_;
    if (!save_to_ || save_to_->empty()) return failure;
    const CaseFile kernel{kernel_.path(), false};
    const Program& program = kernel_.program();
    const NewCase made{
        kernel,
        CaseFile{model_.path, oracle_.is_one_file},
        "the model of `against`",
        fmt::format("The {} first failed on {}.", noun_for(program), probe.label),
        as_declared(probe.inputs, program, TensorRole::input),
        as_declared(oracle_.answers(batch_of(probe).inputs_of(0)), program, TensorRole::output),
        options_.importing,
        options_.tolerance,
        kernel_.files_read()};
    try {
      write_case(*save_to_, made);
      failure.details += detail("saved", "as the case " + printable(*save_to_));
    } catch (const InputError& error) {  // the verdict matters more
      failure.details += detail("not saved", error.what());
    }
    return failure;
  }

  const CheckOptions& options_;
  std::optional<std::string> save_to_;
  Session kernel_;
  SourceFile model_;
  Oracle oracle_;
  WatchedRuns runner_{kernel_, options_.sanitize};
  size_t sound_runs_ = 0;  // before the first with a finding
  std::vector<trace::Trial> trials_;
  std::vector<Probe> tried_;
  std::vector<Observation> runs_;
  bool all_equal_ = true;
  std::string report_;
};

}  // namespace

Outcome check_kernel(const std::string& path, const CheckOptions& options,
                     const std::string& save_to) {
  Session kernel = load_kernel(path, options);
  return KernelCheck(std::move(kernel), read_source(*options.against, FileKind::model), options,
                     save_to)
      .check();
}

Outcome judge_kernel(Session kernel, const SourceFile& model, const CheckOptions& options) {
  return KernelCheck(std::move(kernel), model, options, std::nullopt).check();
}

}  // namespace tilesim
