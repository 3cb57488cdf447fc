#include "models/top/system.h"

namespace tilesim {

System::System(const sc_core::sc_module_name& name, const Settings& settings,
               std::vector<CoreDesign> designs, Clock clock, bool use_dmi)
    : sc_module(name),
      designs_(std::move(designs)),
      controller_("controller", clock),
      bus_("bus", settings.dma, clock, use_dmi) {
  sync_.status.bind(controller_);
  bus_.status.bind(controller_);
  bus_.socket.bind(memory);
  for (const CoreDesign& design : designs_) {
    const size_t index = controller_.add_core(design.units());
    const std::string core_name = fmt::format("core{}", index);
    Core& core =
        *cores_.emplace_back(std::make_unique<Core>(core_name.c_str(), index, settings, design));
    core.status.bind(controller_);
    core.sync.bind(sync_);
    for (auto* port : core.memory_ports()) port->bind(bus_.add_client());
  }
}

void System::run(std::span<const CoreRun> runs, uint64_t base) {
  stop();
  int64_t memory_bytes = 0;
  for (const CoreRun& run : runs) memory_bytes = std::max(memory_bytes, run.program->memory_bytes);
  initiator().set_window(base, memory_bytes);

  controller_.begin(runs);
  try {
    sync_.reset();
    bus_.reset();
    for (size_t index = 0; index < cores_.size(); ++index) cores_[index]->start(runs[index]);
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
