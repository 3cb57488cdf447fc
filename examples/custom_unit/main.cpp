// Runs a model or a kernel on the standard core, and on one whose vector unit is ours.

#include <iostream>

#include "serial_unit.h"
#include "sim/runtime/session.h"

namespace {

using tilesim::Activity;
using tilesim::CoreDesign;
using tilesim::Settings;

/// The vector unit's row, with our module, and with the peak and the area of a single lane.
CoreDesign serial_core() {
  CoreDesign::Row row = tilesim::standard_core().row(tilesim::Unit::vector);
  row.factory = tilesim::make_unit<SerialUnit>;
  row.info.title = "serial unit";
  row.info.datapath->cycles_at_peak = [](const Activity& done, const Settings&) {
    return static_cast<double>(done.elements);
  };
  row.info.datapath->area_mm2 = [](const Settings& machine) {
    return machine.area.scale * machine.area.lane_um2 / 1e6;
  };
  return tilesim::standard_core().with(row);
}

}  // namespace

int sc_main(int argc, char* argv[]) {
  if (argc != 2) {
    std::cerr << "usage: custom_unit MODEL_OR_KERNEL\n";
    return 2;
  }
  tilesim::Session session = tilesim::Session::load(tilesim::read_source(argv[1]));
  session.bind_inputs();  // none were given, so they are random
  const CoreDesign ours = serial_core();
  const tilesim::RunResult standard = session.run();
  const tilesim::RunResult serial = session.run({.core = &ours});

  const bool same = standard.outputs == serial.outputs;
  std::cout << tilesim::to_table(serial.report) << '\n'
            << standard.report.cycles().count << " cycles became " << serial.report.cycles().count
            << ", and the outputs " << (same ? "are the same" : "differ") << '\n';
  return same ? 0 : 1;
}
