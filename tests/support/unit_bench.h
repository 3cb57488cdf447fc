#pragma once

#include "models/units/tile_unit.h"
#include "tests/support/module_bench.h"

namespace tilesim::test {

/// For a `TileUnit` that takes some lines of assembly.
template <class Module>
struct UnitBench : testing::Test, Bench {
  void run_code(std::string_view code, const Changes& changes = {}) {
    StubCommands commands(code);
    Module unit("unit", {0, commands.queue.at(0).unit}, machine(changes));
    unit.commands.bind(commands);
    unit.scratchpad.bind(scratchpad);
    if (auto* port = unit.memory_port()) port->bind(memory);
    run(unit);
    taken = commands.taken;
    ends = commands.ends;
  }

  StubScratchpad scratchpad;
  StubMemory memory;
  /// For each instruction.
  Ints taken;
  Ints ends;
};

}  // namespace tilesim::test
