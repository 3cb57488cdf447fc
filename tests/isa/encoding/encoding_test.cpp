#include <set>

#include "isa/assembly/assembler.h"
#include "isa/assembly/instruction_text.h"
#include "isa/assembly/manual.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

using Words = std::vector<Word>;

/// Random values in every field, until the instruction is a legal one.
Instruction random_instruction(const InstructionDef& row, Random& random) {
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
  const AssemblerOptions far_reach{.settings =
                                       machine({"params.near_reach=8MiB", "matrix.sparsity=1:4"})};
  for (const InstructionDef& row : instruction_table()) {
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
  for (const InstructionDef& row : instruction_table()) {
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

TEST(Manual, TheStoredPageIsCurrent) {
  EXPECT_TRUE(read_text(source_path("docs/instructions.md")) == instruction_manual())
      << "run: build/bin/tilesim isa > docs/instructions.md";
}

}  // namespace
}  // namespace tilesim::test
