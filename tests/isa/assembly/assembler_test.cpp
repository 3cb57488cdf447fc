#include "isa/assembly/assembler.h"

#include "isa/assembly/disassembler.h"
#include "isa/program/builder.h"
#include "isa/program/program_file.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

std::string refusal(std::string_view text) {
  return error_of([&] { assemble(text, {"k.s"}); });
}

TEST(Assembler, EvaluatesConstantsLabelsAndRegisters) {
  const Program program = assemble(R"(
    .equ N, 2 * (3 + 4) - 0x10 / 4   # 10
    top: li r1, N * 1KiB             ; another comment
    beq r1, r0, end                  // and another
    load dst=4 + r2 - 8, src=r3,
         shape=[N]
    end: jump top)");
  const std::span code(program.code);
  EXPECT_EQ(decode(code).imm, 10240);
  EXPECT_EQ(decode(code.subspan(2)).target, 16);
  EXPECT_EQ(decode(code.subspan(4)).dst, Pointer(Address(0xFFFFFFFC), Register{2}));
  EXPECT_EQ(decode(code.subspan(16)).target, 0);
}

TEST(Assembler, ReadsTextAsEditorsSaveIt) {
  EXPECT_EQ(assemble("\xEF\xBB\xBF\tLI R1, 0X1F\r\n# a comment\rVADD DST=0, SRC=0, SRC2=0, "
                     "SHAPE=[1], TYPE=Int16")
                .code,
            assemble("li r1, 31\nvadd 0, 0, 0, [1], type=int16\n").code);
}

TEST(Assembler, DataComesFromValuesDigitsScalesAndFiles) {
  const TemporaryFolder folder;
  folder.write("table.bin", "AB");
  const Program program = assemble(R"(
    .data table
      .values int16, [-2, 258]
      .values float16, [1.0, 0x7C00]
      .hex "ff00"
      .scales [0.5]
      .incbin "table.bin"
    halt)",
                                   {folder.path("k.s")});
  EXPECT_EQ(
      copy_of(program.constants.at(0).bytes),
      (Bytes{0xFE, 0xFF, 2, 1, 0, 0x3C, 0, 0x7C, 0xFF, 0, 0, 0, 0, 0x40, 31, 0, 0, 0, 'A', 'B'}));
}

TEST(Assembler, BlocksTakeFieldsByNameAndRealScales) {
  const Program program = assemble(".block b, abs, dst_zero=-3, scale=0.25, src_zero=5\nhalt");
  EXPECT_THAT(program.blocks.at(0).block.values(),
              ::testing::ElementsAre(5, 1 << 30, 32, -3, INT32_MIN, INT32_MAX));
}

TEST(Assembler, ATransferTakesItsTensorsTypeAndSizesFollowTheAlignment) {
  const Program program =
      assemble(".input x, float32, [3, 5]\n.buffer b, 3 * padded(20)\nload b, x, [3, 5]",
               {.settings = machine({"scratchpad.alignment=64"})});
  EXPECT_EQ(decode(program.code).src_type, DataType::float32);
  EXPECT_EQ(program.buffers.at(0).bytes, 192);
}

TEST(Assembler, ABufferMayLieInMemoryAndStaysThereInAFileAndInText) {
  const Bytes file = save_program(assemble(
      ".buffer spill, 1MiB, space=memory\n.buffer b, 16\nstore spill + 16, b, [16]\nhalt"));
  const Program program = load_program(file);
  EXPECT_EQ(program.memory_bytes, 1 << 20);
  EXPECT_EQ(std::ranges::count(program.buffers, Space::memory, &BufferDecl::space), 1);
  EXPECT_TRUE(save_program(assemble(disassemble(program))) == file);
}

