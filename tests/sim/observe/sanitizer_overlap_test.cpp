// Declarations that share bytes.

#include "isa/assembly/disassembler.h"
#include "isa/program/program_file.h"
#include "tests/support/sanitized.h"

namespace tilesim::test {
namespace {

/// `a` has 64 bytes from 0x100, and `b` is as given.
std::string with_buffers(std::string_view b, std::string_view code) {
  return fmt::format(
      ".input x, int8, [64]\n.output y, int8, [64]\n.buffer a, 64, address=0x100\n.buffer b, "
      "{}\n{}",
      b, code);
}

auto names_both() { return one_finding("live declarations overlap", "'a'", "'b'"); }

std::string store_from(std::string_view source) {
  return fmt::format("{}store y, {}, [64]", then("load", "store"), source);
}

TEST(Overlap, OfLiveBuffersNamesBothHoweverTheyLie) {
  for (const auto& [b, size] : {std::pair{"64, address=0x120", 64},
                                {"64, address=0xc1", 64},
                                {"64, address=0x100", 64},
                                {"8, address=0x110", 8},
                                {"256, address=0x100", 1}}) {
    const std::string code =
        fmt::format("load a, x, [64]\nload b, x, [{}]", size) + store_from("a");
    EXPECT_THAT(findings_of(with_buffers(b, code)), names_both()) << b;
    EXPECT_EQ(findings_of(with_buffers(b, ".alias a, b\n" + code)), kClean) << b;
  }
}

TEST(Overlap, IsFoundAfterAFirstUseThatWentWell) {
  const std::string code = "load a, x, [64]" + store_from("a") + then("store", "load") +
                           "load b, x, [64]" + store_from("a");
  EXPECT_THAT(findings_of(with_buffers("64, address=a", code)), names_both());
}

TEST(Overlap, PlainAddressesCountWhereOnlyOneBufferHoldsTheTile) {
  const std::string code = "load 0x100, x, [64]\nload 0x120, x, [64]" + store_from("0x100");
  EXPECT_THAT(findings_of(with_buffers("64, address=0x120", code)), names_both());
}

TEST(Overlap, ReadingThroughAnotherNameNeedsAnAlias) {
  const std::string code = "load a, x, [64]" + store_from("b");
  EXPECT_THAT(findings_of(with_buffers("64, address=a", code)), names_both());
  EXPECT_EQ(findings_of(with_buffers("64, address=a\n.alias b, a", code)), kClean);
}

TEST(Overlap, TheRoomOfADeadBufferMayBeUsedAgain) {
  const std::string code = "load a, x, [64]" + store_from("a") + then("store", "load") +
                           "load b, x, [64]" + store_from("b") + then("store", "load") +
                           "load a, x, [64]" + store_from("a");
  for (const char* b : {"64, address=0x120", "64, address=0x100", "256, address=0x100"}) {
    EXPECT_EQ(findings_of(with_buffers(b, code)), kClean) << b;
  }
  const std::string in_place = "load a, x, [64]" + then("load", "vector") + "vabs b, a, [64]" +
                               then("vector", "store") + "store y, b, [64]";
  EXPECT_EQ(findings_of(with_buffers("64, address=a", in_place)), kClean);
}

TEST(Overlap, InMemoryReachesInputsAndOutputs) {
  const std::string start = "load a, x, [64]" + store_from("a") + '\n';
  EXPECT_THAT(
      findings_of(with_buffers("8, space=memory, address=y + 8", start + "store b, a, [8]")),
      one_finding("output 'y'", "buffer 'b'"));
  EXPECT_THAT(findings_of(with_buffers(
                  "8, space=memory, address=x",
                  start + "store b, a, [8]" + then("store", "load") + "load a, x, [8]")),
              one_finding("input 'x'", "buffer 'b'"));
  EXPECT_EQ(findings_of(with_buffers("8, space=memory, address=x", start + "store b, a, [8]")),
            kClean);
}

TEST(Overlap, NamesAndAliasesSurviveTheProgramFileAndTheDisassembly) {
  for (const bool aliased : {false, true}) {
    const std::string code = "load a, x, [64]\nload b, x, [64]" + store_from("a") + "\nhalt";
    const Bytes file = save_program(
        assemble(with_buffers(aliased ? "64, address=a\n.alias b, a" : "64, address=a", code)));
    const Program again = assemble(disassemble(load_program(file)));
    EXPECT_EQ(save_program(again), file);
    EXPECT_EQ(findings_of(again) == kClean, aliased);
  }
}

TEST(Overlap, AnAliasOrAnOperandNamesADeclaration) {
  EXPECT_THAT(error_of([] { assemble(".buffer a, 1\n.alias a, c\nhalt"); }),
              HasSubstr("the alias of 'a' names 'c'; accepted: a tensor, a buffer"));
  EXPECT_THAT(error_of([] { assemble(".within dst=c\nhalt"); }), HasSubstr("names 'c'"));
  EXPECT_THAT(error_of([] { assemble(".buffer a, 1\n.within shape=a\nhalt"); }),
              HasSubstr("'shape'"));
}

TEST(Overflow, OfAKernelWhoseOutputsArePlainInt32IsMeant) {
  const auto sum_into = [](std::string_view output) {
    return findings_of(fmt::format(
        ".output y, int32, [1]{}\nvfill 0, 0x7fffffff, [2], type=int32\n"
        "vreduce sum, dst=16, src=0, shape=[1], window=[2], type=int32{}store y, 16, [1]",
        output, then("vector", "store")));
  };
  EXPECT_EQ(sum_into(""), kClean);
  EXPECT_THAT(sum_into(", scale=0.5"), one_finding("accumulator overflow"));
}

}  // namespace
}  // namespace tilesim::test
