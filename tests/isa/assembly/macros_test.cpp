// Each text is compared with the plain one that a person would write in its place.

#include <filesystem>

#include "isa/assembly/assembler.h"
#include "isa/assembly/disassembler.h"
#include "isa/program/program_file.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

void expect_plain(std::string_view text, std::string_view plain) {
  EXPECT_EQ(assemble(text).code, assemble(plain).code) << text;
}

void expect_errors(const std::map<std::string, std::string>& cases) {
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(error_of([&, &source = text] { assemble(source, {"k.s"}); }), HasSubstr(message))
        << text;
  }
}

TEST(Macros, ArgumentsGoByPlaceNameOrDefaultAndKeepTheirMeaning) {
  expect_plain(R"(
    .macro twice Into, value, op=addi
      op Into, Into, 2 * value
    .endm
    .macro fill, at, shape, number
      vfill dst=at + 16, value=number, shape=shape, type=float32
    .endm
    twice r1, 3 + 4
    TWICE value=-1, Into=r2
    fill 32 + r3, [2, min(4, 5)], -0.5)",
               "addi r1, r1, 14\naddi r2, r2, -2\nvfill r3 + 48, -0.5, [2, 4], type=float32");
}

TEST(Macros, LabelsConstantsAndRegistersBelongToOneCopy) {
  expect_plain(R"(
    .equ i, 7
    .macro spin n
      .reg count
      .equ more, n + 1
      li count, more
      again: loop count, again
      .rept 1, i
        li r1, n + i
      .endr
    .endm
    spin i
    spin 2)",
               "li r31, 8\na: loop r31, a\nli r1, 7\nli r30, 3\nb: loop r30, b\nli r1, 2");
}

TEST(Macros, RepetitionsConditionsAndRecursionNest) {
  expect_plain(R"(
    .macro down n
      .if n == 0
        halt
      .elif n % 2 == 1 && 6 / n > 1
        li r1, n
        down n - 1
      .else
        .rept n, k
          li r2, k
        .endr
        down n - 1
      .endif
    .endm
    .if 0 && 1 / 0 || !1
      nothing that is checked
    .endif
    down 3)",
               "li r1, 3\nli r2, 0\nli r2, 1\nli r1, 1\nhalt");
}

TEST(Macros, ARepetitionMakesATable) {
  const Program program = assemble(R"(
    .data squares, int8, [4]
    .rept 4, i
      .values int8, [i * i]
    .endr
    .if sizeof(squares) == 4
      halt
    .endif)");
  EXPECT_EQ(copy_of(program.constants.at(0).bytes), (Bytes{0, 1, 4, 9}));
  EXPECT_EQ(program.code.size(), 1);
}

TEST(Macros, SyncIsASignalAndItsWaitUnlessTheTextHasItsOwn) {
  expect_plain("sync: sync load, vector, flag=2", "signal load, vector, 2\nwait load, vector, 2");
  expect_plain(".macro sync\nnop\n.endm\nsync", "nop");
}

TEST(Macros, NamedRegistersNeverShareANumberByAccident) {
  expect_plain(".reg top=r31, a, block=p2, b=a\nadd top, a, b\npload.far block, a",
               "add r31, r30, r30\npload.far p2, r30");
  expect_errors({{".reg a\nli r31, 1", "k.s:2:4: .reg has given r31 to 'a'"},
                 {".reg a\n.equ a, 1", "'a' is already defined"},
                 {".reg a=7", "found '7'; accepted: a name"},
                 {".reg a\nli r1, a", "k.s:2:8: a cannot stand here"},
                 {".reg a\nvfill 2 * (a + 1), 0, [1]", "a cannot stand here"},
                 {".rept 32\n.reg a\n.endr", "all 31 registers have names"}});
}

TEST(Macros, DefinesReplaceConstants) {
  const std::string text = ".equ N, 2\n.equ M, N + 1\nli r1, M";
  EXPECT_EQ(assemble(text, {.defines = {{"N", 8}}}).code, assemble("li r1, 9").code);
  EXPECT_EQ(error_of([&] { assemble(text, {.path = "k.s", .defines = {{"TILE", 8}}}); }),
            "k.s: it has no constant 'TILE'; accepted: N, M");
}

