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

}  // namespace

Inspection::Inspection(const Arguments& arguments, const Session& session, OutputFiles& files,
                       RunRequest& request)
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
  if (profile) {
    inspectors_.push_back(
        std::make_unique<LineProfile>(program, machine, open_trace(*profile, result::kProfile)));
  }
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
  if (arguments.html) {
    auto recorder = std::make_unique<RunRecorders>(program);
    write_page_ = [&program, &recording = *recorder, heading = page_heading(arguments),
                   sink = files.open(*arguments.html, result::kPage)](const Report& report) {
      sink(run_page(heading, program, report, recording));
    };
    inspectors_.push_back(std::move(recorder));
  }
  for (const auto& inspector : inspectors_) request.inspectors.push_back(inspector.get());
}

TextSink Inspection::open_trace(const std::string& path, const ResultKind& kind) {
  if (path == "-") return print;
  return files_.open(traces_.emplace_back(path), kind);
}

void Inspection::write_page(const Report& report) const {
  if (write_page_) write_page_(report);
}

void Inspection::keep_traces() {
  for (const std::string& path : traces_) files_.commit(path);
}

}  // namespace tilesim::cli
