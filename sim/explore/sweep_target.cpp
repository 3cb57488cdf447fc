#include "sim/explore/sweep_target.h"

#include "compiler/compile.h"
#include "isa/base/file.h"
#include "isa/base/text.h"
#include "isa/program/checks.h"
#include "models/top/core_design.h"
#include "sim/explore/labels.h"
#include "sim/runtime/dims.h"

namespace tilesim {
namespace {

bool has_default_numerics(const Settings& machine) {
  return machine.numerics == default_settings().numerics;
}

/// A line of bounded length. It drops the middle, since a reason follows the names of nodes.
std::string status_of(std::string_view kind, std::string_view message) {
  constexpr size_t kEachEnd = 150;
  std::string line = join(pieces(message, '\n'), " ", [](std::string_view part) {
    return part.substr(std::min(part.find_first_not_of(' '), part.size()));
  });
  if (line.size() > 2 * kEachEnd) line.replace(kEachEnd, line.size() - 2 * kEachEnd, "...");
  return fmt::format("{}: {}", kind, printable(line));
}

void add_values(const SweepTarget& subject, const Program& program, const Settings& machine,
                SweepRow& row) {
  if (subject.reference && has_default_numerics(machine)) {
    row.quality = subject.judge(*subject.reference);
    return;
  }
  int64_t run = 0;
  const RunRequest request{.options = subject.running, .on_run = [&](int64_t next) { run = next; }};
  try {
    row.quality = subject.judge(run_batch(program, machine, subject.inputs.batch, request).outputs);
  } catch (const Fault& fault) {
    if (fault.kind() != Fault::Kind::overflow) throw;
    // Which sum is the first to overflow depends on the tiling, so it is left out.
    row.status = fmt::format("{}a sum outgrows its accumulator in run {}", kOverflows, run + 1);
  }
}

void measure(const SweepTarget& subject, const Program& program, const Settings& machine,
             bool with_values, SweepRow& row) {
  RunRequest timing{subject.running};
  timing.options.values = false;
  const Report report = run_batch(program, machine, subject.inputs.batch, timing).report;
  row.cycles = report.cycles().count;
  derive_costs(row, machine);
  row.energy_uj = report.energy().total();
  if (with_values) add_values(subject, program, machine, row);
}

void measure(const SweepTarget& subject, const Settings& machine, bool with_values, SweepRow& row) {
  const Workload& workload = subject.workload;
  if (workload.graph) {
    const Program program = compile(*workload.graph, machine, subject.compiling);
    return measure(subject, program, machine, with_values, row);
  }
  check_fit(workload.program, machine);
  measure(subject, workload.program, machine, with_values, row);
}

/// "NAME=N" for each "dim.NAME=N".
std::vector<std::string> dims_in(std::span<const std::string> changes) {
  std::vector<std::string> dims;
  for (const std::string& change : changes) {
    if (is_dim(change)) dims.push_back(change.substr(kDimPrefix.size()));
  }
  return dims;
}

MachineChoice able_to_compile(const Settings& base) {
  const int64_t room = std::max(base.scratchpad.size, default_settings().scratchpad.size);
  return {.changes = {fmt::format("scratchpad.size={}", room)}};
}

SweepTarget resized(const SweepTarget& subject, const Resizing& resizing,
                    std::span<const std::string> dims) {
  SweepTarget sized =
      subject_of(subject.name,
                 load_workload(resizing.source, able_to_compile(subject.base), {},
                               subject.compiling, with_dims(resizing.importing, dims)),
                 subject.compiling);
  sized.running = subject.running;
  return sized;
}

void refuse_findings(const SweepTarget& subject) {
  const Workload& workload = subject.workload;
  Batch first;
  const std::vector<ByteView> values = subject.inputs.batch.inputs_of(0);
  for (size_t i = 0; const TensorDecl* input : workload.program.tensors_with(TensorRole::input)) {
    first.add(input->type, {input->type.element, input->type.shape, copy_of(values[i++])});
  }
  try {
    run_batch(workload.program, workload.machine, first,
              {.options = subject.running, .sanitize = true});
  } catch (const Fault& fault) {
    // Any other fault is the status of the rows that have it.
    if (fault.kind() == Fault::Kind::finding) throw;
  }
}

}  // namespace

Settings SweepTarget::machine_with(std::span<const std::string> changes) const {
  MachineChoice choice{.changes = {changes.begin(), changes.end()}};
  std::erase_if(choice.changes, is_dim);
  return choice.applied_to(base);
}

void SweepTarget::read_labels(const std::string& path) { take_labels(path, read_file(path)); }

void SweepTarget::take_labels(const std::string& path, ByteView file) {
  if (inputs.random) throw InputError("{}: labels need inputs; give them with -i", path);
  if (!workload.graph && !has_default_numerics(workload.program.settings)) {
    throw InputError(
        "{}: this program has numerics of its own, so the default outputs are unknown; accepted "
        "with labels: its model",
        name);
  }
  labels = labels_in(path, file, scores_of(workload.program), inputs.batch.runs(), run_files);
}

void SweepTarget::run_reference(const std::function<void(int64_t)>& on_run, size_t processes) {
  Settings machine = workload.machine;
  machine.numerics = default_settings().numerics;
  const RunRequest request{.options = {.max_instructions = running.max_instructions},
                           .on_run = on_run,
                           .processes = processes};
  const auto run = [&](const Program& program) {
    reference = run_batch(program, machine, inputs.batch, request).outputs;
  };
  if (has_default_numerics(workload.machine)) {
    run(workload.program);
  } else if (workload.graph) {
    run(compile(*workload.graph, machine, compiling));
  }
}

std::optional<Quality> SweepTarget::judge(std::span<const Array> outputs) const {
  if (!reference) return std::nullopt;
  return quality_of(workload.program, outputs, *reference, labels);
}

SweepTarget subject_of(std::string name, Workload workload, const CompileOptions& compiling,
                       const Notify& notify) {
  SweepTarget subject{.name = std::move(name), .base = workload.machine, .compiling = compiling};
  workload.included = workload.files_read();
  for (const std::optional<GivenInput>& input : workload.given) {
    if (input && subject.run_files.empty()) subject.run_files = input->files;
  }
  subject.inputs = prepare_inputs(workload.program, std::move(workload.given), notify);
  subject.workload = std::move(workload);
  return subject;
}

SweepTarget load_subject(SourceFile source, const MachineChoice& base, const InputSource& inputs,
                         const SubjectOptions& options) {
  const std::string path = source.path;
  const FileKind kind = source.kind;
  const std::vector<std::string> dims = dims_in(options.a_point);
  std::optional<Resizing> resizing;
  if (!dims.empty()) resizing = Resizing{source, options.importing};

  MachineChoice able = kind == FileKind::assembly ? base : MachineChoice();
  if (kind == FileKind::model) able = able_to_compile(base.applied_to());
  Workload workload = workload_of(std::move(source), able, inputs, options.compiling,
                                  with_dims(options.importing, dims));
  if (options.notify) workload.tell_assumed_sizes(options.notify);
  if (resizing && std::ranges::any_of(workload.given, &std::optional<GivenInput>::has_value)) {
    throw InputError("inputs are given, which fix the sizes; accepted with --vary dim.NAME: none");
  }
  SweepTarget subject = subject_of(path, std::move(workload), options.compiling, options.notify);
  subject.base = kind == FileKind::model ? base.applied_to()
                                         : base.applied_to(subject.workload.program.settings);
  subject.running = options.running;
  subject.resizing = std::move(resizing);
  if (subject.workload.sanitizes(options.sanitize)) refuse_findings(subject);
  return subject;
}

void derive_costs(SweepRow& row, const Settings& machine) {
  row.latency_ms = milliseconds(Cycles(row.cycles), machine);
  row.area_mm2 = area_of(standard_core().units(), machine).total();
}

SweepRow evaluate_point(const SweepTarget& subject, std::span<const std::string> changes,
                        bool with_values) {
  SweepRow row{.model = subject.name};
  for (const std::string& change : changes)
    row.values.push_back(change.substr(change.find('=') + 1));
  const Settings machine = subject.machine_with(changes);
  try {
    if (subject.resizing) {
      SweepTarget sized = resized(subject, *subject.resizing, dims_in(changes));
      if (with_values) sized.run_reference();
      measure(sized, machine, with_values, row);
    } else {
      measure(subject, machine, with_values, row);
    }
  } catch (const InputError& error) {
    row.status =
        status_of(subject.workload.graph ? "cannot compile" : "does not fit", error.what());
  } catch (const Fault& fault) {
    row.status = status_of("fault", fault.what());
  }
  return row;
}

}  // namespace tilesim
