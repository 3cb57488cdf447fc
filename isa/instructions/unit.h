#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tilesim {

/// Whatever executes instructions. All before `params` can signal and wait, and stored programs
/// hold their numbers. Each number is also a row in the table that describes a core's units.
enum class Unit : uint8_t { sequencer, load, matrix, vector, store, params };

constexpr size_t index_of(Unit unit) { return static_cast<size_t>(unit); }
inline constexpr size_t kQueueCount = index_of(Unit::params);
inline constexpr size_t kUnitCount = kQueueCount + 1;

/// As assembly writes them.
inline constexpr auto kUnitNames =
    std::to_array<std::string_view>({"sequencer", "load", "matrix", "vector", "store", "params"});
static_assert(kUnitNames.size() == kUnitCount);

constexpr std::string_view name_of(Unit unit) { return kUnitNames.at(index_of(unit)); }

}  // namespace tilesim
