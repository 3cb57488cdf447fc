#pragma once

#include <string>
#include <vector>

#include "isa/program/program.h"
#include "isa/timing/route.h"
#include "models/interfaces/events.h"
#include "sim/observe/report/accuracy.h"
#include "sim/observe/report/estimates.h"
#include "sim/observe/report/tokens.h"

namespace tilesim {

struct UnitReport {
  Cycles busy;
  /// Parts of `busy`.
  Overheads overheads;
  PerStall<Cycles> stalled;

  [[nodiscard]] Cycles idle_in(Cycles run) const;
  UnitReport& operator+=(const UnitReport& other);
};

/// What each resource needs for the work at its peak rate, less what that work spent hidden in the
/// cycles of other operators.
struct LowerBound {
  PerUnit<double> unit_cycles{};
  std::array<double, kPathCount> path_cycles{};
  /// For the lines that pass between a cache and the memory.
  double miss_cycles = 0;
  PerUnit<Cycles> hidden_work{};
  /// All units that use external memory count as one.
  Cycles hidden_traffic;
  /// A DRAM or a cache answers writes before it does them, so bandwidth bounds no more than was
  /// taken.
  std::optional<Cycles> longest_traffic;

  /// 0 for a unit that does not compute.
  [[nodiscard]] Cycles of(Unit unit) const;
  /// Hidden or not.
  [[nodiscard]] Cycles busiest_path() const;
  [[nodiscard]] Cycles bandwidth() const;
  [[nodiscard]] Cycles cycles() const;

  /// A sum is for the whole run, in which nothing is hidden.
  LowerBound& operator+=(const LowerBound& other);
  /// For a sum that is still only a part of the run.
  void add_hidden(const LowerBound& other);
};

/// An operator's share of a run, or the whole of it. `docs/run/reports.md` defines each figure.
struct OperatorStats {
  Cycles compute;
  Cycles traffic;
  Cycles setup;
  int64_t instructions = 0;
  int64_t macs = 0;
  int64_t bytes_read = 0;
  int64_t bytes_written = 0;
  /// From its first fetch to the end of its last instruction.
  Cycles begin = kNever;
  Cycles end;
  LowerBound bound;
  Events events;
  /// With several cores, the mean of them all.
  PerUnit<UnitReport> units;
  /// Only with several cores.
  std::vector<Cycles> cycles_by_core;

  [[nodiscard]] Cycles cycles() const { return compute + traffic + setup; }
  [[nodiscard]] Cycles span() const { return std::max(end - begin, Cycles(0)); }
  [[nodiscard]] const UnitReport& unit(Unit which) const { return units.at(index_of(which)); }
  UnitReport& unit(Unit which) { return units.at(index_of(which)); }
  /// Of the peak of the first unit in the table that computes anything for it.
  [[nodiscard]] double utilisation(const UnitTable& table, const Settings& machine) const;
  /// The name of a unit that computes, or "bandwidth", "latency", "setup" or "none".
  [[nodiscard]] std::string_view limit(const UnitTable& table) const;

  OperatorStats& operator+=(const OperatorStats& other);
};

struct OperatorReport {
  OperatorDecl declared;
  OperatorStats stats;
};

double milliseconds(Cycles cycles, const Settings& machine);

/// What one of an Ethos-U's ports has carried, as its performance counters would give it.
struct PortBeats {
  int64_t read = 0;
  int64_t written = 0;
};

struct Report {
  Settings machine = default_settings();
  /// The Ethos-U that ran, unless our own core did.
  std::optional<NpuModel> npu;
  std::array<PortBeats, 2> beats;
  /// One for each call of the operators that Vela left to the CPU. No other figure includes them.
  std::vector<Report> cpu_calls;
  UnitTable units;
  /// The report is of the first of its runs, or of all its steps together.
  int64_t runs = 1;
  int64_t steps = 1;
  std::vector<OpenSize> open_sizes;
  ModelCut cut;
  int64_t near_loads = 0;
  int64_t far_loads = 0;
  std::vector<OperatorReport> operators;
  /// With several cores, the totals of each until its halt.
  std::vector<OperatorStats> cores;
  MemoryStats memories;
  /// Only a compiled program has them.
  std::vector<GroupDecl> groups;
  int64_t peak_scratchpad_bytes = 0;
  int64_t peak_memory_bytes = 0;
  std::optional<TokenFigures> tokens;
  /// Only on request: an entry for each operator, which is empty if it computes no tensor.
  std::vector<std::optional<Accuracy>> accuracy;

  /// Adds a later step of the same sequence, row by row. Groups belong to one program, and go.
  void append(const Report& step);

  [[nodiscard]] OperatorStats total() const;
  [[nodiscard]] OperatorStats total(const GroupDecl& group) const;
  [[nodiscard]] Cycles cycles() const { return total().cycles(); }
  [[nodiscard]] double latency_ms() const { return milliseconds(cycles(), machine); }
  [[nodiscard]] Estimate energy(const OperatorStats& part) const {
    return energy_of(part.events, part.cycles(), units, machine);
  }
  [[nodiscard]] Estimate energy() const { return energy(total()); }
  [[nodiscard]] Estimate area() const { return area_of(units, machine); }
  [[nodiscard]] Cycles idle(Unit unit) const { return total().unit(unit).idle_in(cycles()); }
  /// The one that is busy for longest.
  [[nodiscard]] const UnitInfo& limiting_unit() const;
};

/// Equal reports give equal bytes.
std::string to_json(const Report& report);

/// What the rows of a table stand for. A layer is the operators whose names agree up to a number.
enum class RowGrouping : uint8_t { op, layer };
inline constexpr std::array<std::string_view, 2> kRowGroupingNames = {"op", "layer"};

/// For a terminal: a row for each operator or group of them, then the totals.
std::string to_table(const Report& report, std::optional<RowGrouping> grouping = {});
/// For a terminal. Empty if the report has no accuracy.
std::string accuracy_table(const Report& report);

}  // namespace tilesim