TEST(Macros, IncludedFilesAreFoundBesideTheirReaderAndKeepTheirLines) {
  const TemporaryFolder folder;
  std::filesystem::create_directory(folder.path("lib"));
  folder.write("lib/one.bin", "A");
  folder.write("lib/inner.s",
               "\xEF\xBB\xBF.machine scratchpad.alignment=64\r\n.data one\r\n.incbin \"one.bin\"");
  folder.write("lib/all.s", ".include \"inner.s\"\n.macro set n\n  li r1, padded(n)\n.endm\n");
  std::vector<std::string> included;
  const Program program = assemble(".include \"lib/all.s\"\n\nset 1\nhalt",
                                   {.path = folder.path("k.s"), .included = &included});
  EXPECT_EQ(decode(program.code).imm, 64);
  EXPECT_EQ(included.size(), 3);
  EXPECT_EQ(program.line_at.at(0), 3);
  EXPECT_EQ(program.place_of(0), "all.s:3, in macro 'set' called at k.s:3");
  EXPECT_EQ(program.place_of(2), "k.s:4");
  const Bytes file = save_program(program);
  EXPECT_EQ(save_program(assemble(disassemble(load_program(file)))), file);
  EXPECT_THAT(
      error_of([&] { assemble(".include \"k.s\"", {folder.write("k.s", ".include \"k.s\"")}); }),
      HasSubstr("nested too deeply"));
}

TEST(Macros, AnErrorHasItsColumnAndTheWayThere) {
  const std::string macro = ".macro set n\n  li r1, n + gone\n.endm\n.rept 2\n  set ";
  EXPECT_EQ(error_of([&] { assemble(macro + "1\n.endr", {"k.s"}); }),
            "k.s:2:14: 'gone' is not defined\n  in macro 'set' called at k.s:5:3\n"
            "  in copy 1 of the .rept at k.s:4:1");
  expect_errors({{macro + "lost\n.endr", "k.s:5:7: 'lost' is not defined"},
                 {macro + "\n.endr", "k.s:5:3: set needs the operand n"},
                 {macro + "1, 2\n.endr", "k.s:5:10: one operand too many"},
                 {macro + "1", "k.s:4:1: this .rept has no .endr"},
                 {".if 1\n.endr", "k.s:2:1: found .endr; accepted: .endif, for the .if in line 1"},
                 {".else", "this .else belongs to no block"},
                 {".if 1\n.else\n.elif 1\n.endif", "found .elif after .else"},
                 {".if 1\n.machine cores=2\n.endif", ".machine stands in a block"},
                 {".macro load\n.endm", "'load' is taken"},
                 {".macro m a, a\n.endm", "'a' is already a parameter"},
                 {".rept -1\n.endr", "the count is -1"},
                 {".assert 2 < 1", "k.s:1:9: 2 < 1 does not hold"},
                 {".assert 0, \"too wide\"", "too wide"},
                 {".include \"none.s\"", "k.s:1:10: none.s: cannot read it"},
                 {"li r1, mx(1, 2)", "did you mean 'max'"}});
}

TEST(Macros, EndlessOrHugeExpansionsAreRefused) {
  expect_errors({{".macro m\nm\n.endm\nm", "nested too deeply"},
                 {".macro m a\nm a + a\n.endm\nm 1", "too much text"},
                 {".rept 1000000000000\n.endr", "too much text"}});
}

TEST(Views, TransfersTakeShapesAndStridesFromDeclarations) {
  const std::string head = ".input x, int16, [64, 100]\n";
  const std::string typed = head + ".buffer t, int16, [2, 8, 20]\n";
  const std::string bytes = head + ".buffer t, 2 * 8 * 48\n";
  const std::string rest = "shape=[8, 20], type=int16, src_strides=[1, 200, 2]";
  const auto moved = [](std::string_view text) {
    const Instruction load = decode(assemble(text).code);
    return std::tuple(load.dst, load.src, load.src_type, load.shape,
                      load.dst_tile().extent().size(), load.src_tile().extent().size());
  };
  EXPECT_EQ(moved(typed + "load t[1], x + r2"), moved(bytes + "load t + 384, x + r2, " + rest));
  EXPECT_EQ(moved(typed + "load t[0], x[8:16, 80:]"), moved(bytes + "load t, x + 1760, " + rest));
  EXPECT_EQ(moved(typed + "load t[0, :4], x, shape=[4, 20]"),
            moved(bytes + "load t, x, [4, 20], src_strides=[200, 2]"));
  expect_plain(typed + "li r1, stride(t)\nli r1, stride(x, 1)\nli r1, sizeof(t)",
               "li r1, 384\nli r1, 2\nli r1, 768");
  // A tensor that does not hold the shape is a run of elements.
  expect_plain(head + ".buffer t, int16, [6400]\nload t, x", "load 0, 0, [6400], type=int16");
  // Released text gives every shape, and keeps the default strides.
  expect_plain(head + "load 0, x, [8, 20]", "load 0, 0, [8, 20], type=int16");
}

