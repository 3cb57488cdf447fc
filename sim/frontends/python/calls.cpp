#include "sim/frontends/python/calls.h"

#include "isa/assembly/assembler.h"
#include "isa/assembly/disassembler.h"
#include "isa/program/program_file.h"
#include "sim/explore/calibration/calibration_report.h"
#include "sim/explore/run_studies.h"
#include "sim/explore/traffic_report.h"
#include "sim/io/npy.h"
#include "sim/io/output_files.h"
#include "sim/observe/debug/line_profile.h"
#include "sim/observe/html/run_page.h"
#include "sim/runtime/processes.h"
#include "sim/runtime/sequence.h"
#include "sim/verify/check/suite.h"
#include "sim/verify/comparison/accuracy.h"

namespace tilesim::python {
namespace {

std::vector<Declared> declared(const Program& program, TensorRole role) {
  std::vector<Declared> all;
  for (const TensorDecl* tensor : program.tensors_with(role)) {
    const auto& [element, shape, quantization] = tensor->type;
    all.emplace_back(raw(tensor->name), name_of(numpy_type(element)),
                     std::vector<int64_t>(shape.begin(), shape.end()), quantization.scales,
                     quantization.zero_points, quantization.axis);
  }
  return all;
}

/// The first input, and then the others with the studies. A stream of one step has no others.
Sequence::Result run_batch(Session& session, RunRequest request, const Extras& extras, bool stream,
                           RunStudies& studies) {
  const auto& [dump, profiles, measures_accuracy, ranks, labels] = extras;
  session.bind_inputs({}, request.options.values);
  if (labels) studies.read_labels("labels", *labels);
  std::vector<Bytes> variables;
  if (stream) request.variables = &variables;
  Sequence::Result all;
  all.first = session.run(request);
  if (measures_accuracy) all.first.report.accuracy = accuracy_of_first_run(session);
  if (!stream) studies.follow(all.first, {request.options, ranks});
  all.report = all.first.report;
  return all;
}

}  // namespace

std::vector<std::string> settings(const Machine& machine) {
  return changes_to(choice_of(machine).applied_to());
}

Bytes compile(File file, const Machine& machine, const Inputs& inputs, const Compiling& compiling,
              bool model_only) {
  SourceFile source = source_of(file.first, std::move(file.second),
                                model_only ? std::optional(FileKind::model) : std::nullopt);
  return save_program(
      Session::load(std::move(source), options_of(machine, compiling), arrays_from(inputs))
          .program());
}

Bytes assemble(const File& file, const Machine& machine, const Words& defines) {
  const SourceFile source = source_of(file.first, file.second, FileKind::assembly);
  return save_program(
      tilesim::assemble(as_text(source.bytes), {.path = source.path,
                                                .settings = choice_of(machine).applied_to(),
                                                .defines = with_defines({}, defines).defines}));
}

Bytes disassemble(const Bytes& program) { return raw(tilesim::disassemble(load_program(program))); }

void save(const std::string& path, const Bytes& contents) {
  OutputFiles files({});
  files.add(path, contents, result::kProgram);
  files.commit();
}

std::pair<std::vector<Declared>, std::vector<Declared>> interface(const File& program) {
  const Program loaded = with_context(program.first, [&] { return load_program(program.second); });
  return {declared(loaded, TensorRole::input), declared(loaded, TensorRole::output)};
}

Ran run(File file, const Machine& machine, const Inputs& inputs, const Compiling& compiling,
        const std::optional<std::string>& max_cycles, bool values, std::optional<bool> sanitize,
        const Extras& extras, const std::optional<Heading>& page,
        const std::optional<std::string>& debug_db, const Stepping& stepping) {
  const auto& [dump, profiles, measures_accuracy, ranks, labels] = extras;
  RunRequest request{.options = with_cycle_limit({.values = values}, max_cycles),
                     .dump = dump,
                     .sanitize = sanitize};
  SessionOptions options = options_of(machine, compiling);
  options.debug_database = debug_db;
  const SourceFile source = source_of(file.first, std::move(file.second));
  std::optional<Sequence> sequence;
  const auto& [stream, generate, states] = stepping;
  options.importing.streams = stream;
  if (stream || generate) {
    sequence = Sequence::load(source, {options, tokens_to_generate(generate), values, {}, states},
                              arrays_from(inputs));
  }
  Session session =
      sequence ? sequence->first() : Session::load(source, options, arrays_from(inputs));
  const Program& program = session.program();
  if (!dump && !sanitize.value_or(false) && !program.has_values()) request.options.values = false;
  if (measures_accuracy) require_real_arithmetic(session);
  if (profiles && program.offload) {
    throw InputError("{}: this runs on an Ethos-U, whose commands have no lines; accepted: page",
                     session.path());
  }
  std::optional<RunPage> recorder;
  if (page) recorder.emplace(program, session.machine()).add_inspectors(request.inspectors);
  std::string profile_text;
  std::optional<LineProfile> lines;
  if (profiles) {
    request.inspectors.push_back(&lines.emplace(
        program, session.machine(), [&](std::string_view text) { profile_text += text; }));
  }
  RunStudies studies(session);
  const Sequence::Result all =
      sequence ? sequence->run(request) : run_batch(session, request, extras, stream, studies);
  const RunResult& result = all.first;

  Ran ran;
  auto& [outputs, tensors, json, table, html, profile] = ran;
  for (const Array& output : sequence ? all.outputs : result.outputs)
    outputs.push_back(format_npy(output));
  for (const auto& [tensor, array] : result.dump) {
    tensors.emplace_back(raw(tensor->name), raw(tensor->id), format_npy(array));
  }
  json = raw(studies.json(all.report));
  table = raw(to_table(all.report) + accuracy_table(all.report) + studies.text());
  if (profiles) profile = raw(profile_text + distances_text(result.report, std::nullopt));
  if (page) {
    html = raw(recorder->text({page->first, page->second}, result.report,
                              studies.json(result.report), all.report.steps));
  }
  return ran;
}

std::pair<Bytes, Bytes> calibrate(const std::string& table, const Words& axes,
                                  const Machine& machine, const Compiling& compiling,
                                  const std::optional<std::string>& folds) {
  const std::vector<Measurement> rows = read_measurements(table);
  const Calibration found = tilesim::calibrate(
      {rows, axes, options_of(machine, compiling), folds_of(folds), kNoProcesses});
  return {raw(calibration_json(found, rows)), raw(calibration_text(found, rows))};
}

std::pair<Bytes, Bytes> traffic(const Words& streams, const Machine& machine) {
  const Settings settings = choice_of(machine).applied_to();
  const TrafficResult result = run_traffic(parse_streams(streams), settings);
  return {raw(traffic_json(result, settings)), raw(traffic_table(result, streams, settings))};
}

std::vector<Bytes> find_checks(const std::string& path, bool whole_folder) {
  std::vector<Bytes> all;
  for (const std::string& found : tilesim::find_checks({&path, 1}, whole_folder)) {
    all.push_back(raw(found));
  }
  return all;
}

Checked check(const std::string& path, const Machine& machine, const Words& input_arguments,
              const std::optional<std::string>& against, std::optional<bool> sanitize,
              const Importing& importing, const std::string& save_to,
              const std::optional<std::string>& runs, const std::optional<std::string>& seed) {
  const CheckOptions options{choice_of(machine), input_arguments, against, sanitize,
                             importing_of(importing)};
  const Outcome outcome = check_path(path, with_runs(options, runs, seed), save_to);
  Checked checked{outcome.status == Status::success,
                  raw(outcome.summary),
                  raw(outcome.details),
                  raw(outcome.report),
                  {}};
  for (const auto& [file, line, message] : outcome.findings) {
    std::get<4>(checked).emplace_back(raw(file), line, raw(message));
  }
  return checked;
}

}  // namespace tilesim::python
