// Machine words, worked out by hand from the layout in the manual and never by the encoder.
//
// vreduce (0x80) has, in word 0: kind at bit 8, the registers of dst and src at 11 and 16, params
// at 21 and dst_type at 25. src_type no longer fits, so word 1 has: src_type at 0, round at 4, the
// register of acc at 7, start at 12, finish at 13, acc_bits at 14 and overflow at 21. Then come
// dst, src, shape (3 words), window (2), dst_strides (3), src_strides (3), window_strides (2) and
// acc.

#include "isa/assembly/assembler.h"
#include "isa/assembly/instruction_text.h"
#include "isa/program/builder.h"
#include "tests/support/snippet.h"

namespace tilesim::test {
namespace {

using Words = std::vector<Word>;

Words words_of(std::string_view line) {
  return assemble(line, {.settings = machine({"params.near_reach=8MiB"})}).code;
}

/// start, finish and 32 bits: 0x1000 + 0x2000 + 32 x 0x4000.
constexpr Word kDefaultModes = 0x00083000;

/// A reduction of two elements at `a` (0) into `y` (256), with `acc` at `b` (128).
Words reduction(Word first, Word second) {
  return {first, second, 256, 0, 1, 1, 1, 1, 2, 16, 1, 1, 16, 16, 16, 16, 1, 128};
}

/// Runs that reduction from its words alone, with 10 at `acc` and p1 halving.
int64_t result_of(Word first, Word second, const std::string& elements,
                  std::string_view type = "int8") {
  return integers(elements, "int32, [10]", "reduce, scale=0.5",
                  ".word " + join(reduction(first, second)), type, 1)
      .at(0);
}

TEST(Encoding, TheTextShowsOperandsInOrderAndEveryDefault) {
  EXPECT_EQ(
      assembly::format_instruction(decode(words_of("vreduce max, r1, r2, [1], [2]"))),
      "vreduce kind=max, dst=r1+0x0, src=r2+0x0, shape=[1,1,1], window=[1,2], params=none, "
      "dst_type=int8, src_type=int8, round=even, dst_strides=[16,1,1], src_strides=[16,16,16], "
      "window_strides=[16,1], acc=0x0, start=true, finish=true, acc_bits=32, overflow=wrap");
}

TEST(Encoding, TheTextTheWordAndTheResultAgreeOnTheKind) {
  const auto check = [](const std::string& kind, Word first, int64_t result) {
    EXPECT_EQ(words_of("vreduce " + kind + ", 256, 0, [1], [2], acc=128"),
              reduction(first, kDefaultModes))
        << kind;
    EXPECT_EQ(result_of(first, kDefaultModes, "int8, [1, 9]"), result) << kind;
  };
  check("sum", 0x080, 10);
  check("max", 0x180, 9);
  check("min", 0x280, 1);
}

TEST(Encoding, ScalarWordsMatchTheManual) {
  EXPECT_EQ(words_of("halt"), Words{0x02});
  EXPECT_EQ(words_of("addi r3, r31, -1"), (Words{0x04 | 3 << 8 | 31 << 13, 0xFFFFFFFF}));
  EXPECT_EQ(words_of("signal from=load, to=vector, flag=5"),
            Words{0x18 | 1 << 8 | 3 << 11 | 5 << 14});
  EXPECT_EQ(words_of("pload.near p2, r1, -2048, bytes=24"),
            (Words{0x1C | 2 << 8 | 1 << 12, 0x18FFF800}));
}

TEST(Encoding, TileWordsMatchTheManual) {
  EXPECT_EQ(words_of("load dst=0x40, src=r2+0x100, shape=[2,3], type=int16"),
            (Words{0x20 | 2 << 13 | 2 << 18, 0x40, 0x100, 1, 2, 3, 32, 16, 2, 12, 6, 2}));
  // min 0x200, p3 0x600000, int32 0x6000000; uint8 1, up 0x20, finish 0x2000, 32 bits 0x80000,
  // fault 0x400000.
  EXPECT_EQ(
      words_of("vreduce kind=min, dst=16, src=32, shape=[2], window=[5], params=p3, "
               "dst_type=int32, src_type=uint8, round=up, acc=64, start=false, overflow=fault"),
      (Words{0x06600280, 0x00482021, 16, 32, 1, 1, 2, 1, 5, 16, 16, 4, 32, 32, 16, 16, 1, 64}));
  // Three registers at 8, 13 and 18 (r3: 0xC0000), type at 23 (int16: 0x1000000) and index_type at
  // 27 (int64: 0x20000000).
  EXPECT_EQ(words_of("load.indexed 16, 32, r3 + 48, [4, 1, 3], 9, int16, int64"),
            (Words{0x210C0022, 16, 32, 48, 4, 1, 3, 9, 16, 16, 2, 6, 6, 2, 8}));
  // test at 8 (ge: 0x500), three registers, src_type at 26 (float32: 0x18000000); src2_type in
  // word 1.
  EXPECT_EQ(words_of("vcompare ge, 16, 32, 48, [2], float32, float16"),
            (Words{0x1800056A, 5, 16, 32, 48, 1, 1, 2, 16, 16, 1, 16, 16, 4, 16, 16, 2}));
  // Four registers, the mask's at 23 (r1: 0x800000), and type at 28 (int16: 0x20000000).
  EXPECT_EQ(
      words_of("vselect 16, 32, 48, r1 + 64, [2], int16"),
      (Words{0x2080006B, 16, 32, 48, 64, 1, 1, 2, 16, 16, 2, 16, 16, 2, 16, 16, 2, 16, 16, 1}));
}

TEST(Encoding, ControlFieldsCombineWithoutTouchingEachOther) {
  // Each list is in the order of the manual, so a choice's place in it is its code.
  const std::array kinds = {"sum", "max", "min"};
  const std::array types = {"int8", "uint8", "int16", "int32"};
  const std::array roundings = {"even", "away", "up", "twice", "floor", "trunc"};
  const std::array overflows = {"wrap", "saturate", "fault"};
  const std::array widths = {32, 63, 64};
  for_each_index({3, 4, 6, 2, 2, 3, 3}, [&](const Dims& at) {
    // With every neighbouring register and p15 all ones, a field that is too wide shows.
    const std::string text = fmt::format(
        "vreduce {}, r31, r31, [1], [2], p15, int64, {}, {}, acc=r31, start={}, finish={}, "
        "acc_bits={}, overflow={}",
        kinds.at(at[0]), types.at(at[1]), roundings.at(at[2]), at[3] == 1, at[4] == 1,
        widths.at(at[5]), overflows.at(at[6]));
    const Words words = assemble(text).code;
    ASSERT_EQ(words[0], 0x09FFF880 + at[0] * 0x100) << text;
    ASSERT_EQ(words[1],
              0xF80 + at.dot({0, 1, 0x10, 0x1000, 0x2000, 0, 0x200000}) + widths.at(at[5]) * 0x4000)
        << text;
    ASSERT_EQ(words_of(assembly::format_instruction(decode(words))), words) << text;
  });
}

TEST(Encoding, EachControlFieldChangesSomeResult) {
  constexpr Word kSum = 0x080;
  constexpr Word kMax = 0x180;
  // src_type: uint8 is 1. The result is a uint8 (0x2000000) both times.
  EXPECT_EQ(result_of(kMax | 0x2000000, kDefaultModes | 1, "uint8, [0x80, 0x7F]", "uint8"), 128);
  EXPECT_EQ(result_of(kMax | 0x2000000, kDefaultModes, "uint8, [0x80, 0x7F]", "uint8"), 127);
  // dst_type: int16 is 0x4000000.
  EXPECT_EQ(result_of(kSum, kDefaultModes, "int8, [100, 100]"), 127);
  EXPECT_EQ(result_of(kSum | 0x4000000, kDefaultModes, "int8, [100, 100]", "int16"), 200);
  // start, and finish, without which `y` keeps what the scratchpad began with.
  EXPECT_EQ(result_of(kSum, kDefaultModes, "int8, [1, 2]"), 3);
  EXPECT_EQ(result_of(kSum, 0x00082000, "int8, [1, 2]"), 13);
  EXPECT_EQ(result_of(kSum, 0x00081000, "int8, [1, 2]", "uint8"), 0xA5);
  // params: p1 is 0x200000. round: floor is 0x40.
  EXPECT_EQ(result_of(kSum | 0x200000, kDefaultModes, "int8, [1, 2]"), 2);
  EXPECT_EQ(result_of(kSum | 0x200000, kDefaultModes | 0x40, "int8, [1, 2]"), 1);
  // acc_bits: 4 is 0x10000. overflow: saturate is 0x200000.
  EXPECT_EQ(result_of(kSum, 0x00013000, "int8, [5, 5]"), -6);
  EXPECT_EQ(result_of(kSum, 0x00213000, "int8, [5, 5]"), 7);
}

TEST(Encoding, AnUnknownKindIsRefusedByBuilderAssemblerAndDecoder) {
  for (const int kind : {3, -1, 255}) {
    ProgramBuilder builder(machine());
    const auto code = static_cast<uint8_t>(kind);
    EXPECT_THAT(
        error_of([&] { builder.emit({.opcode = Opcode::vreduce, .kind = ReduceKind{code}}); }),
        HasSubstr(fmt::format("kind is {}; accepted: sum, max, min", code)));
    EXPECT_THAT(error_of([&] { words_of(fmt::format("vreduce {}, 0, 0, [1], [2]", kind)); }),
                AllOf(HasSubstr(fmt::format("kind '{}'", kind)), HasSubstr("sum, max, min")));
  }
  for (const Word kind : {3, 7}) {  // all ones is what 255 would be masked to
    EXPECT_THAT(
        error_of<Fault>([&] { result_of(0x80 | kind << 8, kDefaultModes, "int8, [1, 9]"); }),
        AllOf(HasSubstr("illegal instruction"),
              HasSubstr(fmt::format("kind is {}; accepted: sum, max, min", kind))));
  }
}

TEST(Encoding, AnOffsetKeepsItsSignAndIsNeverCutToFit) {
  // Word 1 of pload.near has the offset in its low 24 bits, and then bytes (64: 0x40000000).
  for (const auto& [offset, word] :
       std::map<int64_t, Word>{{-1, 0x40FFFFFF}, {-0x800000, 0x40800000}, {0x7FFFFF, 0x407FFFFF}}) {
    EXPECT_EQ(words_of(fmt::format("pload.near p1, r0, {}", offset)), (Words{0x11C, word}));
    EXPECT_EQ(decode(Words{0x11C, word}).imm, offset);
  }
  for (const int64_t offset : {0x800000, -0x800001}) {
    const auto refused =
        HasSubstr(fmt::format("offset is {}; accepted: -8388608 to 8388607", offset));
    Words words;
    const Instruction load{.opcode = Opcode::pload_near, .imm = offset, .params = ParamRegister{1}};
    EXPECT_THAT(error_of([&] { encode(load, words); }), refused);
    EXPECT_TRUE(words.empty());
    EXPECT_THAT(error_of([&] { words_of(fmt::format("pload.near p1, r0, {}", offset)); }), refused);
  }
}

TEST(Encoding, EveryKindSurvivesCopyingAndIsCheckedAlike) {
  const ProgramBuilder builder(machine());
  for (const auto& [name, first] :
       std::map<std::string, Word>{{"sum", 0x080}, {"max", 0x180}, {"min", 0x280}}) {
    const Instruction copy = builder.with_default_strides(decode(reduction(first, kDefaultModes)));
    EXPECT_THAT(assembly::format_instruction(copy), HasSubstr("kind=" + name));
    Words words;
    encode(copy, words);
    EXPECT_EQ(words, reduction(first, kDefaultModes));

    const auto refusal = [first = first](Word modes) {
      return error_of([&] { decode(reduction(first, kDefaultModes | modes)); });
    };
    EXPECT_THAT(refusal(0x60), HasSubstr("round is 6")) << name;
    EXPECT_THAT(refusal(0x600000), HasSubstr("overflow is 3")) << name;
    EXPECT_THAT(refusal(6), HasSubstr("the types are int8, float32")) << name;
  }
}

}  // namespace
}  // namespace tilesim::test
