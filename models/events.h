#pragma once

// What the machine tells those who watch it. No SystemC is needed to listen.

#include "isa/semantics/semantics.h"

namespace tilesim {

/// One execution of one instruction. Members are filled in as it goes through the machine.
struct Job {
  int64_t number = 0;  // in the order of issue, from 0
  int64_t word = 0;    // its position in the code
  size_t owner = 0;    // its operator
  Unit unit = Unit::sequencer;
  Instruction instruction;  // with the base registers added in
  ParamBytes params{};

  Cycles fetched;
  Cycles issued;
  Cycles start;
  Cycles work_start;  // after the unit's pipeline has filled
  Cycles end;
  /// Only for a unit that computes.
  Cost cost;
  /// Bytes moved to or from external memory.
  int64_t traffic = 0;
};

/// Why a unit with an instruction in hand does nothing. Waveforms hold these numbers, so a new one
/// goes last.
enum class Stall : uint8_t { sequencer, load, matrix, vector, store, params, queue_full, halt };
inline constexpr auto kStallNames =
    std::to_array<std::string_view>({"wait_sequencer", "wait_load", "wait_matrix", "wait_vector",
                                     "wait_store", "params", "queue_full", "halt"});

constexpr Stall waiting_for(Unit queue) {
  constexpr std::array kWaits = {Stall::sequencer, Stall::load, Stall::matrix, Stall::vector,
                                 Stall::store};
  static_assert(kWaits.size() == kQueueCount);
  return kWaits.at(index_of(queue));
}

/// Listeners cannot change a run. The bytes that a job reads are those of its `Footprint`.
class Listener {
 public:
  virtual ~Listener() = default;

  /// The sequencer turns to the job, in the cycle `fetched`.
  virtual void on_fetch(const Job& /*job*/) {}
  /// It leaves the sequencer, in the cycle `issued`.
  virtual void on_issue(const Job& /*job*/) {}
  /// Its unit begins a tile instruction or a parameter load, in the cycle `start`.
  virtual void on_start(const Job& /*job*/) {}
  /// The end of any job that went to a queue has become known, which is never later than `end`.
  virtual void on_end(const Job& /*job*/) {}
  /// Just before `on_end`: the elements, in dense order, that land in `tile` when the job ends.
  virtual void on_write(const Job& /*job*/, const Tile& /*tile*/, ByteView /*elements*/) {}
  /// The job has been held up from `since` until the present cycle.
  virtual void on_stall(const Job& /*job*/, Unit /*unit*/, Stall /*cause*/, Cycles /*since*/,
                        Cycles /*now*/) {}
};

}  // namespace tilesim
