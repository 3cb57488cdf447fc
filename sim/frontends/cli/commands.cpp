#include "sim/frontends/cli/commands.h"

#include "compiler/manual.h"
#include "isa/assembly/assembler.h"
#include "isa/assembly/disassembler.h"
#include "isa/assembly/manual.h"
#include "isa/config/settings_file.h"
#include "isa/program/program_file.h"
#include "sim/frontends/cli/inspection.h"
#include "sim/frontends/cli/log.h"
#include "sim/frontends/cli/progress.h"
#include "sim/frontends/cli/result_folders.h"
#include "sim/frontends/cli/studies.h"
#include "sim/io/npy.h"
#include "sim/io/output_files.h"
#include "sim/observe/report/isa_json.h"
#include "sim/runtime/cycle_limit.h"
#include "sim/runtime/run.h"
#include "sim/runtime/run_list.h"
#include "sim/verify/comparison/accuracy.h"

namespace tilesim::cli {
namespace {

/// Logs how long each stage takes on the host, for --verbose.
class Stopwatch {
 public:
  void lap(std::string_view done) {
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::duration<double, std::milli> taken = now - std::exchange(last_, now);
    log(Level::debug, fmt::format("{} in {:.1f} ms", done, taken.count()));
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

std::vector<std::string> files_read(const Arguments& arguments,
                                    std::vector<std::string> paths = {}) {
  paths.push_back(arguments.file);
  if (arguments.studying.labels) paths.push_back(*arguments.studying.labels);
  std::ranges::copy(arguments.machine.files(), std::back_inserter(paths));
  return paths;
}

/// To the -o file, or else to standard output.
void deliver(const Arguments& arguments, std::vector<std::string> inputs, ByteView bytes,
             const ResultKind& kind) {
  if (arguments.output.value_or("-") == "-") return print(as_text(bytes));
  OutputFiles files(std::move(inputs));
  files.add(*arguments.output, bytes, kind);
  files.commit();
}

Workload workload_for(const Arguments& arguments, std::optional<FileKind> wanted = {}) {
  return load_workload(read_source(arguments.file, wanted), arguments.machine, arguments.inputs,
                       arguments.compiling, arguments.importing);
}

void refuse_what_needs_values(const Arguments& arguments) {
  const InspectionArguments& inspecting = arguments.inspecting;
  for (const auto& [flag, given] : {std::pair{"-o", arguments.output.has_value()},
                                    {"--dump", arguments.dump.has_value()},
                                    {"--accuracy", arguments.accuracy},
                                    {"--labels", arguments.studying.labels.has_value()},
                                    {"--sanitize", arguments.sanitize.value_or(false)},
                                    {"--peek", !inspecting.peeks.empty()},
                                    {"--vectors", inspecting.vectors.has_value()}}) {
    if (given) throw InputError("{} needs values; accepted: it or --timing-only", flag);
  }
}

RunResult run_with_progress(const Workload& workload, const Batch& batch, RunRequest request) {
  ProgressBar progress(workload.program, batch.runs());
  if (ProgressBar::wanted()) {
    request.options.listeners.push_back(&progress);
    request.on_run = [&](int64_t run) { progress.begin_run(run); };
  }
  return run_batch(workload.program, workload.machine, batch, request);
}

/// Writes the outputs of a batch as its runs end, so that they need not all be held.
void stream_outputs(OutputFiles& files, const std::string& folder, const Program& program,
                    const Batch& batch, RunRequest& request) {
  const std::vector<Array> outputs = joined_outputs(program, batch);
  std::vector<std::function<void(std::string_view)>> writers;
  for (const std::string& path : claim_outputs(files, folder, program)) {
    const Array& output = outputs[writers.size()];
    writers.push_back(files.open(path, result::kArray));
    writers.back()(as_text(format_npy_header(output.element, output.shape)));
  }
  request.on_outputs = [writers](std::span<const Bytes> parts) {
    for (size_t i = 0; i < parts.size(); ++i) writers[i](as_text(parts[i]));
  };
}

std::string output_lines(const Program& program, std::span<const Array> outputs) {
  const std::vector<const TensorDecl*> declared = program.tensors_with(TensorRole::output);
  std::string text;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto& [element, shape, data] = outputs[i];
    text += fmt::format("output {}: '{}' {} = {}\n", i, printable(declared[i]->name),
                        describe(element, shape), preview(element, data));
  }
  return text;
}

}  // namespace

RunOptions run_options(const Arguments& arguments) {
  return with_cycle_limit({.values = !arguments.timing_only}, arguments.max_cycles);
}

void run(const Arguments& arguments) {
  if (arguments.output == "-" || arguments.dump == "-") {
    throw InputError("-o or --dump is '-'; accepted: a folder");
  }
  if (arguments.timing_only) refuse_what_needs_values(arguments);
  Stopwatch stopwatch;
  RunRequest request{run_options(arguments), arguments.dump.has_value()};
  Workload loaded = workload_for(arguments);
  const std::string runs = run_list(loaded);
  SweepTarget subject = subject_of(arguments.file, std::move(loaded), arguments.compiling, note);
  const Workload& workload = subject.workload;
  request.sanitize = !arguments.timing_only && workload.sanitizes(arguments.sanitize);
  if (arguments.accuracy && !workload.graph) {
    throw InputError("{}: this is a program; accepted with --accuracy: a model", arguments.file);
  }
  OutputFiles files(files_read(arguments, workload.included));
  const PreparedInputs& inputs = subject.inputs;
  RunStudies studies(arguments, subject);
  if (inputs.random && !arguments.timing_only) log(Level::note, kRandomInputs);
  stopwatch.lap(fmt::format("made a program of {} words", workload.program.code.size()));

  if (arguments.processes) request.processes = processes_of(arguments);
  if (!studies.judges_outputs()) request.bytes_kept = 1 << 10;  // to show how they begin
  if (arguments.output) {
    stream_outputs(files, *arguments.output, workload.program, inputs.batch, request);
    add_run_list(files, *arguments.output, runs);
  }
  if (arguments.dump) claim_dump(files, *arguments.dump, workload.program);
  const bool saves_report = arguments.json.value_or("-") != "-";
  if (saves_report) files.require_replaceable(*arguments.json, result::kReport);
  Inspection inspection(arguments, workload, files, request);
  RunResult result;
  try {
    result = run_with_progress(workload, inputs.batch, request);
  } catch (const Fault&) {
    inspection.keep_traces();
    throw;
  }
  stopwatch.lap(fmt::format("simulated with the {} kernels", request.options.kernels->name));
  if (arguments.accuracy) {
    result.report.accuracy = accuracy_of_first_run(workload, inputs.batch, arguments.compiling);
    stopwatch.lap("compared with real arithmetic");
  }

  studies.follow(result);

  inspection.write_page(result.report);
  if (arguments.dump) add_dump(files, *arguments.dump, workload.program, result.dump);
  if (saves_report) {
    files.add(*arguments.json, bytes_of(studies.json(result.report)), result::kReport);
  }
  files.commit();
  print(arguments.json == "-"
            ? studies.json(result.report)
            : to_table(result.report) + accuracy_table(result.report) +
                  output_lines(workload.program, result.outputs) + studies.text());
}

void compile(const Arguments& arguments) {
  const Workload workload = workload_for(arguments, FileKind::model);
  workload.tell_assumed_sizes(note);
  for (const std::string& reason : misfits(workload.program, workload.given)) {
    log(Level::warning, "the program will not take " + reason);
  }
  deliver(arguments, files_read(arguments, workload.files_read()), save_program(workload.program),
          result::kProgram);
}

void assemble(const Arguments& arguments) {
  const Bytes text = read_source(arguments.file, FileKind::assembly).bytes;
  std::vector<std::string> included;
  const Program program = tilesim::assemble(
      as_text(text),
      {.path = arguments.file, .settings = arguments.machine.applied_to(), .included = &included});
  deliver(arguments, files_read(arguments, included), save_program(program), result::kProgram);
}

void disassemble(const Arguments& arguments) {
  const Bytes file = read_source(arguments.file, FileKind::program).bytes;
  const Program program = with_context(arguments.file, [&] { return load_program(file); });
  deliver(arguments, files_read(arguments), bytes_of(tilesim::disassemble(program)),
          result::kDisassembly);
}

void show_config(const Arguments& arguments) { print(to_toml(arguments.machine.applied_to())); }

void show_isa(const Arguments& arguments) {
  print(arguments.as_json ? isa_json() : instruction_manual());
}

void show_operators(const Arguments& /*arguments*/) { print(operator_manual()); }

}  // namespace tilesim::cli
