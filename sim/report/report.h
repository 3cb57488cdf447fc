#pragma once

#include <string>
#include <vector>

#include "isa/program/program.h"
#include "models/events.h"
#include "sim/report/accuracy.h"

namespace tilesim {

/// An operator's share of a run, or the whole of it. `docs/reports.md` defines each figure.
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

  [[nodiscard]] Cycles cycles() const { return compute + traffic + setup; }
  /// Of the array's peak if it uses the array, else of the vector unit's.
  [[nodiscard]] double utilisation(const Settings& machine) const;
  Tally& operator+=(const Tally& other);
};

struct OperatorReport {
  OperatorDecl declared;
  Tally tally;
};

struct UnitReport {
  Cycles busy;
  std::array<Cycles, kStallNames.size()> stalled;
};

struct Report {
  Settings machine = default_settings();
  int64_t runs = 1;
  int64_t near_loads = 0;
  int64_t far_loads = 0;
  std::vector<OperatorReport> operators;
  std::array<UnitReport, kUnitCount> units;
  /// Only on request: an entry for each operator, which is empty if it computes no tensor.
  std::vector<std::optional<Accuracy>> accuracy;

  [[nodiscard]] Tally total() const;
  [[nodiscard]] Cycles cycles() const { return total().cycles(); }
  [[nodiscard]] double latency_ms() const;
  [[nodiscard]] Cycles idle(Unit unit) const;
  /// The one that is busy for longest.
  [[nodiscard]] Unit limiting_unit() const;
};

/// Equal reports give equal bytes.
std::string to_json(const Report& report);

/// For a terminal: a row for each operator, then the totals.
std::string to_table(const Report& report);

}  // namespace tilesim
