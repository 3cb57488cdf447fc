#include "sim/runtime/session.h"
#include "tests/support/sanitized.h"
#include "tests/support/small_models.h"

namespace tilesim::test {
namespace {

using ::testing::Not;

const std::string kRoom =
    ".input x, int8, [64]\n"
    ".buffer spill, 64, space=memory\n"
    ".buffer a, 64\n"
    ".buffer b, 64\n";  // code starts in line 5
const std::string kLoad = "load dst=a, src=x, shape=[64]\n";
const std::string kCopy = "vconvert dst=b, src=a, shape=[64]\n";
/// Keeps the sequencer busy for far longer than any of these instructions takes.
const std::string kDelay = "li r9, 2000\nspin: loop r9, spin\n";

TEST(Races, NameBothInstructionsTheirLinesAndOperatorsTheBytesAndTheTensor) {
  EXPECT_THAT(
      findings_of(kRoom + ".operator fetch\n" + kLoad +
                  ".operator copy\nvconvert dst=b, src=a + 16, shape=[8]"),
      one_finding(
          "race: bytes 0x10 to 0x17 of the scratchpad, in buffer 'a'",
          "written by #0, moving input 'x', at word 0 (kernel.s:6) of operator 'fetch': load",
          "read by #1 at word 12 (kernel.s:8) of operator 'copy': vconvert"));
}

TEST(Races, AreFoundWhenTheTimingHidesThem) {
  EXPECT_THAT(findings_of(kRoom + kLoad + kDelay + kCopy), one_finding("race"));
  EXPECT_EQ(findings_of(kRoom + kLoad + then("load", "vector") + kDelay + kCopy), kClean);
}

TEST(Races, AReadThatComesFirstIsARaceRatherThanAReadOfUnwrittenBytes) {
  EXPECT_THAT(findings_of(kRoom + kCopy + kDelay + kLoad), one_finding("race", "read by #0"));
}

TEST(Races, OverwritingWhatIsStillReadOrWrittenIsOne) {
  const std::string start = kRoom + kLoad + then("load", "vector") + kCopy;
  EXPECT_THAT(findings_of(start + kDelay + kLoad), one_finding("race", "read by #3"));
  EXPECT_EQ(findings_of(start + then("vector", "load") + kLoad), kClean);
  EXPECT_THAT(findings_of(kRoom + kLoad + kDelay + "vfill dst=a + 63, shape=[1], value=0"),
              one_finding("race: bytes 0x3f to 0x3f", "written by #0"));
}

TEST(Races, AWriteHasToFollowTheReadersOfEveryQueue) {
  const std::string readers = kRoom + kLoad + then("load", "vector") + then("load", "store") +
                              "store dst=spill, src=a, shape=[64]\n" + kDelay + kCopy +
                              then("vector", "load");
  EXPECT_THAT(findings_of(readers + kLoad), one_finding("the store and the load queue"));
  EXPECT_EQ(findings_of(readers + then("store", "load") + kLoad), kClean);
}

TEST(Races, InterleavedTilesAreNone) {
  const auto with_second_at = [](int offset) {
    return findings_of(
        fmt::format("{}load dst=a, src=x, shape=[16], dst_strides=[4]\n"
                    "vfill dst=a + {}, shape=[15], dst_strides=[4], type=int16, value=0",
                    kRoom, offset));
  };
  EXPECT_EQ(with_second_at(1), kClean);
  EXPECT_EQ(with_second_at(2), kClean);
  EXPECT_THAT(with_second_at(3), one_finding("race: bytes 0x4 to 0x3c"));
}

TEST(Races, OrderPassesThroughOtherQueuesAndTheSequencer) {
  EXPECT_EQ(findings_of(kRoom + kLoad + then("load", "matrix") + then("matrix", "vector") + kCopy),
            kClean);
  EXPECT_EQ(findings_of(kRoom + kLoad + then("load", "sequencer") + kCopy), kClean);
  EXPECT_THAT(
      findings_of(kRoom + kLoad + then("matrix", "vector") + then("load", "matrix") + kCopy),
      one_finding("race"));
  EXPECT_THAT(findings_of(kRoom + kLoad + then("sequencer", "vector") + kCopy),
              one_finding("race"));
}

TEST(Races, AWaitTakesTheOldestSignalOfItsOwnCounter) {
  const std::string signal = "signal from=load, to=vector\n";
  const std::string wait = "wait from=load, to=vector\n";
  EXPECT_THAT(findings_of(kRoom + signal + kLoad + signal + kDelay + wait + kCopy),
              one_finding("race"));
  EXPECT_EQ(findings_of(kRoom + signal + kLoad + signal + wait + wait + kCopy), kClean);
  EXPECT_EQ(findings_of(kRoom + wait + kCopy + kLoad + signal), kClean);
  EXPECT_EQ(
      findings_of(kRoom + "signal from=load, to=vector, flag=1\n" + kLoad + signal + wait + kCopy),
      kClean);
}

TEST(Races, AFullQueueOrdersNothing) {
  EXPECT_THAT(findings_of(kRoom + "vfill dst=a, shape=[64], value=0\n" +
                              "li r1, 9\nmore: vfill dst=b, shape=[64], value=0\nloop r1, more\n" +
                              "store dst=spill, src=a, shape=[64]",
                          {"sequencer.queue_depth=1"}),
              one_finding("race"));
}

TEST(Races, AreFoundInExternalMemory) {
  const std::string stored =
      kRoom + kLoad + then("load", "store") + "store dst=spill, src=a, shape=[64]\n" + kDelay;
  const std::string back = "load dst=b, src=spill + 8, shape=[8]";
  EXPECT_THAT(findings_of(stored + back),
              one_finding("race: bytes 0x48 to 0x4f of the memory, in buffer 'spill'"));
  EXPECT_EQ(findings_of(stored + then("store", "load") + back), kClean);
}

TEST(Races, AParameterLoadIsOrderedOnlyThroughTheSequencer) {
  const std::string start = kRoom + ".block p, sign\nli r1, p\n" +
                            "vfill dst=a, shape=[64], value=0" + then("vector", "store");
  const std::string store = "store dst=p, src=a, shape=[4]\n";
  const std::string fetch = "pload.far p1, r1, bytes=4\n";
  const std::string use = "vsign dst=b, src=a, shape=[4], params=p1\n";
  EXPECT_THAT(findings_of(start + store + kDelay + fetch),
              one_finding("race", "in block 'p'", "the store and the params queue"));
  EXPECT_EQ(findings_of(start + store + then("store", "sequencer") + fetch), kClean);
  EXPECT_THAT(findings_of(start + fetch + kDelay + store), one_finding("race"));
  EXPECT_EQ(findings_of(start + fetch + use + store), kClean);
}

TEST(Races, AnIndexedLoadReadsItsIndicesAndTheEntriesThatTheySelect) {
  const auto with_index = [](int index, const std::string& order) {
    return findings_of(fmt::format(
        "{}{}{}store dst=spill, src=a, shape=[16]{}"
        "store dst=spill + 16, src=a, shape=[16]\n"
        "vfill dst=b, shape=[1], type=int32, value={}\n{}{}"
        "load.indexed dst=b + 16, src=spill, indices=b, shape=[1, 1, 16], entries=4, "
        "index_type=int32",
        kRoom, kLoad, then("load", "store"), then("store", "load"), index, order, kDelay));
  };
  EXPECT_EQ(with_index(0, then("vector", "load")), kClean);
  EXPECT_THAT(with_index(0, ""), one_finding("race", "in buffer 'b'"));
  EXPECT_THAT(with_index(1, then("vector", "load")), one_finding("race", "in buffer 'spill'"));
  EXPECT_THAT(with_index(2, then("vector", "load")), one_finding("read of unwritten bytes"));
}

TEST(Findings, RepeatsAreCountedAndOnlyTheFirstTenAreShown) {
  EXPECT_THAT(findings_of(kRoom + kLoad + "li r1, 1500\nmore: " + kCopy + "loop r1, more"),
              one_finding("the first of 1,500 times"));
  std::string many = kRoom + kLoad;
  for (int i = 0; i < 1100; ++i) many += kCopy;
  EXPECT_THAT(findings_of(many), AllOf(HasSubstr("over 1000 findings; these are the first 10"),
                                       HasSubstr("read by #10 "), Not(HasSubstr("read by #11 "))));
}

TEST(Findings, ComeWithTheFaultThatTheyLedTo) {
  EXPECT_THAT(findings_of(kRoom + kLoad + "vlookup dst=b, src=a, table=a, shape=[1], entries=4"),
              AllOf(HasSubstr("race"), HasSubstr("then the run faulted: bad operand")));
}

Program shapes_model(const Changes& changes) {
  return Session::load(read_source(source_path("examples/shapes/model.tflite")), {{{}, changes}})
      .program();
}

/// Its tensors go through external memory, and the sum has two sources.
Program residual_model() {
  Model model;
  const TensorType type = quantized(DataType::int8, {12, 100}, 0.1F);
  const TensorId x = model.input(type);
  const TensorId sum = model.node("ADD", {model.node("ABS", {x}, type), x}, type);
  add_reduction(model, "MEAN", sum, {0}, {0.1F});
  return model.compile({"scratchpad.size=1400"});
}

/// Returns how many of the deletions are found.
int expect_each_deleted_wait_found_or_harmless(const Program& whole) {
  const std::vector<Changes> timings = {{},
                                        {"memory.latency=3000", "sequencer.queue_depth=64"},
                                        {"memory.latency=0", "vector.lanes=1"},
                                        {"memory.latency=0", "matrix.rows=1", "matrix.cols=1"},
                                        {"memory.bytes_per_cycle=1", "vector.lanes=256"},
                                        {"sequencer.queue_depth=1"}};
  const std::vector<Array> expected = run_program(whole, {}).outputs;
  EXPECT_EQ(findings_of(whole), kClean);
  int found = 0;
  int64_t word = 0;
  for (const Instruction& instruction : instructions_of(whole)) {
    const int64_t at = std::exchange(word, word + encoding_of(instruction.opcode).words);
    if (instruction.opcode != Opcode::wait) continue;
    Program broken = whole;
    broken.code[at] = static_cast<Word>(Opcode::nop);
    if (findings_of(broken).starts_with("the sanitizer has")) {
      ++found;
      continue;
    }
    for (const Changes& timing : timings) {
      broken.settings = MachineChoice{{}, timing}.applied_to(whole.settings);
      EXPECT_EQ(run_program(broken, {}).outputs, expected) << "word " << at << ", " << join(timing);
    }
  }
  return found;
}

TEST(Races, DeletingAnyWaitOfACompiledProgramIsFoundOrHarmless) {
  EXPECT_GT(expect_each_deleted_wait_found_or_harmless(shapes_model({})), 10);
  EXPECT_GT(expect_each_deleted_wait_found_or_harmless(
                shapes_model({"scratchpad.size=8KiB", "matrix.depthwise=false"})),
            10);
  EXPECT_GT(expect_each_deleted_wait_found_or_harmless(residual_model()), 5);
}

TEST(Sanitizer, ChangesNeitherValuesNorCycles) {
  const Program program = shapes_model({"scratchpad.size=4KiB"});
  const RunResult plain = run_program(program, {});
  const RunResult watched = run_program(program, {}, {.sanitize = true});
  EXPECT_EQ(watched.outputs, plain.outputs);
  EXPECT_EQ(to_json(watched.report), to_json(plain.report));
}

TEST(Sanitizer, FindsNothingInTheExampleKernels) {
  for (const std::string name : {"abs", "conv", "matmul"}) {
    EXPECT_EQ(findings_of(read_text(source_path("examples/kernels/" + name + ".s"))), kClean);
  }
}

}  // namespace
}  // namespace tilesim::test
