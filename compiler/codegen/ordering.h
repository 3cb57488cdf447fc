#pragma once

#include <bitset>

#include "compiler/codegen/sequential_code.h"

namespace tilesim {

/// The units that an instruction waits for before it starts, and those that it signals at its end.
struct SyncPoints {
  Unit unit;  // its own
  std::bitset<kUnitCount> waits;
  std::bitset<kUnitCount> signals;
};

/// For each instruction as it executes: the `wait`s and `signal`s that keep every read and write in
/// its order across queues, and none that the others already imply. Each signal comes before its
/// wait in the code, so the result cannot deadlock at any queue depth.
std::vector<SyncPoints> derive_ordering(const SequentialCode& code);

}  // namespace tilesim
