#include "sim/verify/check/checks.h"
#include "sim/verify/check/new_case.h"
#include "sim/verify/check/oracle.h"
#include "sim/verify/check/watched_run.h"
#include "sim/verify/probes/probes.h"

namespace tilesim {
namespace {

using Declarations = std::vector<const TensorDecl*>;

/// The kernel's inputs settle the model's symbolic sizes, and those that decide a shape.
InputSource inputs_like(const Program& kernel, const Batch& batch) {
  return [&](std::span<const std::string> names, auto /*ids*/, auto /*initializers*/) {
    const Declarations inputs = kernel.tensors_with(TensorRole::input);
    if (inputs.size() != names.size()) {
      throw InputError("the kernel has {}; accepted: {}, as the model has",
                       counted(std::ssize(inputs), "input"), names.size());
    }
    GivenInputs given;
    for (const ByteView data : batch.inputs_of(0)) {
      const TensorType& type = inputs[given.size()]->type;
      given.emplace_back(GivenInput{"the kernel", {type.element, type.shape, copy_of(data)}});
    }
    return given;
  };
}

/// Throws an InputError unless the elements and the shapes agree. Returns what the kernel says
/// wrongly about the codes' meaning, if anything.
std::string compare_declarations(const Program& kernel, const Graph& graph, TensorRole role) {
  const bool inputs = role == TensorRole::input;
  const std::string_view noun = inputs ? "input" : "output";
  const Declarations own = kernel.tensors_with(role);
  const std::vector<TensorId>& ids = inputs ? graph.inputs : graph.outputs;
  if (own.size() != ids.size()) {
    throw InputError("the kernel has {}; accepted: {}, as the model has",
                     counted(std::ssize(own), noun), ids.size());
  }
  std::string wrong;
  for (size_t i = 0; i < own.size(); ++i) {
    const auto& [element, shape, quantization] = own[i]->type;
    const TensorType& wanted = graph.tensors[ids[i]].type;
    const std::string place = fmt::format("the kernel's {} '{}'", noun, printable(own[i]->name));
    if (element != wanted.element || shape != wanted.shape) {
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

/// It may be a model too, and then has the other's sizes and signature.
Session load_kernel(const std::string& path, const CheckOptions& options) {
  SourceFile source = read_source(path);
  const ImportOptions importing =
      source.kind == FileKind::model ? options.importing : ImportOptions();
  Session kernel =
      Session::load(std::move(source), {options.machine, importing}, inputs_from(options.inputs));
  kernel.bind_inputs(options.notify);
  return kernel;
}

class KernelCheck {
 public:
  KernelCheck(const std::string& path, const CheckOptions& options, const std::string& save_to)
      : path_(path),
        options_(options),
        save_to_(save_to),
        kernel_(load_kernel(path, options)),
        oracle_(*options.against, inputs_like(kernel_.program(), kernel_.batch()),
                judging_machine(), options.importing) {}

  Outcome check() {
    const std::string misdeclared_input =
        compare_declarations(kernel_.program(), oracle_.graph, TensorRole::input);
    const std::string misdeclared_output =
        compare_declarations(kernel_.program(), oracle_.graph, TensorRole::output);
    int64_t refused = 0;
    for (Probe& probe : probes()) {
      if (!has_answers(probe)) {
        ++refused;
        continue;
      }
      try {
        run_kernel(probe);
      } catch (const Fault& fault) {
        return saved({Status::fault, fmt::format("on {}: {}", probe.label, fault.what())}, probe);
      }
      if (runner_.findings().empty()) ++sound_runs_;
      tried_.push_back(std::move(probe));
    }
    if (tried_.empty()) {
      throw InputError("the model faults on every input that was tried; give some with -i");
    }

    if (const auto diagnosis =
            all_equal_ ? std::nullopt
                       : diagnose(oracle_.graph, oracle_.machine, runs_, options_.tolerance)) {
      return saved(
          {Status::mismatch,
           fmt::format("{}, over {}", diagnosis->summary, counted(std::ssize(runs_), "run")),
           diagnosis->details},
          tried_[diagnosis->run]);
    }
    if (sound_runs_ < tried_.size()) return saved({}, tried_[sound_runs_]);
    for (const std::string& wrong : {misdeclared_output, misdeclared_input}) {
      if (!wrong.empty()) {
        return {Status::mismatch, "the codes are right, but " + wrong, "", report_};
      }
    }
    std::string summary =
        fmt::format("{} the model in {}", all_equal_ ? "equal to" : "within rounding of",
                    counted(std::ssize(runs_), "run"));
    if (refused > 0) summary += fmt::format("; the model faults on {} more", refused);
    return {Status::success, summary, "", report_};
  }

 private:
  [[nodiscard]] Settings judging_machine() const {
    Settings machine = kernel_.machine();
    machine.numerics = options_.machine.applied_to().numerics;
    return machine;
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
    std::ranges::move(probes_for(oracle_.graph, oracle_.machine, kernel_.program()),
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
      answers_ = oracle_.answers(batch_of(probe).inputs_of(0));
      return true;
    } catch (const Fault&) {
      return false;
    }
  }

  void run_kernel(const Probe& probe) {
    const Batch batch = batch_of(probe);
    const RunResult result = runner_.run(batch, /*dump=*/true);
    if (report_.empty()) report_ = to_json(result.report);
    all_equal_ = all_equal_ && result.outputs == answers_;
    Observation& run = runs_.emplace_back(oracle_.observations(batch)[0]);
    run.label = probe.label;
    oracle_.observe(run, result.dump);
    for (size_t i = 0; i < result.outputs.size(); ++i) {
      run.results[oracle_.graph.outputs[i]] = result.outputs[i];
    }
  }

  [[nodiscard]] Outcome saved(Outcome failure, const Probe& probe) const {
    failure = runner_.with_findings(std::move(failure));
    failure.report = report_;
    if (save_to_.empty()) return failure;
    const CaseFile kernel{path_, false};
    const NewCase made{kernel,
                       CaseFile{*options_.against, oracle_.is_one_file},
                       "the model of `against`",
                       fmt::format("The kernel first failed on {}.", probe.label),
                       probe.inputs,
                       oracle_.answers(batch_of(probe).inputs_of(0)),
                       options_.importing,
                       options_.tolerance,
                       kernel_.files_read()};
    try {
      write_case(save_to_, made);
      failure.details += detail("saved", "as the case " + printable(save_to_));
    } catch (const InputError& error) {  // the verdict matters more
      failure.details += detail("not saved", error.what());
    }
    return failure;
  }

  const std::string& path_;
  const CheckOptions& options_;
  const std::string& save_to_;
  Session kernel_;
  Oracle oracle_;
  WatchedRuns runner_{kernel_, options_.sanitize};
  size_t sound_runs_ = 0;       // before the first with a finding
  std::vector<Array> answers_;  // to the latest probe
  std::vector<Probe> tried_;
  std::vector<Observation> runs_;
  bool all_equal_ = true;
  std::string report_;
};

}  // namespace

Outcome check_kernel(const std::string& path, const CheckOptions& options,
                     const std::string& save_to) {
  return KernelCheck(path, options, save_to).check();
}

}  // namespace tilesim
