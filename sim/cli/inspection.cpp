#include "sim/cli/inspection.h"

#include "isa/base/text.h"
#include "sim/cli/log.h"
#include "sim/inspect/instruction_log.h"
#include "sim/inspect/line_profile.h"
#include "sim/inspect/peeker.h"
#include "sim/vectors/vector_writer.h"

namespace tilesim::cli {

Inspection::Inspection(const Arguments& arguments, const Workload& workload, OutputFiles& files,
                       RunRequest& request)
    : files_(files) {
  const auto& [sanitize, log, profile, peek_texts, vectors] = arguments.inspecting;
  if (vectors == "-") throw InputError("--vectors is '-'; accepted: a folder");
  if (arguments.json == "-" && (log == "-" || profile == "-" || !peek_texts.empty())) {
    throw InputError("--json is '-'; accepted with --peek, --log - or --profile -: a file");
  }
  const Program& program = workload.program;
  const Settings& machine = workload.machine;
  const uint8_t fill = request.options.scratchpad_fill;

  std::vector<Peek> peeks;
  for (const std::string& text : peek_texts) {
    with_context(fmt::format("--peek '{}'", printable(text)),
                 [&] { peeks.emplace_back(text, program, machine.scratchpad.size); });
  }
  if (!peeks.empty()) {
    inspectors_.push_back(std::make_unique<Peeker>(program, std::move(peeks),
                                                   Bytes(machine.scratchpad.size, fill), print));
  }
  if (log) inspectors_.push_back(std::make_unique<InstructionLog>(program, open_trace(*log)));
  if (profile) {
    inspectors_.push_back(std::make_unique<LineProfile>(program, machine, open_trace(*profile)));
  }
  if (vectors) {
    const auto open = [&files, folder = *vectors](std::string_view name) {
      return files.open(fmt::format("{}/{}", folder, name));
    };
    inspectors_.push_back(std::make_unique<VectorWriter>(program, machine, fill, open));
  }
  request.sanitize = sanitize;
  for (const auto& inspector : inspectors_) request.inspectors.push_back(inspector.get());
}

TextSink Inspection::open_trace(const std::string& path) {
  if (path == "-") return print;
  return files_.open(traces_.emplace_back(path));
}

void Inspection::keep_traces() {
  for (const std::string& path : traces_) files_.commit(path);
}

}  // namespace tilesim::cli
