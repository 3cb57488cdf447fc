#include "sim/explore/sweep_target.h"

#include "isa/base/text.h"
#include "models/ethosu/units.h"
#include "models/top/core_design.h"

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
  const Session& session = target.session;
  Batch first;
  const std::vector<ByteView> values = session.batch().inputs_of(0);
  for (size_t i = 0; const TensorDecl* input : session.program().tensors_with(TensorRole::input)) {
    first.add(input->type, {input->type.element, input->type.shape, copy_of(values[i++])});
  }
  try {
    session.run(first, {.options = target.running, .sanitize = true});
  } catch (const Fault& fault) {
    // Any other fault is the status of the rows that have it.
    if (fault.kind() == Fault::Kind::finding) throw;
  }
}

}  // namespace

Settings SweepTarget::machine_with(std::span<const std::string> changes) const {
  MachineChoice choice{.changes = {changes.begin(), changes.end()}};
  std::erase_if(choice.changes, is_of_workload);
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
  if (session.sanitizes(options.sanitize) && session.program().has_values())
    refuse_findings(target);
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
    if (target.resizing) {
      SweepTarget sized = resized(target, *target.resizing, changes, with_values);
      if (with_values) sized.quality.run_reference(sized.session, {sized.running});
      measure(sized, machine, with_values, row);
    } else {
      measure(target, machine, with_values, row);
    }
  } catch (const InputError& error) {
    row.status = status_of(target.session.graph() != nullptr ? "cannot compile" : "does not fit",
                           error.what());
  } catch (const Fault& fault) {
    row.status = status_of("fault", fault.what());
  }
  return row;
}

}  // namespace tilesim
