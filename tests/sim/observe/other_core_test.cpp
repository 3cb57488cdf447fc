// The listeners, on the events of a core whose units are not ours.

#include <nlohmann/json.hpp>

#include "isa/assembly/assembler.h"
#include "isa/base/text.h"
#include "isa/encoding/codec.h"
#include "isa/ethosu/operation.h"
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
  RunPage page(program, machine());
  std::vector<Inspector*> inspectors;
  page.add_inspectors(inspectors);
  for (Inspector* inspector : inspectors) text_of(*inspector);
  EXPECT_THAT(page.text({}, report(), to_json(report()), 1),
              HasSubstr(R"({"key":"engine","title":"MAC engine","role":"compute"}])"));
}

class NpuEvents : public OtherCore {
 protected:
  /// Two streams have an operation at word 4. The first is issued at 2, and the engine works on it
  /// in 3-6 and 8-15. The second is issued at 10, and has the engine in 15-16.
  std::string heard_by(Inspector& inspector) {
    const DynamicInstruction first{.word = 4, .operation = &add_, .issued = Cycles(2)};
    const DynamicInstruction second{.number = 1,
                                    .word = 4,
                                    .owner = 1,
                                    .operation = &copy_,
                                    .fetched = Cycles(9),
                                    .issued = Cycles(10)};
    const auto work = [&](DynamicInstruction inst, int64_t start, int64_t end) {
      inst.unit = kEngine;
      inst.role = UnitRole::compute;
      inst.start = Cycles(start);
      inst.end = Cycles(end);
      inspector.on_start(inst);
      inspector.on_end(inst);
      return inst;
    };
    inspector.on_begin(other_units());
    inspector.on_fetch(first);
    inspector.on_issue(first);
    const DynamicInstruction held = work(first, 3, 6);
    inspector.on_stall(held, kEngine, Stall::queue_full, Cycles(6), Cycles(8));
    inspector.on_fetch(second);
    inspector.on_issue(second);
    inspector.on_retire(work(first, 8, 15));
    inspector.on_retire(work(second, 15, 16));
    inspector.after_run({});
    return std::exchange(written, {});
  }

  ethosu::Operation add_{.code = ethosu::Code::elementwise,
                         .action = ethosu::Kernel{.function = ethosu::Function::add}};
  ethosu::Operation copy_{.code = ethosu::Code::dma_start,
                          .action = ethosu::Transfer{.run_bytes = 48}};
  Program rows_{.operators = {{"sum", "ADD"}, {"copy", "DMA"}}};
};

TEST_F(NpuEvents, TheLogHasALineFromTheFirstStretchToTheRetirement) {
  InstructionLog log(rows_, sink);
  EXPECT_THAT(heard_by(log),
              testing::ContainsRegex("processor +2 +3 +15  queued=1,queue_full=2 +add [^\n]*\n"
                                     " +1 +4 +- +processor +10 +15 +16  queued=5 +copy "));
}

TEST_F(NpuEvents, ATraceHasEachStretchUnderItsOwnOperation) {
  const auto trace = nlohmann::json::parse(heard_by(*chrome_trace(rows_, machine(), sink)));
  std::vector<std::string> stretches;
  Ints unfinished;
  for (const auto& event : trace["traceEvents"]) {
    const auto& args = event["args"];
    if (event["name"] == "processor, queue") unfinished.push_back(args["instructions"]);
    if (!args.contains("instruction")) continue;
    const std::string name = event["name"];
    EXPECT_THAT(args["instruction"].get<std::string>(), testing::StartsWith(name));
    stretches.push_back(fmt::format("{} {}+{}", name, args["begin"].dump(), args["cycles"].dump()));
  }
  EXPECT_THAT(stretches, testing::ElementsAre("add 3+3", "add 8+7", "copy 15+1"));
  EXPECT_EQ(unfinished, (Ints{1, 2, 1, 0}));
}

TEST_F(NpuEvents, AWaveformWaitsForStretchesThatAreToldLate) {
  const std::string waveform = heard_by(*vcd_trace(rows_, machine({"clock_mhz=1000"}), sink));
  Ints cycles;
  for (const std::string_view line : pieces(waveform, '\n')) {
    if (line.starts_with('#')) cycles.push_back(parse_integer(line.substr(1)).value() / 1000);
  }
  EXPECT_EQ(cycles, (Ints{0, 2, 3, 6, 8, 9, 10, 15, 16}));
}

TEST_F(NpuEvents, ThePageListsEachOperationWithItsBusiestUnit) {
  RunRecorder recorder(rows_);
  heard_by(recorder);
  ASSERT_EQ(recorder.recording().by_key.size(), 2);
  const RunRecorder::Executions& first = recorder.recording().by_key.at(0);
  EXPECT_EQ(first.unit, kEngine);
  EXPECT_EQ(first.cycles.busy, 10);
  EXPECT_EQ(first.cycles.stalled, 2);
}

TEST_F(OtherCore, AnNpusLongTableIsSummedAndItsCpuIsListedApart) {
  Report npu = report();
  npu.operators[0].declared = {"row", "CONV"};
  npu.cpu_calls = {npu};
  npu.npu = NpuModel::u65_512;
  npu.beats = {{{1000, 2}, {3, 4}}};
  npu.operators.resize(100, npu.operators[0]);
  npu.operators[7].declared.op = "ADD";
  npu.operators[50].stats.setup += Cycles(500);
  EXPECT_THAT(to_table(npu),
              AllOf(testing::ContainsRegex("\nCONV +99 +2,480 +99.2% +#50\nADD +1 +20 +0.8% +#7\n"),
                    testing::ContainsRegex("left to the CPU[^\n]*\nrow +CONV +20\n"),
                    HasSubstr("core: ethos-u65-512\n"
                              "memory: tensors and weights behind AXI1, as in Dedicated_Sram\n"
                              "beats of 16 bytes: AXI0 1,000 read, 2 written; "
                              "AXI1 3 read, 4 written")));
  const auto json = nlohmann::json::parse(to_json(npu));
  EXPECT_EQ(json["cycles"], 2500);
  EXPECT_EQ(json["cpu_operators"].dump(), R"([{"cycles":20,"name":"row","op":"CONV"}])");
  EXPECT_EQ(json["beats"].dump(),
            R"({"axi0":{"read":1000,"written":2},"axi1":{"read":3,"written":4}})");
}

}  // namespace
}  // namespace tilesim::test
