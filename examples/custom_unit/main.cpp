// Runs a compiled program on the standard core, and on one whose vector unit is ours.

#include <iostream>

#include "isa/base/file.h"
#include "isa/program/program_file.h"
#include "serial_unit.h"
#include "sim/observe/report/cycle_attribution.h"
#include "sim/runtime/random_inputs.h"
#include "sim/runtime/simulate.h"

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

struct Outcome {
  tilesim::Report report;
  tilesim::Bytes memory;
};

Outcome run(const tilesim::Program& program, const CoreDesign& core) {
  std::vector<tilesim::Bytes> inputs;
  for (const tilesim::TensorDecl* input : program.tensors_with(tilesim::TensorRole::input)) {
    inputs.push_back(tilesim::random_input(*input, /*seed=*/inputs.size()).data);
  }
  tilesim::MemoryImage memory(program,
                              std::vector<tilesim::ByteView>(inputs.begin(), inputs.end()));
  tilesim::CycleAttribution attribution(program, program.settings);
  tilesim::simulate(program, program.settings, memory, {.listeners = {&attribution}},
                    /*direct_memory=*/true, core);
  return {attribution.report(), tilesim::copy_of(memory.bytes())};
}

}  // namespace

int sc_main(int argc, char* argv[]) {
  if (argc != 2) {
    std::cerr << "usage: custom_unit PROGRAM.tsp\n";
    return 2;
  }
  const tilesim::Program program = tilesim::load_program(tilesim::read_file(argv[1]));
  const Outcome standard = run(program, tilesim::standard_core());
  const Outcome serial = run(program, serial_core());
  const bool same = standard.memory == serial.memory;
  std::cout << tilesim::to_table(serial.report) << '\n'
            << standard.report.cycles().count << " cycles became " << serial.report.cycles().count
            << ", and the memory " << (same ? "is the same" : "differs") << '\n';
  return same ? 0 : 1;
}
