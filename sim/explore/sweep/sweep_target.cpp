#include "sim/explore/sweep/sweep_target.h"

#include "isa/assembly/assembler.h"
#include "isa/base/text.h"
#include "models/ethosu/units.h"
#include "models/top/core_design.h"
#include "sim/verify/check/checks.h"
#include "sim/verify/check/oracle.h"

namespace tilesim {
namespace {

/// A line of bounded length. It drops the middle, since a reason follows the names of nodes.
std::string status_of(std::string_view kind, std::string_view message) {
  constexpr size_t kEachEnd = 150;
  std::string line = join(pieces(message, '\n'), " ", [](std::string_view part) {
    return part.substr(std::min(part.find_first_not_of(' '), part.size()));
  });
  if (line.size() > 2 * kEachEnd) line.replace(kEachEnd, line.size() - 2 * kEachEnd, "...");
  return fmt::format("{}: {}", kind, printable(line));
}

void add_values(const SweepTarget& target, const Session& point, SweepRow& row) {
  const QualityJudge& quality = target.quality;
  if (quality.reference && has_default_numerics(point.machine())) {
    row.quality = quality.judge(point, *quality.reference);
    return;
  }
  int64_t run = 0;
  const RunRequest request{
      .options = target.running, .on_run = [&](int64_t next) { run = next; }, .sanitize = false};
  try {
    row.quality = quality.judge(point, point.run(request).outputs);
  } catch (const Fault& fault) {
    if (fault.kind() != Fault::Kind::overflow) throw;
    // Which sum is the first to overflow depends on the tiling, so it is left out.
    row.status = fmt::format("{}a sum outgrows its accumulator in run {}", kOverflows, run + 1);
  }
}

void measure(const SweepTarget& target, const Settings& machine, bool with_values, SweepRow& row) {
  const Session point = target.session.on(machine);
  RunRequest timing{target.running};
  timing.options.values = false;
  const Report report = point.run(timing).report;
  row.cycles = report.cycles().count;
  derive_costs(row, target, machine);
  row.energy_uj = report.energy().total();
  if (report.tokens) row.tokens_per_second = report.tokens->tokens_per_second(machine);
  if (with_values) add_values(target, point, row);
}

/// With the sizes and the weight format among the changes.
ImportOptions importing_at(ImportOptions options, std::span<const std::string> changes) {
  std::vector<std::string> dims;
  for (const std::string& change : changes) {
    if (change.starts_with(kDimPrefix)) {
      dims.push_back(change.substr(kDimPrefix.size()));
    } else if (is_of_workload(change) &&
               std::exchange(options.weights, change.substr(kWeightsKey.size() + 1))) {
      throw InputError("the weight format is both given and varied; accepted: one of them");
    }
  }
  return with_dims(options, dims);
}

MachineChoice able_to_compile(const Settings& base) {
  const int64_t room = std::max(base.scratchpad.size, default_settings().scratchpad.size);
  return {.changes = {fmt::format("scratchpad.size={}", room)}};
}

SweepTarget resized(const SweepTarget& target, const Resizing& resizing,
                    std::span<const std::string> changes, bool with_values) {
  Session session = Session::load(
      resizing.source, {able_to_compile(target.base), importing_at(resizing.importing, changes),
                        target.session.compile_options()});
  session.bind_inputs({}, with_values);
  return {target.name, std::move(session), target.base, target.running};
}

void refuse_findings(const SweepTarget& target) {
  try {
    target.session.run({.options = target.running, .sanitize = true, .bytes_kept = 0});
  } catch (const Fault& fault) {
    // The rows are only timed, so they would miss these. Any other is the status of those that have
    // it.
    using enum Fault::Kind;
    const bool has_own_numerics = target.session.graph() == nullptr;
    if (fault.kind() == finding || fault.kind() == bad_operand ||
        (fault.kind() == overflow && has_own_numerics))
      throw;
  }
}

/// Throws a Failure unless the kernel computes the model.
void refuse_wrong_values(const Session& kernel, const SourceFile& model,
                         const SessionOptions& options, bool sanitize) {
  const Outcome outcome = judge_kernel(
      kernel, model,
      {.machine = options.machine, .sanitize = sanitize, .importing = options.importing});
  if (outcome.status == Status::success) return;
  throw Failure(outcome.status, outcome.status == Status::fault && !outcome.findings.empty()
                                    ? outcome.findings[0].text()
                                    : outcome.summary);
}

/// As `run` would load it with these constants and settings. Given inputs stay.
SweepTarget tuned(const SweepTarget& target, const Tuning& tuning,
                  std::span<const std::string> changes) {
  SessionOptions options = tuning.options;
  for (const std::string& change : changes) {
    if (is_define(change)) {
      options.importing =
          with_defines(options.importing, std::array{change.substr(kDefinePrefix.size())});
    } else {
      options.machine.changes.push_back(change);
    }
  }
  SessionOptions own = options;
  if (tuning.model) own.importing = shared_with(tuning.source.kind, options.importing);
  Session session = Session::load(tuning.source, own);
  const auto inputs_of = [](const Session& one) {
    return join(one.program().tensors_with(TensorRole::input), ", ", [](const TensorDecl* input) {
      return describe(input->type.element, input->type.shape);
    });
  };
  if (inputs_of(session) == inputs_of(target.session)) {
    session.bind_inputs(target.session.batch());
  } else if (target.session.has_random_inputs()) {
    session.bind_inputs();
  } else {
    throw InputError("it takes {}; accepted: {}, as given", inputs_of(session),
                     inputs_of(target.session));
  }
  SweepTarget point{
      target.name, std::move(session), target.base, target.running, {target.quality.labels}};
  if (tuning.model) {
    refuse_wrong_values(point.session, *tuning.model, options, tuning.sanitizes);
  } else if (tuning.sanitizes && point.session.program().has_values()) {
    refuse_findings(point);
  }
  return point;
}

/// Throws an InputError for a varied constant that no point could have.
void check_defines(const Session& kernel, const SweepTargetOptions& options) {
  for (const std::string& change : options.a_point) {
    if (!is_define(change)) continue;
    const std::string name =
        change.substr(kDefinePrefix.size(), change.find('=') - kDefinePrefix.size());
    if (!kernel.program().text) {
      throw InputError("{}: it has no constants to vary; accepted with define.NAME: assembly text",
                       kernel.path());
    }
    with_context(kernel.path(), [&] { require_equate(name, kernel.program().equates); });
    if (options.session.importing.defines.contains(name)) {
      throw InputError("the constant '{}' is both given and varied; accepted: one of them",
                       printable(name));
    }
  }
}

/// Checks the target now, or leaves that to each point if they have their own programs.
void prepare_checks(SweepTarget& target, const SourceFile& source,
                    const SweepTargetOptions& options) {
  const Session& session = target.session;
  const bool sanitizes = session.sanitizes(options.sanitize);
  if (options.against && source.kind == FileKind::model) {
    throw InputError("{}: this is a model; accepted with --against: a kernel", source.path);
  }
  check_defines(session, options);
  if (std::ranges::any_of(options.a_point, is_define)) {
    target.tuning = {source, options.session, sanitizes, options.against};
  } else if (options.against) {
    try {
      refuse_wrong_values(session, *options.against, options.session, sanitizes);
    } catch (const Failure& failure) {
      throw Failure(failure.status,
                    fmt::format("{} is wrong at every point: {}", source.path, failure.what()));
    }
  } else if (sanitizes && session.program().has_values()) {
    refuse_findings(target);
  }
}

}  // namespace

Settings SweepTarget::machine_with(std::span<const std::string> changes) const {
  MachineChoice choice{.changes = {changes.begin(), changes.end()}};
  std::erase_if(choice.changes, is_of_workload);
  std::erase_if(choice.changes, is_define);
  return choice.applied_to(base);
}

double SweepTarget::area_on(const Settings& machine) const {
  const bool is_ethosu = session.program().offload != nullptr;
  return area_of(is_ethosu ? ethosu::unit_table() : standard_core().units(), machine).total();
}

SweepTarget load_target(SourceFile source, const InputSource& inputs,
                        const SweepTargetOptions& options) {
  const MachineChoice& base = options.session.machine;
  const FileKind kind = source.kind;
  std::optional<Resizing> resizing;
  if (std::ranges::any_of(options.a_point, is_of_workload))
    resizing = Resizing{source, options.session.importing};

  SessionOptions loading = options.session;
  if (kind == FileKind::model) loading.machine = able_to_compile(base.applied_to());
  if (kind == FileKind::program) loading.machine = {};
  loading.importing = importing_at(loading.importing, options.a_point);
  if (options.against) loading.importing = shared_with(kind, loading.importing);
  const SourceFile kernel = kind == FileKind::model ? SourceFile{source.path, {}, kind} : source;
  Session session = Session::load(std::move(source), loading, inputs);
  if (options.notify) tell_assumed_sizes(session.program().open_sizes, options.notify);
  if (resizing && std::ranges::any_of(session.given(), &std::optional<GivenInput>::has_value)) {
    throw InputError(
        "inputs are given, which fix the sizes; accepted with --vary dim.NAME or weights: none");
  }
  session.bind_inputs(options.notify, session.program().has_values());

  SweepTarget target{.name = session.path(),
                     .session = session,
                     .base = kind == FileKind::model ? base.applied_to()
                                                     : base.applied_to(session.program().settings),
                     .running = options.running,
                     .resizing = std::move(resizing)};
  prepare_checks(target, kernel, options);
  return target;
}

void derive_costs(SweepRow& row, const SweepTarget& target, const Settings& machine) {
  row.latency_ms = milliseconds(Cycles(row.cycles), machine);
  row.area_mm2 = target.area_on(machine);
}

SweepRow evaluate_point(const SweepTarget& target, std::span<const std::string> changes,
                        bool with_values) {
  SweepRow row{.model = target.name};
  for (const std::string& change : changes)
    row.values.push_back(change.substr(change.find('=') + 1));
  const Settings machine = target.machine_with(changes);
  try {
    if (target.resizing || target.tuning) {
      SweepTarget sized = target.tuning
                              ? tuned(target, *target.tuning, changes)
                              : resized(target, target.resizing.value(), changes, with_values);
      if (with_values) sized.quality.run_reference(sized.session, {sized.running});
      measure(sized, machine, with_values, row);
    } else {
      measure(target, machine, with_values, row);
    }
  } catch (const InputError& error) {
    row.status = status_of(target.session.graph() != nullptr ? "cannot compile" : "does not fit",
                           error.what());
  } catch (const Failure& failure) {
    row.status = status_of(failure.status == Status::mismatch ? "wrong" : "fault", failure.what());
  } catch (const Fault& fault) {
    row.status = status_of("fault", fault.what());
  }
  return row;
}

}  // namespace tilesim
