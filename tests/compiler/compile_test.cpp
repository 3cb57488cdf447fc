#include "compiler/compile.h"

#include "compiler/import/tflite/builtins.h"
#include "isa/assembly/assembler.h"
#include "isa/assembly/disassembler.h"
#include "isa/program/checks.h"
#include "isa/program/program_file.h"
#include "tests/support/coding.h"
#include "tests/support/small_network.h"

namespace tilesim::test {
namespace {

using enum DataType;

TEST(Compile, NeverBeatsTheArrayOrTheMemory) {
  for (const int64_t size : {4, 16, 64}) {
    const Changes changes = {fmt::format("matrix.rows={}", size),
                             fmt::format("matrix.cols={}", size), "memory.bytes_per_cycle=2"};
    const OperatorStats total = small_network().run(changes).report.total();
    EXPECT_EQ(total.macs, 16 * 16 * 24 * 9 * (24 + 1));
    EXPECT_GE(total.cycles().count, total.macs / (size * size));
    EXPECT_GE(total.cycles().count, (total.bytes_read + total.bytes_written) / 2);
  }
}

TEST(Compile, TensorsStayOnChipWhenTheyFit) {
  EXPECT_EQ(small_network().run().report.total().bytes_written, 16 * 16 * 24);
  Model unfused = small_network();
  unfused.options.fuse = false;
  EXPECT_EQ(unfused.run().report.total().bytes_written, 16 * 16 * 24);
  EXPECT_GE(unfused.run({"scratchpad.size=6KiB"}).report.total().bytes_written, 4 * 16 * 16 * 24);
}

TEST(Compile, AProgramClaimsOnlyTheScratchpadThatItNeeds) {
  EXPECT_NO_THROW(check_fit(small_network().compile({"scratchpad.size=16MiB"}),
                            machine({"scratchpad.size=128KiB"})));
}

TEST(Compile, LoadsAreNearByDefaultAndAllFarWithoutReach) {
  const Report near = small_network().run().report;
  const Report far = small_network().run({"params.near_reach=0"}).report;
  EXPECT_GT(near.near_loads, 0);
  EXPECT_EQ((Ints{near.far_loads, far.near_loads, far.far_loads}), (Ints{0, 0, near.near_loads}));
  EXPECT_EQ(far.total().instructions - near.total().instructions, far.far_loads);
}

TEST(Compile, ManyTilesBecomeALoopThatOverlapsItsTransfers) {
  Model model;
  constexpr int64_t kElements = 1 << 20;
  model.node("ABS", {model.input(quantized(int8, {kElements}))}, quantized(int8, {kElements}));
  const Changes changes = {"scratchpad.size=16KiB", "memory.bytes_per_cycle=64",
                           "dma.requests_in_flight=64"};
  const OperatorStats total = model.run(changes).report.total();
  // Straight-line code has more words than it executes instructions.
  EXPECT_LT(std::ssize(model.compile(changes).code), total.instructions / 10);
  // The vector unit and memory each need kElements / 32 cycles; in turn they would need twice that.
  EXPECT_LT(total.cycles().count, kElements / 32 * 3 / 2);
}

TEST(Compile, ItsProgramsSurviveTheAssembler) {
  const Bytes bytes =
      save_program(small_network().compile({"scratchpad.size=4KiB", "params.near_reach=64"}));
  EXPECT_EQ(save_program(assemble(disassemble(load_program(bytes)))), bytes);
}

TEST(Compile, DumpsEveryResultWhereverItLived) {
  Model model;
  const TensorType type = quantized(int8, {3, 50, 5});
  const TensorId x = model.input(type);
  const TensorId rows =
      model.node("RESHAPE", {model.node("ABS", {x}, type)}, quantized(int8, {150, 5}));
  model.node("ABS", {model.node("ADD", {rows, rows}, model.type(rows))},
             quantized(int8, {150, 5}, 1, -128));
  for (const Changes& changes : {Changes{}, Changes{"scratchpad.size=1KiB"}}) {
    const Program program = model.compile(changes);
    const Array input = array_of(int8, type.shape, Ints(750, -20));
    const RunResult result = run_program(program, {input}, {.dump = true});
    std::vector<Ints> dumped;
    dumped.reserve(result.dump.size());
    for (const DumpedTensor& tensor : result.dump) dumped.push_back(values_of(tensor.values));
    EXPECT_EQ(dumped, (std::vector{Ints(750, 20), Ints(750, 20), Ints(750, 40), Ints(750, -88)}));
    EXPECT_EQ(to_json(result.report), to_json(run_program(program, {input}).report));
  }
}

TEST(Compile, AnInputThatDecidesAShapeIsRecordedAndEnforced) {
  Model model;
  const TensorId x = model.input(quantized(int8, {2, 2}));
  const TensorId axes = model.input({int32, {1}});
  model.node("MEAN", {x, axes}, quantized(int8, {2}));
  EXPECT_TRUE(tflite::decides_shape(model.graph, axes) && !tflite::decides_shape(model.graph, x));
  model.graph.tensors[axes].data = model.graph.keep(array_of(int32, {1}, {1}).data);
  const Program program = load_program(save_program(model.compile()));
  const Array values = array_of(int8, {2, 2}, {2, 4, 10, 20});
  EXPECT_EQ(values_of(run_program(program, {values, array_of(int32, {1}, {1})}).outputs[0]),
            (Ints{3, 15}));
  EXPECT_THAT(error_of([&] { run_program(program, {values, array_of(int32, {1}, {0})}); }),
              HasSubstr("input 't1' is [0]; accepted: [1]"));
}

TEST(Compile, ListsEveryProblemAtOnce) {
  Model model;
  const TensorType type = quantized(int8, {1, 4, 4, 2});
  const TensorId x = model.input(type);
  const TensorId first = model.node("CUMSUM", {model.node("CUMSUM", {x}, type)}, type);
  model.node("TOPK_V2", {first}, type);
  model.node("ABS", {first}, quantized(uint8, type.shape));
  model.node("MAX_POOL_2D", {x}, type, PoolAttributes{.window = {2, 2}});
  model.node("MAX_POOL_2D", {x}, type, PoolAttributes{.sliding = {.step = {0, 1}}});
  model.node("MEAN", {x, model.int32s({1}, {4})}, type);
  model.node("ADD", {x, model.constant(quantized(int8, {3}))}, type);
  model.node("CONV_2D", {x, model.constant(quantized(int8, {2, 1, 1, 2}, 1, 5))}, type);
  model.node("CONV_2D", {x}, type);
  const std::string message = error_of([&] { return model.compile(); });
  for (const std::string_view line :
       {"CUMSUM at 't1' and 1 more: this operator is not supported", "TOPK_V2 at 't3'",
        "ABS at 't4': the output is uint8; accepted: int8",
        "the output has shape [1, 4, 4, 2]; accepted: [1, 3, 3, 2]", "stride 0",
        "an axis is 4; accepted for [1, 4, 4, 2]: -4 to 3", "shapes [1, 4, 4, 2] and [3]",
        "zero point is 5; accepted for int8: 0", "its input 1 is missing",
        "`tilesim operators` lists those"}) {
    EXPECT_THAT(message, HasSubstr(line));
  }
}

TEST(Compile, SaysWhatATileThatCannotFitNeeds) {
  EXPECT_THAT(
      error_of([] { return small_network().compile({"scratchpad.size=512"}); }),
      ::testing::ContainsRegex("SOFTMAX at 't6': its smallest tile needs 1[0-9]{3} bytes of "
                               "scratchpad, but scratchpad.size is 512"));
}

}  // namespace
}  // namespace tilesim::test
