// The listeners, on the events of a core whose units are not ours.

#include <nlohmann/json.hpp>

#include "isa/assembly/assembler.h"
#include "isa/encoding/codec.h"
#include "sim/observe/debug/instruction_log.h"
#include "sim/observe/html/run_page.h"
#include "sim/observe/report/cycle_attribution.h"
#include "sim/observe/trace/trace.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

using testing::Not;

/// Its unit that computes has the number of our load engine.
constexpr Unit kEngine{1};

UnitTable other_units() {
  const Datapath datapath{
      .bound_key = "engine",
      .overheads = {{"warm_up", &Overheads::fill_and_drain}},
      .cycles_at_peak = [](const Activity& done,
                           const Settings&) { return static_cast<double>(done.macs) / 10; },
      .energy_uj = [](const Activity& done,
                      const Settings&) { return static_cast<double>(done.macs) / 4; },
      .area_mm2 = [](const Settings&) { return 1.5; }};
  return UnitTable({{Unit{0}, "processor", "command processor", UnitRole::sequencer},
                    {kEngine, "engine", "MAC engine", UnitRole::compute, datapath}});
}

class OtherCore : public testing::Test {
 protected:
  /// One instruction is fetched in 0-3, starts up in 3-5 and works in 5-19. The halt ends at 20.
  void play(Listener& listener) const {
    DynamicInstruction work{.unit = kEngine,
                            .role = UnitRole::compute,
                            .decoded = decode(program.code),
                            .issued = Cycles(3),
                            .start = Cycles(3),
                            .work_start = Cycles(5),
                            .end = Cycles(19),
                            .cost = {.work = Cycles(14), .bound = 10, .macs = 100}};
    DynamicInstruction halt{.number = 1,
                            .word = std::ssize(program.code) - 1,
                            .decoded = {Opcode::halt},
                            .fetched = Cycles(3),
                            .issued = Cycles(20)};
    listener.on_begin(other_units());
    listener.on_fetch(work);
    listener.on_issue(work);
    listener.on_fetch(halt);
    listener.on_start(work);
    listener.on_end(work);
    listener.on_stall(halt, Unit{0}, waiting_for(kEngine), Cycles(3), Cycles(19));
    listener.on_issue(halt);
  }
  std::string text_of(Inspector& inspector) {
    play(inspector);
    inspector.after_run({});
    return std::exchange(written, {});
  }
  [[nodiscard]] Report report() const {
    CycleAttribution attribution(program, machine());
    play(attribution);
    return attribution.report();
  }

  Program program = assemble("vfill 0, 0, [8]\nhalt");
  std::string written;
  TextSink sink = [this](std::string_view text) { written += text; };
};

TEST_F(OtherCore, TheReportFollowsItsTable) {
  const auto json = nlohmann::json::parse(to_json(report()));
  EXPECT_EQ(json["compute_cycles"], 14);
  EXPECT_EQ(json["utilisation"], 10.0 / 20);
  EXPECT_EQ(json["limited_by"], "engine");
  EXPECT_EQ(json["lower_bound"]["engine"], 10);
  EXPECT_EQ(json["energy_uj_by_part"]["engine"], 25);
  EXPECT_EQ(json["area_mm2_by_part"]["engine"], 1.5);
  EXPECT_EQ(json["units"].size(), 2);
  EXPECT_EQ(json["units"]["engine"]["overhead_cycles"], nlohmann::json({{"warm_up", 2}}));
  EXPECT_EQ(json["units"]["processor"]["stalled_cycles"]["wait_engine"], 16);
  EXPECT_THAT(to_table(report()), HasSubstr("limited by: MAC engine, busy in 80.0%"));
}

TEST_F(OtherCore, TracesAndTheLogNameOnlyItsUnits) {
  InstructionLog log(program, sink);
  for (const std::string& text : {text_of(log), text_of(*chrome_trace(program, machine(), sink)),
                                  text_of(*vcd_trace(program, machine(), sink))}) {
    EXPECT_THAT(text, AllOf(HasSubstr("processor"), HasSubstr("wait_engine"),
                            Not(HasSubstr("sequencer")), Not(HasSubstr("wait_load"))));
  }
}

TEST_F(OtherCore, ThePageGetsItsTable) {
  RunRecorder recorder(program);
  text_of(recorder);
  EXPECT_THAT(run_page({}, program, report(), recorder.recording()),
              HasSubstr(R"({"key":"engine","title":"MAC engine","role":"compute"}])"));
}

}  // namespace
}  // namespace tilesim::test
