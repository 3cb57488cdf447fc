#include <chrono>

#include "isa/base/file.h"
#include "isa/types/elements.h"
#include "sim/explore/run_studies.h"
#include "sim/frontends/cli/commands.h"
#include "sim/frontends/cli/inspection.h"
#include "sim/frontends/cli/log.h"
#include "sim/frontends/cli/progress.h"
#include "sim/frontends/cli/result_folders.h"
#include "sim/frontends/cli/study_progress.h"
#include "sim/io/npy.h"
#include "sim/runtime/run_list.h"
#include "sim/runtime/sequence.h"
#include "sim/verify/check/oracle.h"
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

/// `why` says what rules out values.
void refuse_flags_for_values(const Arguments& arguments, std::string_view why) {
  const InspectionArguments& inspecting = arguments.inspecting;
  for (const auto& [flag, given] : {std::pair{"-o", arguments.output.has_value()},
                                    {"--dump", arguments.dump.has_value()},
                                    {"--accuracy", arguments.accuracy},
                                    {"--labels", arguments.studying.labels.has_value()},
                                    {"--sanitize", arguments.sanitize.value_or(false)},
                                    {"--peek", !inspecting.peeks.empty()},
                                    {"--vectors", inspecting.vectors.has_value()}}) {
    if (given) throw InputError("{} needs values; accepted: {}", flag, why);
  }
}

void check_flags(const Arguments& arguments) {
  if (arguments.output == "-" || arguments.dump == "-") {
    throw InputError("-o or --dump is '-'; accepted: a folder");
  }
  if (arguments.against &&
      (!arguments.inspecting.profile || arguments.stream || arguments.generate)) {
    throw InputError(
        "--against is given; accepted: with --profile, for a single step. `tilesim check` compares "
        "values");
  }
  if (arguments.timing_only) refuse_flags_for_values(arguments, "it or --timing-only");
  if (!arguments.states.empty() && !arguments.stream)
    throw InputError("found --state without --stream; accepted: both");
  if (!arguments.stream && !arguments.generate) return;
  for (const auto& [flag, given] : {std::pair{"--stream", arguments.stream && arguments.generate},
                                    {"--accuracy", arguments.accuracy},
                                    {"--labels", arguments.studying.labels.has_value()},
                                    {"--what-if", arguments.studying.what_if},
                                    {"--jobs", arguments.processes.has_value()}}) {
    if (given)
      throw InputError("found {} and {}; accepted: one of them", flag,
                       arguments.generate ? "--generate" : "--stream");
  }
}

std::optional<Sequence> sequence_of(const Arguments& arguments, const SourceFile& source) {
  if (!arguments.stream && !arguments.generate) return std::nullopt;
  return Sequence::load(source,
                        {session_options(arguments), tokens_to_generate(arguments.generate),
                         !arguments.timing_only, note, arguments.states},
                        inputs_from(arguments.inputs));
}

bool asks_for_studies(const Arguments& arguments, const Session& session) {
  return arguments.studying.labels || arguments.studying.what_if ||
         (!arguments.stream && !has_default_numerics(session.machine()));
}

/// `run` takes the request, once that has what draws the bar.
template <class Run>
auto with_progress(const Program& program, int64_t runs, RunRequest request, Inspection& inspection,
                   Run run) {
  ProgressBar progress(program, runs);
  if (ProgressBar::wanted()) {
    request.options.listeners.push_back(&progress);
    request.on_run = [&](int64_t next) { progress.begin_run(next); };
  }
  try {
    return run(request);
  } catch (const Fault&) {
    inspection.keep_traces();
    throw;
  }
}

/// Writes the outputs of a batch as its runs end, so that they need not all be held.
void stream_outputs(OutputFiles& files, const std::string& folder, const Session& session,
                    RunRequest& request) {
  const std::vector<Array> outputs = joined_outputs(session.program(), session.batch());
  std::vector<std::function<void(std::string_view)>> writers;
  for (const std::string& path : claim_outputs(files, folder, session.program())) {
    const Array& output = outputs[writers.size()];
    writers.push_back(files.open(path, result::kArray));
    writers.back()(as_text(format_npy_header(output.element, output.shape)));
  }
  request.on_outputs = [writers, outputs](std::span<const Bytes> parts) {
    for (size_t i = 0; i < parts.size(); ++i)
      writers[i](as_text(numpy_values(outputs[i].element, parts[i])));
  };
  add_run_list(files, folder, run_list(session));
}

/// A language model has two caches for each layer, which are left out.
std::string output_lines(const Program& program, std::span<const Array> outputs, bool generated) {
  const std::vector<const TensorDecl*> declared = program.tensors_with(TensorRole::output);
  const std::vector<Program::State> caches =
      token_figures(program) ? program.states() : std::vector<Program::State>();
  std::string text;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto& [element, shape, data] = outputs[i];
    if (generated)
      return fmt::format("output 0: the new tokens, {} = {}\n", describe(element, shape),
                         bracketed(decode_integers(element, data)));
    if (std::ranges::count(caches, i, &Program::State::output) > 0) continue;
    text += fmt::format("output {}: '{}' {} = {}\n", i, printable(declared[i]->name),
                        describe(element, shape), preview(element, data));
  }
  return text;
}