TEST(Views, ReductionsBroadcastsAndGathersFollowTheShapes) {
  const Array x = array_of(DataType::int8, {2, 3}, {1, 5, 2, 7, 3, 4});
  const RunResult result = run_text(R"(
    .input x, int8, [2, 3]
    .input order, int32, [2]
    .output y, int8, [2, 3]
    .output sums, int32, [3]
    .buffer t, int8, [2, 3]
    .buffer ids, int32, [2]
    .buffer peaks, int8, [2, 1]
    .buffer columns, int32, [1, 3]
      load ids, order
      load.indexed t, x, ids
      sync load, vector
      vreduce sum, columns, t
      vreduce max, peaks, t
      vsub t, t, peaks
      sync vector, store
      store y, t
      store sums, columns
      halt)",
                                    {x, array_of(DataType::int32, {2}, {1, 0})});
  EXPECT_EQ(values_of(result.outputs[0]), (Ints{0, -4, -3, -4, 0, -3}));
  EXPECT_EQ(values_of(result.outputs[1]), (Ints{8, 8, 6}));
}

TEST(Views, AGivenWindowKeepsTheViewsStrides) {
  const std::string head = ".buffer t, int8, [4, 20]\n.buffer each, int8, [4, 1]\n";
  for (const std::string_view result : {"each", "each[:, 0]"}) {
    const Tile read =
        decode(assemble(fmt::format("{}vreduce max, {}, t, window=[5]", head, result)).code)
            .src_tile();
    EXPECT_EQ(read.extent().size(), 3 * 32 + 1);
  }
  expect_errors({{head + "vreduce max, t, t, [3, 19], window=[2, 2]",
                  "accepted: that with window_strides="}});
}

TEST(Views, AProductTakesAPartOfItsWeights) {
  const RunResult result = run_text(R"(
    .input x, int8, [1, 2]
    .output y, int32, [1, 2]
    .data w, int8, [2, 20]
    .rept 40, i
      .values int8, [i]
    .endr
    .buffer a, int8, [1, 2]
    .buffer b, int8, [2, 20]
    .buffer c, int32, [1, 2]
      load a, x
      load b, w
      sync load, matrix
      mconv c, a, b[:, 3:5]
      sync matrix, store
      store y, c
      halt)",
                                    {array_of(DataType::int8, {1, 2}, {1, 10})});
  EXPECT_EQ(values_of(result.outputs[0]), (Ints{3 + 40, 23 + 240}));
}

TEST(Views, NegativeIndicesAndStepsPickWhatNumPyPicks) {
  for (const auto& [index, picked] : {std::pair<std::string_view, Ints>{"-1, -3:", {9, 10, 11}},
                                      {"0, :-3", {0, 1, 2}},
                                      {"1, ::2", {6, 8, 10}},
                                      {"0, ::-2", {5, 3, 1}},
                                      {"-2, 4:1:-1", {4, 3, 2}},
                                      {"1, 1:6:2", {7, 9, 11}}}) {
    const RunResult result =
        run_text(fmt::format(".input x, int8, [2, 6]\n.output y, int8, [3]\n.buffer t, int8, [3]\n"
                             "load t, x[{}]\nsync load, store\nstore y, t\nhalt",
                             index),
                 {array_of(DataType::int8, {2, 6}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11})});
    EXPECT_EQ(values_of(result.outputs[0]), picked) << index;
  }
}

TEST(Views, ShapesAndTypesThatDisagreeAreRefused) {
  const std::string head =
      ".input x, int8, [8, 6]\n.buffer t, int8, [4, 6]\n.buffer f, float32, [4]\n.buffer raw, 8\n";
  expect_errors(
      {{head + "load t, x[0:3]", "k.s:5:9: src is [3, 6]; accepted: [4, 6], as dst is"},
       {head + "load t, x, [24]", "dst is [4, 6], which does not hold [1, 1, 24]"},
       {head + "load f, x", "'f' is float32; accepted: int8"},
       {head + "vabs t, t, [4], type=int16", "'t' is int8, and is used as int16"},
       {head + "load t[4], x", "this index is 4; accepted: -4 to 3"},
       {head + "load t[2:2], x", "this slice is empty"},
       {head + "load t[:5], x", "this end is 5; accepted: -4 to 4"},
       {head + "load t[::0], x", "this step is 0"},
       {head + "load t[0, 0, 0], x", "too many indices"},
       {head + "load raw[0], x", "'raw' has no shape"},
       {head + "vabs raw, raw", "vabs needs the operand shape"},
       {head + "vreduce sum, t[0, :3], t", "src is [4, 6], and dst is [3]; accepted for dst: [4]"},
       {".buffer t, int8, [2, 2, 2, 2]\nvabs t, t", "accepted: up to 3 axes"},
       {".data w, int16, [2]\n.hex \"00\"", "its contents have 1 byte; accepted: 4"}});
}

}  // namespace
}  // namespace tilesim::test