TEST(Assembler, OperandsTakeTheTypesOfTheTensorsThatTheyName) {
  using enum DataType;
  const auto instruction = [](const std::string& line) {
    return decode(assemble(R"(
      .input table, int16, [9, 3]
      .tensor half, float16, [2, 3], space=scratchpad
      .tensor wide, int64, [2, 3], space=scratchpad
      .tensor flags, bool, [2, 3], space=scratchpad
      )" + line)
                      .code);
  };
  const Instruction compare = instruction("vcompare lt, flags, wide, 0, [2, 3]");
  EXPECT_EQ(std::pair(compare.src_type, compare.src2_type), std::pair(int64, int8));
  EXPECT_EQ(compare.dst_strides, (Triple{32, 16, 1}));
  const Instruction select = instruction("vselect 0, 0, wide, flags, [2, 3]");
  EXPECT_EQ(select.src_type, int64);
  EXPECT_EQ((std::array{select.dst_strides, select.src2_strides, select.mask_strides}),
            (std::array{Triple{64, 32, 8}, Triple{64, 32, 8}, Triple{32, 16, 1}}));
  const Instruction load = instruction("load.indexed 0, table, wide, [2, 1, 3], 9");
  EXPECT_EQ(std::pair(load.src_type, load.src2_type), std::pair(int16, int64));
  EXPECT_EQ(std::pair(load.src_strides[0], load.src2_strides[0]),
            (std::pair<int64_t, int64_t>(6, 8)));
  EXPECT_EQ(instruction("mconv 0, 0, 0, [1], [1], bias=half, type=float32").bias_type, float16);
  EXPECT_EQ(instruction("mconv 0, 0, 0, [1], [1], bias=0, type=float16").bias_type, float16);
  EXPECT_EQ(instruction("mconv 0, 0, 0, [1], [1], bias=0, type=int16").bias_type, int32);
}

TEST(Assembler, RefusesNumericsThatItWouldNotApply) {
  const AssemblerOptions options{.settings = machine({"numerics.rounding=up"})};
  EXPECT_THAT(error_of([&] { assemble("halt", options); }), HasSubstr("apply when compiling"));
  EXPECT_NO_THROW(assemble(".machine numerics.rounding=up\nhalt", options));
}

TEST(Assembler, CodeBeforeAnyOperatorBelongsToMain) {
  const Program program =
      assemble("nop\n.operator a, op=ABS\nnop\n.operator b\nnop\n.resume a\nhalt");
  EXPECT_EQ(join(program.operators, " ", &OperatorDecl::name), "main a b");
  EXPECT_EQ((Ints{program.operator_at.at(0), program.operator_at.at(1), program.operator_at.at(2),
                  program.operator_at.at(3)}),
            (Ints{0, 1, 2, 1}));
  EXPECT_EQ(program.line_at.at(3), 7);
}

