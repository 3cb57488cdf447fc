#include "models/top/core.h"

namespace tilesim {

Core::Core(const sc_core::sc_module_name& name, size_t index, const Settings& settings,
           const CoreDesign& design)
    : sc_module(name),
      table_(design.units()),
      scratchpad_("scratchpad", settings.scratchpad),
      loader_("params", {index, Unit::params}, settings),
      sequencer_("sequencer", index, settings, table_),
      memory_ports_{&loader_.memory} {
  scratchpad_.status.bind(status);
  sequencer_.parameters.bind(loader_);
  for (const UnitInfo& row : table_) {
    if (row.role == UnitRole::sequencer) continue;
    const UnitId id{index, row.unit};
    QueueUnit& unit = row.role == UnitRole::parameters
                          ? loader_
                          : add_tile_unit(design.row(row.unit), id, settings);
    add_queue(unit, id, settings.sequencer.queue_depth);
    units_.push_back(&unit);
  }
  units_.push_back(&sequencer_);
  for (UnitModule* unit : units_) {
    unit->status.bind(status);
    unit->sync.bind(sync);
  }
}

QueueUnit& Core::add_tile_unit(const CoreDesign::Row& row, UnitId id, const Settings& settings) {
  const std::string name(row.info.name);
  TileUnit& unit = *tile_units_.emplace_back(row.factory(name.c_str(), id, settings));
  unit.scratchpad.bind(scratchpad_);
  if (auto* port = unit.memory_port()) memory_ports_.push_back(port);
  return unit;
}

void Core::add_queue(QueueUnit& unit, UnitId id, int64_t depth) {
  const std::string name = fmt::format("{}_queue", unit.basename());
  CommandQueue& queue =
      *queues_.emplace_back(std::make_unique<CommandQueue>(name.c_str(), id, depth));
  queue.status.bind(status);
  sequencer_.commands.bind(queue);
  unit.commands.bind(queue);
}

void Core::start(const CoreRun& run) {
  scratchpad_.reset(run.options->scratchpad_fill);
  for (const auto& queue : queues_) queue->clear();
  for (UnitModule* unit : units_) unit->start(run);
}

void Core::stop() {
  for (UnitModule* unit : units_) unit->stop();
}

}  // namespace tilesim
