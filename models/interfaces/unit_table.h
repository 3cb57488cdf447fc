#pragma once

// How a core describes its units to those who watch it. Reports, traces and the sanitizer know no
// unit by name, so they serve any core that has such a table.

#include <optional>
#include <string>
#include <vector>

#include "isa/config/settings.h"
#include "isa/instructions/unit.h"
#include "isa/timing/cost.h"

namespace tilesim {

/// One unit of a system. `unit` is its row in the table of that core.
struct UnitId {
  size_t core = 0;
  Unit unit = Unit::sequencer;

  friend auto operator<=>(UnitId, UnitId) = default;
};

enum class UnitRole : uint8_t {
  sequencer,
  /// From external memory into registers.
  parameters,
  /// From external memory into the scratchpad.
  load,
  /// Works on the scratchpad's elements, for as long as an instruction's `Cost` says.
  compute,
  store
};
inline constexpr std::array<std::string_view, 5> kUnitRoleNames = {"sequencer", "parameters",
                                                                   "load", "compute", "store"};

/// What a unit that computes has done.
struct Activity {
  Cycles work;
  int64_t macs = 0;
  /// Of 8 by 8 bits; one with 16-bit operands counts as two or four, and one with 4-bit weights as
  /// half.
  int64_t integer_macs = 0;
  /// Of float32; one of 16 bits counts as half.
  int64_t float_macs = 0;
  int64_t elements = 0;
  int64_t lanes_used = 0;

  Activity& operator+=(const Activity& other);
};

/// What a report needs to know of a unit that computes.
struct Datapath {
  /// Its key under `lower_bound`.
  std::string_view bound_key;
  /// Those that it can have, each with its key under `overhead_cycles`.
  std::vector<std::pair<std::string_view, Cycles Overheads::*>> overheads;
  /// The cycles that the activity would take with every cell or lane in use.
  double (*cycles_at_peak)(const Activity&, const Settings&);
  double (*energy_uj)(const Activity&, const Settings&);
  double (*area_mm2)(const Settings&);
};

struct UnitInfo {
  Unit unit;
  /// For keys, tracks and messages.
  std::string_view name;
  /// For sentences.
  std::string_view title;
  UnitRole role;
  /// Only for the role `compute`.
  std::optional<Datapath> datapath;
};

/// `signal` and `wait` can name eight queues, and a parameter loader needs neither.
inline constexpr size_t kMaxUnits = 9;

template <class Value>
using PerUnit = std::array<Value, kMaxUnits>;

/// Why a unit with an instruction in hand does nothing. Waveforms hold these numbers, so the waits
/// for the first five queues come before the named causes, and those for any others after them.
enum class Stall : uint8_t { params = 5, queue_full = 6, halt = 7, other_core = kMaxUnits + 3 };
inline constexpr size_t kNamedStalls = 3;

template <class Value>
using PerStall = std::array<Value, static_cast<size_t>(Stall::other_core) + 1>;

constexpr size_t index_of(Stall cause) { return static_cast<size_t>(cause); }

constexpr Stall waiting_for(Unit queue) {
  const size_t index = index_of(queue);
  return static_cast<Stall>(index < index_of(Stall::params) ? index : index + kNamedStalls);
}

class UnitTable {
 public:
  struct Cause {
    Stall stall;
    std::string name;
  };

  UnitTable() = default;
  /// The rows are in the order of their units, and the first is the sequencer.
  explicit UnitTable(std::vector<UnitInfo> rows);
  /// The same for a core that can also wait for others.
  [[nodiscard]] UnitTable among_cores() const;

  [[nodiscard]] const UnitInfo& operator[](Unit unit) const { return rows_.at(index_of(unit)); }
  [[nodiscard]] size_t size() const { return rows_.size(); }
  [[nodiscard]] auto begin() const { return rows_.begin(); }
  [[nodiscard]] auto end() const { return rows_.end(); }

  /// All that can stall a unit of this core, in the order of their numbers.
  [[nodiscard]] const std::vector<Cause>& stalls() const { return stalls_; }
  [[nodiscard]] std::string_view name_of(Stall stall) const;

 private:
  std::vector<UnitInfo> rows_;
  std::vector<Cause> stalls_;
};

}  // namespace tilesim
