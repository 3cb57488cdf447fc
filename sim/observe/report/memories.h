#pragma once

// What the cache and the DRAM have done, for the report of a run and for that of `tilesim traffic`.

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "isa/config/settings.h"
#include "models/interfaces/memory_stats.h"

namespace tilesim {

/// Adds the keys "cache" and "dram", as far as the machine has those.
void add_memories(nlohmann::ordered_json& json, const MemoryStats& stats, Cycles cycles,
                  const Settings& machine);

/// A line for each.
std::string memory_lines(const MemoryStats& stats, Cycles cycles, const Settings& machine);

}  // namespace tilesim
