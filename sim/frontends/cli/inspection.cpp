#include "sim/frontends/cli/inspection.h"

#include "isa/base/text.h"
#include "sim/frontends/cli/log.h"
#include "sim/frontends/cli/page_heading.h"
#include "sim/observe/debug/instruction_log.h"
#include "sim/observe/debug/line_profile.h"
#include "sim/observe/debug/peeker.h"
#include "sim/observe/debug/per_core.h"
#include "sim/observe/golden/vector_writer.h"
#include "sim/observe/html/run_page.h"
#include "sim/observe/trace/trace.h"
#include "sim/verify/check/oracle.h"

namespace tilesim::cli {
namespace {

void refuse_on_ethosu(const Arguments& arguments) {
  const InspectionArguments& inspecting = arguments.inspecting;
  for (const auto& [given, reason] :
       {std::pair{inspecting.profile.has_value(),
                  "--profile counts source lines, and a command stream has none; accepted: --log"},
        {!inspecting.peeks.empty(),
         "--peek shows the registers and the scratchpad of tilesim's own core; accepted: --dump"},
        {inspecting.vectors.has_value(),
         "--vectors describes the instructions of tilesim's own core; accepted: --log or "
         "--trace"}}) {
    if (given) throw InputError("{}: this runs on an Ethos-U. {}", arguments.file, reason);
  }
}

/// Of the model of --against, on the kernel's machine.
Cycles compiled_cycles(const Arguments& arguments, const Session& kernel) {
  SessionOptions options = session_options(arguments);
  options.importing = for_the_model(options.importing);
  Settings machine = kernel.machine();
  machine.numerics = options.machine.applied_to().numerics;
  Session model =
      Session::load(read_source(*arguments.against, FileKind::model), options).on(machine);
  const auto interface_of = [](const Session& session) {
    const auto text = [&](TensorRole role) {
      return join(session.program().tensors_with(role), ", ", [](const TensorDecl* one) {
        return describe(one->type.element, one->type.shape);
      });
    };
    return fmt::format("takes {} and gives {}", text(TensorRole::input), text(TensorRole::output));
  };
  if (interface_of(model) != interface_of(kernel)) {
    throw InputError("{}: it {}; accepted: a model that {}, as the kernel does", *arguments.against,
                     interface_of(model), interface_of(kernel));
  }
  model.bind_inputs({}, /*values=*/false);
  return model.run({.options = {.values = false}}).report.cycles();
}

}  // namespace

Inspection::Inspection(const Arguments& arguments, const Session& session, OutputFiles& files,
                       RunRequest& request, int64_t steps)
    : files_(files) {
  const auto& [log, profile, peek_texts, vectors, trace] = arguments.inspecting;
  if (vectors == "-") throw InputError("--vectors is '-'; accepted: a folder");
  if (arguments.html == "-") throw InputError("--html is '-'; accepted: a file");
  if (arguments.json == "-" && (log == "-" || profile == "-" || !peek_texts.empty())) {
    throw InputError("--json is '-'; accepted with --peek, --log - or --profile -: a file");
  }
  const Program& program = session.program();
  if (program.offload) refuse_on_ethosu(arguments);
  if (vectors && program.cores > 1) {
    throw InputError("{}: it runs on {} cores; accepted with --vectors: one", arguments.file,
                     program.cores);
  }
  const Settings& machine = session.machine();
  const uint8_t fill = request.options.scratchpad_fill;

  std::vector<Peek> peeks;
  for (const std::string& text : peek_texts) {
    with_context(fmt::format("--peek '{}'", printable(text)),
                 [&] { peeks.emplace_back(text, program, machine.scratchpad.addressable()); });
  }
  if (!peeks.empty()) {
    auto peekers = std::make_unique<PerCore<Peeker>>();
    for (size_t core = 0; core < program.cores; ++core)
      peekers->add(program, peeks, Bytes(machine.scratchpad.addressable(), fill), print);
    inspectors_.push_back(std::move(peekers));
  }
  if (log) {
    auto logs = std::make_unique<PerCore<InstructionLog>>();
    const TextSink sink = open_trace(*log, result::kLog);
    for (size_t core = 0; core < program.cores; ++core) logs->add(program, sink, core);
    inspectors_.push_back(std::move(logs));
  }
  if (profile) add_profile(arguments, session);
  if (vectors) {
    const bool earlier = is_of_kind(fmt::format("{}/{}", *vectors, kVectorList), result::kVectors);
    const auto open = [&files, earlier, folder = *vectors](std::string_view name) {
      return files.open(fmt::format("{}/{}", folder, name),
                        result::known_as("one of an earlier run's golden vectors", earlier));
    };
    inspectors_.push_back(std::make_unique<VectorWriter>(program, machine, fill, open));
  }
  if (trace) {
    const std::string path = lower_case(*trace);
    if (!path.ends_with(".json") && !path.ends_with(".vcd")) {
      throw InputError("--trace is '{}'; accepted: a name that ends in .json or .vcd",
                       printable(*trace));
    }
    inspectors_.push_back(
        path.ends_with(".json")
            ? chrome_trace(program, machine, open_trace(*trace, result::kChromeTrace))
            : vcd_trace(program, machine, open_trace(*trace, result::kWaveform)));
  }
  if (arguments.html) add_page(arguments, session, request, steps);
  for (const auto& inspector : inspectors_) request.inspectors.push_back(inspector.get());
}

void Inspection::add_profile(const Arguments& arguments, const Session& session) {
  std::optional<Cycles> compiled;
  if (arguments.against) compiled = compiled_cycles(arguments, session);
  const TextSink sink = open_trace(*arguments.inspecting.profile, result::kProfile);
  inspectors_.push_back(std::make_unique<LineProfile>(session.program(), session.machine(), sink));
  endings_.emplace_back(
      [=](const Report& report, const RunStudies&) { sink(distances_text(report, compiled)); });
}

void Inspection::add_page(const Arguments& arguments, const Session& session, RunRequest& request,
                          int64_t steps) {
  const auto page = std::make_shared<RunPage>(session.program(), session.machine());
  page->add_inspectors(request.inspectors);
  endings_.emplace_back([page, steps, heading = page_heading(arguments),
                         sink = files_.open(*arguments.html, result::kPage)](
                            const Report& report, const RunStudies& studies) {
    sink(page->text(heading, report, studies.json(report), steps));
  });
}

TextSink Inspection::open_trace(const std::string& path, const ResultKind& kind) {
  if (path == "-") return print;
  return files_.open(traces_.emplace_back(path), kind);
}

void Inspection::finish(const Report& report, const RunStudies& studies) const {
  for (const auto& ending : endings_) ending(report, studies);
}

void Inspection::keep_traces() {
  for (const std::string& path : traces_) files_.commit(path);
}

}  // namespace tilesim::cli
