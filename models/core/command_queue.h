#pragma once

#include <deque>

#include "models/interfaces/commands.h"
#include "models/interfaces/status.h"

namespace tilesim {

/// The bounded queue from a core's sequencer to one of its units. An instruction takes room until
/// the unit takes it, and counts as unfinished until the unit retires it.
///
/// Passing through takes no time: what is put in a cycle can be taken in that cycle.
class CommandQueue : public sc_core::sc_module,
                     public CommandPutInterface,
                     public CommandGetInterface {
 public:
  sc_core::sc_port<StatusInterface> status{"status"};

  CommandQueue(const sc_core::sc_module_name& name, UnitId consumer, int64_t depth)
      : sc_module(name), producer_{consumer.core}, consumer_(consumer), depth_(depth) {}

  void clear();

  void put(DynamicInstruction& inst) override;
  Cycles drain(const DynamicInstruction& halt) override;
  void get(DynamicInstruction& inst) override;
  void retire(Cycles end) override;

 private:
  enum class Waiting : uint8_t { none, for_room, for_drain };

  void wake_producer(Waiting reason);

  UnitId producer_;
  UnitId consumer_;
  int64_t depth_;

  std::deque<DynamicInstruction> entries_;
  int64_t unfinished_ = 0;
  Cycles last_end_;
  Waiting producer_waits_ = Waiting::none;
  bool consumer_waits_ = false;
};

}  // namespace tilesim
