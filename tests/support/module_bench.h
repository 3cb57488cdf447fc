#pragma once

// Stubs for the ports of one module, so that it can be tested alone.

#include "sim/runtime/simulation_context.h"

#include <deque>
#include <map>

#include "models/interfaces/commands.h"
#include "models/interfaces/memory.h"
#include "models/interfaces/scratchpad.h"
#include "models/interfaces/unit_module.h"
#include "tests/support/common.h"

namespace tilesim::test {

using Lines = std::vector<std::string>;

/// A cycle is a nanosecond.
Clock bench_clock();
int64_t cycle();
void wait_until(int64_t moment);

/// The instructions of some lines of assembly, as a sequencer would issue them.
std::vector<DynamicInstruction> issued(std::string_view code);

struct StubStatus : StatusInterface {
  [[nodiscard]] Cycles now() const override { return Cycles(cycle()); }
  [[nodiscard]] Cycles deadline() const override { return limit; }
  [[nodiscard]] bool ended() const override { return halted_at.has_value(); }
  [[nodiscard]] const sc_core::sc_event& default_event() const override { return end; }
  void sleep_until(Cycles moment) override { wait_until(moment.count); }
  void block(UnitId unit, const WaitReason& /*reason*/) override { sc_core::wait(wakeups[unit]); }
  void wake(UnitId unit) override { wakeups[unit].notify(); }
  void begin_activity() override { ++activities; }
  void end_activity() override { --activities; }
  void halt() override;
  void fail(const DynamicInstruction& inst, std::exception_ptr error) override;

  Cycles limit{1'000'000};
  std::optional<int64_t> halted_at;
  /// "word 3: the message"
  std::string fault;
  int activities = 0;
  sc_core::sc_event end;
  std::map<UnitId, sc_core::sc_event> wakeups;
};

struct StubSync : SyncInterface {
  void signal(const SyncCounter& /*counter*/, Cycles at) override { signals.push_back(at.count); }
  void acquire(const SyncCounter& /*counter*/, const DynamicInstruction& /*inst*/) override {
    wait_until(available_at);
  }

  Ints signals;
  int64_t available_at = 0;
};

/// Has all of the code ready from cycle 0.
struct StubCommands : CommandGetInterface {
  explicit StubCommands(std::string_view code) : queue(issued(code)) {}
  void get(DynamicInstruction& inst) override;
  void retire(Cycles end) override { ends.push_back(end.count); }

  std::vector<DynamicInstruction> queue;
  Ints taken;
  Ints ends;
  sc_core::sc_event never;
};

/// Writes are visible at once, and the cycles at which they should land are noted.
struct StubScratchpad : ScratchpadInterface {
  [[nodiscard]] const Settings::Scratchpad& geometry() const override { return banks; }
  void check(const Footprint& tiles) const override { check_footprint(tiles, std::ssize(bytes)); }
  ByteView read() override { return bytes; }
  Bytes allocate(int64_t size) override { return Bytes(size); }
  void write(const DynamicInstruction& writer, const Tile& tile, Bytes elements) override;
  void add_snooper(LineSnooper& added) override { snooper = &added; }

  Settings::Scratchpad banks = default_settings().scratchpad;
  Bytes bytes = Bytes(1 << 16);
  Ints landings;
  LineSnooper* snooper = nullptr;
};

/// Takes 16 bytes a cycle, and ends a transfer 20 cycles after its last request. Each byte holds
/// the low byte of its address at first.
struct StubMemory : MemoryInterface {
  StubMemory();
  std::optional<Cycles> transfer(const Transfer& transfer, TransferListener& told) override;
  void commit(const Tile& tile, Cycles /*end*/, Bytes& elements) override {
    scatter(tile, elements, bytes);
  }

  Bytes bytes = Bytes(1 << 16);
  Ints first_requests;
  /// If not, the test gives the ends to the listener.
  bool knows_ends = true;
  TransferListener* listener = nullptr;
};

/// A kernel of its own, and what every unit needs. Modules are declared after it.
class Bench : private SimulationContext, private Listener {
 public:
  /// Runs `action` on a thread of its own, from that cycle.
  static void at(int64_t moment, std::function<void()> action);
  /// Until nothing more happens.
  static void run();
  /// Binds the unit's `status` and `sync`, and runs it from cycle 0.
  void run(UnitModule& unit);

  StubStatus status;
  StubSync sync;
  Program program;
  /// "wait_load 3-9"
  Lines stalls;

 private:
  void on_stall(const DynamicInstruction& inst, Unit unit, Stall cause, Cycles since,
                Cycles now) override;

  RunOptions options_{.listeners = {this}};
};

}  // namespace tilesim::test