TEST(Assembler, ErrorsGiveLineColumnAndWhatIsAccepted) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"nop\n  vadb 0", "k.s:2:3: unknown mnemonic 'vadb' (did you mean 'vadd'?)"},
      {"li r32, 1", "k.s:1:4: rd is 'r32'; accepted: r0 to r31"},
      {"li r1", "k.s:1:1: li needs the operand imm"},
      {"li r1, 1 2", "k.s:1:10: unexpected '2'; is a comma missing"},
      {"li r1, 1, 2", "k.s:1:11: one operand too many"},
      {"li r1, 1 / 0", "k.s:1:12: this divides by zero"},
      {"top: jump tpo", "k.s:1:11: 'tpo' is not defined"},
      {"a: nop\na: nop", "k.s:2:1: 'a' is already defined"},
      {"vabs 0, 0, [0]", "k.s:1:12: a value of shape is 0; accepted: 1 to"},
      {"vabs 0, 0, [1], rond=up", "k.s:1:17: unknown vabs operand 'rond' (did you mean 'round'?)"},
      {"vabs 0, 0, [1], src_type=float32", "k.s:1:1: the types are int8, float32"},
      {"vfill 0, 200, [1]", "k.s:1:1: value is 200; accepted for int8: -128 to 127"},
      {"vmean 0, 0, [1], [4], finish=false", "k.s:1:1: vmean needs the operand acc"},
      {"pload.near p1, r0, 4096",
       "k.s:1:1: pload.near has the offset 4096, but params.near_reach is 4096"},
      {".block b, abs, shift=95", "k.s:1:22: shift is 95; accepted: 0 to 94"},
      {".block b, abs, divisor=2", "k.s:1:16: unknown .block operand 'divisor'"},
      {".input x, int8, [2], scale=0", "k.s:1:1: a scale is 0; accepted: finite values above 0"},
      {".buffer b, 1MiB", "k.s:1:1: 1048576 bytes at 0x0 do not fit the scratchpad"},
      {".data d\n.incbin \"absent\"", "k.s:2:9: absent: cannot read it"},
      {".hex \"00\"", "k.s:1:1: .hex must follow a .data line"},
      {".machine vector.lanes=0", "k.s:1:10: vector.lanes is '0'; accepted: 1 to 4096"},
      {".format 2", "k.s:1:9: the format is 2"},
      {".block a, abs, address=0\n.block b, abs, address=8\nhalt",
       "k.s: 'a' and 'b' overlap at 0x8"},
      {".input x, int8, [4]\nvabs 0, x, [4]",
       "k.s:2:9: 'x' lies in the memory; accepted for src: the scratchpad"},
      {".buffer b, 16\nvfill b + 1, 0, [16]",
       "k.s:2:7: dst covers bytes 1 to 16 of 'b', which has 16"},
      {".buffer b, 16\nvfill b + r1, 0, [2, 1, 3]", "k.s:2:7: dst covers bytes 0 to 18 of 'b'"},
      {"vreduce max, 0, 0, [1], [2], type=int64",
       "k.s:1:1: acc_bits is 32; accepted for max and min"},
      {"vsign 0, 0, [1], type=uint8", "dst_type is uint8; accepted: int8, int16"},
      {"vsqrt 0, 0, [1], dst_type=float32", "src_type is int8; accepted: float16, float32"},
      {"vcompare eq, 0, 0, 0, [1], float32", "the types are float32, int8"},
      {".buffer m, 2\nvselect 0, 0, 0, m, [3], int32", "k.s:2:18: mask covers bytes 0 to 2 of 'm'"},
      {".tensor t, int32, [4], space=scratchpad\nvselect t, t, t, t, [4]",
       "k.s:2:18: 't' is int32; accepted for mask: bool"},
      {".tensor t, int32, [4], space=scratchpad\nvcompare eq, t, t, t, [4]",
       "k.s:2:14: 't' is int32; accepted for dst: bool"},
      {"load.indexed 0, 0, 0, [1], 1", "index_type is int8; accepted: int32, int64"},
      {".input t, int8, [4]\nload.indexed 0, t, 0, [1], 5, index_type=int32",
       "k.s:2:17: src covers bytes 0 to 4 of 't', which has 4"},
      {".block b, abs, scale=3e9", "k.s:1:22: the factor is 3000000000"},
      {".block b, abs\n.input x, int8, [4], address=8\nhalt", "k.s: 'b' and 'x' overlap"},
      {".tensor t, int8, [4], id=y\n.output y, int8, [8]\nhalt", "two tensors have the id 'y'"},
      {".tensor t, int8, [4], space=memory, transient=0", "k.s:1:29: there is both a space and a"},
      {".output y, int8, [4], transient=0", "it lies in a transient; accepted for inputs and"},
      {".operator a\n.group 0, 0, 0x7fffffffffffffff, 0, 0\nhalt", "accepted: 0 to 1099511627776"},
      {"# nothing", "k.s: there are no instructions"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal(text), HasSubstr(message));
}

TEST(Disassembler, ItsTextAssemblesToTheSameBytes) {
  const Program program = assemble(R"(
    .machine clock_mhz=0.125, scratchpad.alignment=32, numerics.rounding=up
    .operator "never \"used\" \xff"
    .operator second, op=ADD
    .input "a b", int8, [2, 3], scale=[0.1, 1e-20], zero_point=[-1, 2], axis=0, strides=[-3, 1]
    .input axes, int32, [1], fixed="01000000"
    .output y, float16, [], operator=1, writer=0
    .tensor t, int32, [0, 2], space=scratchpad, id="7"
    .buffer b, 10, operator=second
    .block p, binary, src2_scale=-3
    .data empty
    back: vfill 0, -0.0, [1], type=float32
    .word 0x03, 0xFFFFFFFF, 0
    .word 0x03
    .word 5
    .resume 0
    bne r1, r2, back
    jump 1
    .operator last)");
  const Bytes bytes = save_program(program);
  EXPECT_EQ(save_program(assemble(disassemble(load_program(bytes)))), bytes);
}

TEST(Builder, PatchesBranchesToLabelsBoundLater) {
  ProgramBuilder builder(machine());
  const ProgramBuilder::Label end = builder.new_label();
  builder.emit({.opcode = Opcode::jump}, end);
  builder.emit_word(0);
  EXPECT_THAT(error_of([&] { ProgramBuilder(builder).finish(); }), HasSubstr("never bound"));
  builder.bind(end);
  builder.emit({.opcode = Opcode::halt});
  EXPECT_EQ(std::move(builder).finish().code, (std::vector<Word>{0x08, 3, 0, 0x02}));
}

}  // namespace
}  // namespace tilesim::test
