#pragma once

#include <string>
#include <vector>

#include "isa/program/program.h"
#include "isa/timing/route.h"
#include "models/events.h"
#include "sim/observe/report/accuracy.h"
#include "sim/observe/report/estimates.h"

namespace tilesim {

struct UnitReport {
  Cycles busy;
  /// Parts of `busy`.
  Overheads overheads;
  std::array<Cycles, kStallNames.size()> stalled;

  UnitReport& operator+=(const UnitReport& other);
};

/// What each resource needs for the work at its peak rate, less what that work spent hidden in the
/// cycles of other operators.
struct LowerBound {
  std::array<double, kUnitCount> unit_cycles{};
  std::array<double, kPathCount> path_cycles{};
  /// The DMA engines and the parameter loader count as one, under `load`.
  std::array<Cycles, kUnitCount> hidden{};

  /// 0 for a unit that does not compute.
  [[nodiscard]] Cycles of(Unit unit) const;
  [[nodiscard]] Cycles bandwidth() const;
  [[nodiscard]] Cycles cycles() const;

  /// A sum is for the whole run, in which nothing is hidden.
  LowerBound& operator+=(const LowerBound& other);
};

/// An operator's share of a run, or the whole of it. `docs/run/reports.md` defines each figure.
struct Tally {
  Cycles compute;
  Cycles traffic;
  Cycles setup;
  int64_t instructions = 0;
  int64_t macs = 0;
  int64_t bytes_read = 0;
  int64_t bytes_written = 0;
  int64_t array_macs = 0;
  int64_t lanes_used = 0;
  Cycles vector_work;
  /// From its first fetch to the end of its last instruction.
  Cycles begin = kNever;
  Cycles end;
  LowerBound bound;
  Events events;
  std::array<UnitReport, kUnitCount> units;

  [[nodiscard]] Cycles cycles() const { return compute + traffic + setup; }
  [[nodiscard]] Cycles span() const { return std::max(end - begin, Cycles(0)); }
  [[nodiscard]] const UnitReport& unit(Unit which) const { return units.at(index_of(which)); }
  UnitReport& unit(Unit which) { return units.at(index_of(which)); }
  /// Of the array's peak if it uses the array, else of the vector unit's.
  [[nodiscard]] double utilisation(const Settings& machine) const;
  /// The name of a unit that computes, or "bandwidth", "latency", "setup" or "none".
  [[nodiscard]] std::string_view limit() const;

  Tally& operator+=(const Tally& other);
};

struct OperatorReport {
  OperatorDecl declared;
  Tally tally;
};

double milliseconds(Cycles cycles, const Settings& machine);

struct Report {
  Settings machine = default_settings();
  int64_t runs = 1;
  std::vector<OpenSize> open_sizes;
  int64_t near_loads = 0;
  int64_t far_loads = 0;
  std::vector<OperatorReport> operators;
  /// Only on request: an entry for each operator, which is empty if it computes no tensor.
  std::vector<std::optional<Accuracy>> accuracy;

  [[nodiscard]] Tally total() const;
  [[nodiscard]] Cycles cycles() const { return total().cycles(); }
  [[nodiscard]] double latency_ms() const { return milliseconds(cycles(), machine); }
  [[nodiscard]] Estimate energy() const { return energy_of(total().events, machine); }
  [[nodiscard]] Cycles idle(Unit unit) const;
  /// The one that is busy for longest.
  [[nodiscard]] Unit limiting_unit() const;
};

/// Equal reports give equal bytes.
std::string to_json(const Report& report);

/// For a terminal: a row for each operator, then the totals.
std::string to_table(const Report& report);

}  // namespace tilesim
