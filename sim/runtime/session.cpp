#include "sim/runtime/session.h"

#include "compiler/compile.h"
#include "compiler/link.h"
#include "isa/program/checks.h"

namespace tilesim {

Session::Session(Graph graph, const Settings& machine, const CompileOptions& options)
    : graph_(std::make_shared<Graph>(std::move(graph))), compiling_(options), machine_(machine) {
  compile();
}

Session::Session(Program program, const Settings& machine)
    : machine_(machine), program_(std::make_shared<Program>(std::move(program))) {
  check_fit(*program_, machine_);
}

Session::Session(std::shared_ptr<const vela::Model> model, const Settings& machine,
                 const CompileOptions& options)
    : vela_(std::move(model)), compiling_(options), machine_(machine) {
  compile();
}

Session Session::on(const Settings& machine) const {
  Session moved = *this;
  moved.machine_ = machine;
  if (graph_ || vela_) {
    moved.compile();
  } else {
    check_fit(*program_, machine);
  }
  return moved;
}

void Session::compile() {
  program_ = std::make_shared<Program>(graph_ ? tilesim::compile(*graph_, machine_, compiling_)
                                              : link(*vela_, machine_, compiling_));
}

void Session::bind_inputs(Batch batch) {
  inputs_ = std::make_shared<BoundInputs>(BoundInputs{std::move(batch)});
}

const BoundInputs& Session::inputs() const {
  if (!inputs_) throw std::logic_error("the session's inputs are not bound");
  return *inputs_;
}

void Session::require_values() const {
  if (program_->has_values()) return;
  throw InputError("{}: it has no values for its weights, so it can only be timed", path_);
}

RunResult Session::run(const Batch& batch, RunRequest request) const {
  const Offload* offload = program_->offload.get();
  if (offload != nullptr && !offload->problems.empty() && request.options.values) {
    throw InputError(
        "{}: {}\n`run --timing-only` times the NPU "
        "alone, since Vela left these to the CPU",
        path_, offload->problems);
  }
  if (request.options.values) require_values();
  // A command stream's sanitizer needs no values.
  request.sanitize = (request.options.values || offload != nullptr) && sanitizes(request.sanitize);
  request.is_compiled = !sanitizes(std::nullopt);
  return run_batch(*program_, machine_, batch, request);
}

void tell_assumed_sizes(std::span<const OpenSize> sizes, const Notify& notify) {
  for (const OpenSize& size : sizes) {
    if (!size.assumed) continue;
    notify(fmt::format("the open batch size is taken as {1}; --dim {0}=N gives another",
                       printable(size.name), size.value));
  }
}

std::vector<std::string> Session::files_read() const {
  std::vector<std::string> paths = included_;
  for (const std::optional<GivenInput>& input : given_) {
    if (!input) continue;
    paths.push_back(input->path);
    paths.insert(paths.end(), input->files.begin(), input->files.end());
  }
  return paths;
}

}  // namespace tilesim
