#include "models/top/system.h"

namespace tilesim {

System::System(const sc_core::sc_module_name& name, const Settings& settings, CoreDesign design,
               Clock clock, Transport transport)
    : sc_module(name),
      design_(std::move(design)),
      controller_("controller", clock),
      sync_("sync", settings.interconnect.signal_latency),
      bus_("bus", settings, clock, transport) {
  sync_.status.bind(controller_);
  bus_.status.bind(controller_);
  bus_.socket.bind(memory);
  while (std::ssize(cores_) < settings.cores) {
    const size_t index = controller_.add_core(design_.units());
    const std::string core_name = fmt::format("core{}", index);
    Core& core =
        *cores_.emplace_back(std::make_unique<Core>(core_name.c_str(), index, settings, design_));
    core.status.bind(controller_);
    core.sync.bind(sync_);
    for (auto* port : core.memory_ports()) port->bind(bus_.add_client(index));
  }
}

void System::run(const Program& program, const RunOptions& options, uint64_t base) {
  stop();
  initiator().set_window(base, program.memory_bytes);
  const CoreRun run{&program, &options};
  controller_.begin(run);
  try {
    sync_.reset();
    bus_.reset();
    const UnitTable units = program.cores > 1 ? design_.units().among_cores() : design_.units();
    for (Listener* listener : options.listeners) listener->on_begin(units);
    for (const auto& core : std::span(cores_).first(program.cores)) core->start(run);
    bus_.arbitrate();
    if (controller_.halted()) bus_.flush();
  } catch (const sc_core::sc_unwind_exception&) {
    throw;
  } catch (...) {
    controller_.finish(std::current_exception());
  }
}

void System::stop() {
  for (const auto& core : cores_) core->stop();
}

}  // namespace tilesim
