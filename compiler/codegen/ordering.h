#pragma once

#include <bitset>

#include "compiler/codegen/sequential_code.h"

namespace tilesim {

/// The units that an instruction waits for before it starts, and those that it signals at its end.
struct SyncPoints {
  struct Remote {
    size_t core;
    Unit unit;
    bool signals;
  };

  Unit unit;  // its own
  std::bitset<kUnitCount> waits;
  std::bitset<kUnitCount> signals;
  /// Those of other cores.
  std::vector<Remote> remote;
};

/// For each instruction of each core as it executes: the `wait`s and `signal`s that keep every read
/// and write in its order across queues, and none that the others already imply. Between cores the
/// order is that of the stages, and those of one stage are independent. Each signal comes before
/// its wait in that order, so the result cannot deadlock at any queue depth.
std::vector<std::vector<SyncPoints>> derive_ordering(std::span<const SequentialCode> cores);

}  // namespace tilesim
