#include "isa/assembly/assembler.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

std::string fault_of(std::string_view text, const RunOptions& options = {}) {
  return error_of<Fault>([&] { run_program(assemble(text, {"k.s"}), {}, {options}); });
}

TEST(Faults, AnIllegalWordFaultsOnlyIfReached) {
  EXPECT_THAT(fault_of("nop\n.word 0xDEADBEEF\nhalt"),
              AllOf(HasSubstr("illegal instruction in cycle 1"),
                    HasSubstr("word 1 (k.s:2) of operator 'main': .word 0xdeadbeef")));
  EXPECT_EQ(run_text("halt\n.word 0").report.cycles().count, 1);
}

TEST(Faults, BadAddressesNameTheInstructionAndTheBytes) {
  EXPECT_THAT(fault_of("nop\nvfill 256KiB - 4, 0, [5]\nnop\nhalt"),
              AllOf(HasSubstr("bad address"), HasSubstr("writes bytes 0x3fffc to 0x40000"),
                    HasSubstr("(k.s:2) of operator 'main': vfill")));
  EXPECT_THAT(fault_of("vabs 0, 1, [3], src_strides=[-1]\nhalt"), HasSubstr("reads bytes -0x1"));
  EXPECT_THAT(fault_of(".memory 128\nload 0, 64, [65]\nhalt"),
              AllOf(HasSubstr("read at 0x80"), HasSubstr("k.s:2")));
  EXPECT_THAT(fault_of(".memory 128\nstore 128, 0, [1]\nhalt"), HasSubstr("write at 0x80"));
  EXPECT_THAT(fault_of(".memory 128\npload.near p1, r0, -8\nhalt"),
              HasSubstr("pload.near p1, r0, -8"));
  EXPECT_THAT(fault_of("nop"), HasSubstr("is a halt missing?"));
}

TEST(Faults, ADeadlockSaysWhoWaitsForWhat) {
  EXPECT_THAT(
      fault_of(
          "wait load, vector\nsignal vector, load\nwait vector, load\nsignal load, vector\nhalt"),
      AllOf(HasSubstr("deadlock"),
            HasSubstr("vector waits for a signal from load at word 0 (k.s:1)"),
            HasSubstr("load waits for a signal from vector at word 2 (k.s:3)"),
            HasSubstr("sequencer waits for the queues to empty")));
  EXPECT_THAT(fault_of("signal load, sequencer, 1\nwait load, sequencer, 2\nhalt"),
              HasSubstr("sequencer waits for a signal from load"));
  EXPECT_THAT(fault_of("top: wait load, matrix\njump top"),
              HasSubstr("sequencer waits for room in the matrix queue"));
}

TEST(Faults, LimitsStopARunThatIsTooLong) {
  EXPECT_THAT(fault_of("top: jump top", {.max_instructions = 100}),
              HasSubstr("within 100 instructions"));
  EXPECT_THAT(fault_of(".memory 64KiB\nload 0, 0, [64KiB]\nhalt", {.max_cycles = Cycles(100)}),
              AllOf(HasSubstr("in cycle 100:"), HasSubstr("load dst")));
  // 3 to fetch, 4 to start, 100 of work and the halt.
  constexpr std::string_view kFill = "vfill 0, 0, [3200]\nhalt";
  EXPECT_THAT(fault_of(kFill, {.max_cycles = Cycles(50)}),
              AllOf(HasSubstr("cycle limit of 50"), HasSubstr("vfill")));
  EXPECT_THAT(fault_of(kFill, {.max_cycles = Cycles(107)}), HasSubstr("halt"));
  EXPECT_EQ(fault_of(kFill, {.max_cycles = Cycles(108)}), "(nothing was thrown)");
}

TEST(Faults, OperandsOutOfRangeAreNamed) {
  EXPECT_THAT(fault_of("vfill 0, 0, [1]\nvdiv 0, 0, 0, [1]\nhalt"),
              HasSubstr("divides an integer by zero"));
  EXPECT_THAT(fault_of("vlookup 0, 0, 0, [1]\nhalt"),
              HasSubstr("an index is -91; the table covers 0 to 255"));
  EXPECT_THAT(fault_of(".memory 64\npload.far p1, r0\nvmean 0, 0, [1], [1], p1\nhalt"),
              HasSubstr("divisor is 0"));
  EXPECT_THAT(fault_of("vabs 0, 0, [1], p3\nhalt"), HasSubstr("p3 has been loaded with 0 bytes"));
  EXPECT_THAT(fault_of(".memory 64\npload.far p1, r0, 24\nvadd 0, 0, 0, [1], p1\nhalt"),
              HasSubstr("24 bytes; the binary block has 48"));
  EXPECT_THAT(fault_of("vreduce sum, 0, 0, [1], [2], acc_bits=8, overflow=fault\nhalt"),
              HasSubstr("-91 + -91 does not fit an accumulator of 8 bits"));
}

}  // namespace
}  // namespace tilesim::test
