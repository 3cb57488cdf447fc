#pragma once

#include <deque>
#include <map>

#include "sim/observe/debug/inspector.h"

namespace tilesim {

/// A stretch of one unit's time, from `begin` up to `end`. Those of one unit never overlap.
struct Slice {
  Unit unit;
  Cycles begin;
  Cycles end;
  /// Empty while the unit is busy.
  std::optional<Stall> stall;
  size_t core = 0;

  [[nodiscard]] UnitId unit_id() const { return {core, unit}; }
  [[nodiscard]] Cycles length() const { return end - begin; }
};

/// Cuts each unit's time into the slices that the report counts as busy or stalled. An instruction
/// that overlaps the one before it gets the cycles from that one's end.
class Slicer : public Inspector {
 public:
  void on_begin(const UnitTable& units) override { units_ = units; }
  void on_fetch(const DynamicInstruction& inst) override;
  void on_issue(const DynamicInstruction& inst) override;
  void on_end(const DynamicInstruction& inst) override;
  void on_stall(const DynamicInstruction& inst, Unit unit, Stall cause, Cycles since,
                Cycles now) override;
  void on_retire(const DynamicInstruction& inst) override;

 protected:
  /// In order of time for each unit, but not among units.
  virtual void on_slice(const DynamicInstruction& inst, const Slice& slice) = 0;
  /// For each `signal` and its `wait`: the last slice before the one, and the first busy slice
  /// after the other. Both have been told of.
  virtual void on_link(const Slice& /*from*/, const Slice& /*to*/) {}
  /// The unit has one unfinished instruction more, or one fewer. An Ethos-U's operations are all
  /// the sequencer's, since no other unit has them to itself.
  virtual void on_unfinished(UnitId /*unit*/, Cycles /*at*/, int64_t /*change*/) {}

  [[nodiscard]] const UnitTable& units() const { return units_; }
  /// Nothing that is still to be told happens before this cycle.
  [[nodiscard]] Cycles horizon() const;

 private:
  struct Track {
    Cycles busy_until;
    std::optional<Slice> last;
    /// The origins of the links that end at its next busy slice.
    std::vector<Slice> awaited;
    /// When each of its unfinished instructions was issued.
    std::deque<Cycles> issued;
  };

  struct Core {
    PerUnit<Track> tracks;
    Cycles sequenced;
  };

  Track& track(UnitId id) { return cores_[id.core].tracks.at(index_of(id.unit)); }
  /// On the instruction's core.
  void add(const DynamicInstruction& inst, Slice slice);
  void sequence_until(const DynamicInstruction& inst, Cycles moment);
  void pair_up(const DynamicInstruction& inst);

  UnitTable units_;
  /// Those that have fetched anything, which all do in the same cycle.
  std::map<size_t, Core> cores_;
  /// When each of an Ethos-U's unfinished operations was issued, by its number.
  std::map<int64_t, Cycles> unretired_;
  std::map<SyncCounter, std::deque<std::optional<Slice>>> signals_;
};

}  // namespace tilesim
