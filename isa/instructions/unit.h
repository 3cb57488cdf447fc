#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace tilesim {

/// Whatever executes instructions. All before `params` can signal and wait, and stored programs
/// hold their numbers.
enum class Unit : uint8_t { sequencer, load, matrix, vector, store, params };

constexpr size_t index_of(Unit unit) { return static_cast<size_t>(unit); }
inline constexpr size_t kQueueCount = index_of(Unit::params);
inline constexpr size_t kUnitCount = kQueueCount + 1;

struct UnitRow {
  Unit unit;
  std::string_view name;
  std::string_view title;
  /// It works on the scratchpad's elements, for as long as an instruction's `Cost` says.
  bool computes = false;
};

inline constexpr auto kUnits =
    std::to_array<UnitRow>({{Unit::sequencer, "sequencer", "sequencer"},
                            {Unit::load, "load", "DMA in"},
                            {Unit::matrix, "matrix", "matrix unit", /*computes=*/true},
                            {Unit::vector, "vector", "vector unit", /*computes=*/true},
                            {Unit::store, "store", "DMA out"},
                            {Unit::params, "params", "parameter loader"}});
static_assert(kUnits.size() == kUnitCount && std::ranges::is_sorted(kUnits, {}, &UnitRow::unit));

inline constexpr auto kUnitNames = [] {
  std::array<std::string_view, kUnitCount> names;
  std::ranges::transform(kUnits, names.begin(), &UnitRow::name);
  return names;
}();

constexpr std::string_view name_of(Unit unit) { return kUnitNames.at(index_of(unit)); }
constexpr bool computes(Unit unit) { return kUnits.at(index_of(unit)).computes; }

}  // namespace tilesim
