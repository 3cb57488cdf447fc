#include "models/top/accelerator.h"  // before the TLM headers, which need dynamic processes

#include <tilesim/accelerator.h>

#include "sim/frontends/cpp/boundary.h"
#include "sim/observe/sanitizer/sanitizer.h"

namespace tilesim::api {
namespace {

Clock clock_of(const Settings& settings) {
  const sc_core::sc_time period(1 / settings.clock_mhz, sc_core::SC_US);
  if (period == sc_core::SC_ZERO_TIME) {
    throw Error(
        fmt::format("clock_mhz is {}; accepted: a cycle of at least the time resolution, {}",
                    settings.clock_mhz, sc_core::sc_get_time_resolution().to_string()));
  }
  return Clock(period);
}

void add_sanitizer(tilesim::Accelerator& model) {
  const auto sanitizer = std::make_shared<std::optional<Sanitizer>>();
  model.before_run = [=](const Program& program, const Settings& machine,
                         const RunOptions& options) {
    return &sanitizer->emplace(program, machine, options);
  };
  model.after_run = [=](std::optional<Fault> fault) {
    return sanitizer->value().verdict(std::move(fault));
  };
}

}  // namespace

Accelerator::Accelerator(const sc_core::sc_module_name& name, const Machine& machine, Dmi dmi,
                         Sanitize sanitize, Protocol protocol)
    : sc_module(name) {
  const Transport transport{dmi == Dmi::on, protocol == Protocol::non_blocking};
  if (transport.use_dmi && transport.non_blocking) {
    throw Error("DMI is on, and would go around the non-blocking protocol; accepted: one of them");
  }
  const Settings settings = settings_of(machine);
  auto model =
      std::make_unique<tilesim::Accelerator>("model", settings, clock_of(settings), transport);
  registers.bind(model->registers);
  model->memory.bind(memory);
  model->irq.bind(irq);
  model->reset.bind(reset);
  model->on_fault = [this](const char* message) {
    SC_REPORT_WARNING("/tilesim/fault", fmt::format("{}: {}", this->name(), message).c_str());
  };
  if (sanitize == Sanitize::on) add_sanitizer(*model);
  model_ = std::move(model);
}

Accelerator::~Accelerator() = default;

}  // namespace tilesim::api