/// One `tilesim run`, from the loaded session on.
class Run {
 public:
  Run(const Arguments& arguments, const Session& session, const std::vector<std::string>& read)
      : arguments_(arguments),
        session_(session),
        request_{.options = run_options(arguments),
                 .dump = arguments.dump.has_value(),
                 .sanitize = arguments.sanitize},
        files_(files_read(arguments, read)),
        studies_(session) {
    if (arguments.group)
      grouping_ =
          static_cast<RowGrouping>(index_of(*arguments.group, kRowGroupingNames, "grouping"));
    if (!program().has_values()) {
      refuse_flags_for_values(arguments,
                              "a model with its weights, such as the folder that has a config.json "
                              "and its safetensors");
      request_.options.values = false;
    }
    // Every file is claimed before the run, so that no long run ends in a refusal.
    if (saves_report()) files_.require_replaceable(*arguments.json, result::kReport);
  }

  void as_batch(Stopwatch& stopwatch) && {
    if (arguments_.accuracy) require_real_arithmetic(session_);
    if (const auto& path = arguments_.studying.labels)
      studies_.read_labels(*path, read_file(*path));
    if (session_.has_random_inputs() && request_.options.values) log(Level::note, kRandomInputs);
    std::vector<Bytes> variables;
    if (arguments_.stream) {
      request_.variables = &variables;
    } else if (session_.batch().runs() > 1 && !program().variables.empty()) {
      log(Level::note, "each run starts from the initial state; --stream carries it on");
    }
    if (arguments_.processes) request_.processes = processes_of(arguments_);
    if (arguments_.stream || !studies_.judges_outputs())
      request_.bytes_kept = 1 << 10;  // to show how they begin
    if (arguments_.output) stream_outputs(files_, *arguments_.output, session_, request_);
    if (arguments_.dump) claim_dump(files_, *arguments_.dump, program());
    Inspection inspection(arguments_, session_, files_, request_);

    RunResult result =
        with_progress(program(), session_.batch().runs(), request_, inspection,
                      [&](const RunRequest& request) { return session_.run(request); });
    stopwatch.lap(
        fmt::format("simulated with the {} kernels", simd::name_of(request_.options.kernels)));
    if (arguments_.accuracy) {
      result.report.accuracy = accuracy_of_first_run(session_);
      stopwatch.lap("compared with real arithmetic");
    }
    // A stream has no run under the default numerics to be compared with.
    if (!arguments_.stream) study(result);
    inspection.finish(result.report, studies_);
    finish(result.report, result.dump, result.outputs);
  }

  void as_sequence(Sequence& sequence) && {
    std::vector<std::string> paths;
    if (arguments_.output) paths = claim_outputs(files_, *arguments_.output, program());
    if (arguments_.dump) claim_dump(files_, *arguments_.dump, program());
    Inspection inspection(arguments_, session_, files_, request_, sequence.steps());

    const Sequence::Result result =
        with_progress(program(), sequence.steps(), request_, inspection,
                      [&](const RunRequest& request) { return sequence.run(request); });
    inspection.finish(result.first.report, studies_);
    for (size_t i = 0; i < std::min(paths.size(), result.outputs.size()); ++i) {
      files_.add(paths[i], format_npy(result.outputs[i]), result::kArray);
    }
    finish(result.report, result.first.dump, result.outputs);
  }

 private:
  [[nodiscard]] const Program& program() const { return session_.program(); }
  [[nodiscard]] bool saves_report() const { return arguments_.json.value_or("-") != "-"; }

  void study(const RunResult& result) {
    StudyProgress progress;
    studies_.follow(result, {run_options(arguments_), arguments_.studying.what_if,
                             request_.processes, processes_of(arguments_), progress.listener()});
  }

  void finish(const Report& report, std::span<const DumpedTensor> dump,
              std::span<const Array> outputs) {
    if (arguments_.dump) add_dump(files_, *arguments_.dump, program(), dump);
    if (saves_report())
      files_.add(*arguments_.json, bytes_of(studies_.json(report)), result::kReport);
    files_.commit();
    if (arguments_.json == "-") return print(studies_.json(report));
    print(to_table(report, grouping_) + accuracy_table(report) +
          output_lines(program(), outputs, arguments_.generate.has_value()) + studies_.text());
  }

  const Arguments& arguments_;
  const Session& session_;
  RunRequest request_;
  OutputFiles files_;
  std::optional<RowGrouping> grouping_;
  RunStudies studies_;
};

}  // namespace

void run(const Arguments& arguments) {
  check_flags(arguments);
  Stopwatch stopwatch;
  SourceFile source = read_source(arguments.file);
  if (vela_left_all_to_cpu(source)) {
    log(Level::warning,
        fmt::format("{}: {}; these cycles are those of tilesim's own core, and of no NPU",
                    arguments.file, kAllOnCpu));
  }
  if (std::optional<Sequence> sequence = sequence_of(arguments, source)) {
    return Run(arguments, sequence->first(), sequence->files_read()).as_sequence(*sequence);
  }
  SessionOptions options = session_options(arguments);
  if (arguments.against) options.importing = shared_with(source.kind, options.importing);
  Session session = Session::load(std::move(source), options, inputs_from(arguments.inputs));
  const Program& program = session.program();
  const bool needs_values = !arguments.timing_only || asks_for_studies(arguments, session);
  session.bind_inputs(note, needs_values && program.has_values());
  stopwatch.lap(program.offload ? "loaded the command streams"
                                : fmt::format("made a program of {} words", program.code.size()));
  Run(arguments, session, session.files_read()).as_batch(stopwatch);
}

}  // namespace tilesim::cli
