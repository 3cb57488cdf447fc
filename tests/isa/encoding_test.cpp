#include <set>

#include "isa/assembly/assembler.h"
#include "isa/assembly/instruction_text.h"
#include "isa/assembly/manual.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

using Words = std::vector<Word>;

Words words_of(std::string_view line) { return assemble(line).code; }

// The expected words are worked out from the layout rule in the manual, not by the encoder.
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
  // Word 0: kind at 8, two registers, params at 21, dst_type at 25. Word 1: src_type, round at 4,
  // a register, start at 12, finish at 13, acc_bits at 14, overflow at 21.
  EXPECT_EQ(
      words_of("vreduce kind=min, dst=16, src=32, shape=[2], window=[5], params=p3, "
               "dst_type=int32, src_type=uint8, round=up, acc=64, start=false, overflow=fault"),
      (Words{0x80 | 2 << 8 | 3 << 21 | 3 << 25, 1 | 2 << 4 | 1 << 13 | 32 << 14 | 2 << 21, 16, 32,
             1, 1, 2, 1, 5, 16, 16, 4, 32, 32, 16, 16, 1, 64}));
}

/// Random values in every field, until the instruction is a legal one.
Instruction random_instruction(const Row& row, Random& random) {
  while (true) {
    Instruction instruction{.opcode = row.opcode};
    for (const Field* field : row.fields) {
      for (int i = 0; i < field->count; ++i) {
        const auto [min, max] = field->bounds_at(i);
        const int64_t small = std::clamp<int64_t>(random.between(-1, 7), min, max);
        field->set(instruction, i, random.one_of({min, max, small, small, small}));
      }
    }
    if (row.unit == Unit::matrix) instruction.shape[2] = instruction.src_shape[2] = 1;
    Words words;
    if (error_of([&] { encode(instruction, words); }); !words.empty()) return instruction;
  }
}

TEST(Encoding, EveryRowSurvivesWordsAndText) {
  Random random(1);
  const AssemblerOptions far_reach{.settings = machine({"params.near_reach=8MiB"})};
  for (const Row& row : instruction_table()) {
    for (int trial = 0; trial < 20; ++trial) {
      const Instruction instruction = random_instruction(row, random);
      const std::string text = assembly::format_instruction(instruction);
      Words words;
      encode(instruction, words);
      ASSERT_TRUE(decode(words) == instruction) << text;
      ASSERT_EQ(assemble(text, far_reach).code, words) << text;
    }
  }
}

TEST(Encoding, RowsAreDistinctAndLeaveTheUsersRange) {
  std::set<Opcode> opcodes;
  std::set<std::string_view> mnemonics;
  for (const Row& row : instruction_table()) {
    EXPECT_TRUE(opcodes.insert(row.opcode).second && mnemonics.insert(row.mnemonic).second);
    EXPECT_LT(static_cast<uint8_t>(row.opcode), kFirstUserOpcode);
    EXPECT_EQ(row.block.empty(), std::ranges::count(row.fields, &field::params) == 0)
        << row.mnemonic;
  }
}

TEST(Encoding, TheDecoderRefusesWhatIsNoInstruction) {
  const auto refusal = [](const Words& words) { return error_of([&] { decode(words); }); };
  EXPECT_THAT(refusal({0}), HasSubstr("opcode 0x00"));
  EXPECT_THAT(refusal({0x02 | 1 << 20}), HasSubstr("belongs to no field"));
  EXPECT_THAT(refusal({0x03}), HasSubstr("li takes 2 words"));
  EXPECT_THAT(refusal({0x18 | 7 << 8}), HasSubstr("from is 7; accepted: sequencer, load"));
}

TEST(Encoding, TheEncoderNeverMasksAValueIntoRange) {
  Words words;
  const Instruction wide{.opcode = Opcode::pload_near, .imm = 1 << 23, .params = ParamRegister{1}};
  EXPECT_THAT(error_of([&] { encode(wide, words); }), HasSubstr("offset is 8388608"));
  const Instruction unknown{.opcode = Opcode::vreduce, .kind = ReduceKind{255}};
  EXPECT_THAT(error_of([&] { encode(unknown, words); }),
              HasSubstr("kind is 255; accepted: sum, max, min"));
  EXPECT_TRUE(words.empty());
}

TEST(Manual, TheStoredPageIsCurrent) {
  EXPECT_TRUE(read_text(source_path("docs/instructions.md")) == instruction_manual())
      << "run: build/bin/tilesim isa > docs/instructions.md";
}

}  // namespace
}  // namespace tilesim::test
