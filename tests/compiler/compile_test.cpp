#include "compiler/compile.h"

#include "isa/assembly/assembler.h"
#include "isa/assembly/disassembler.h"
#include "isa/program/checks.h"
#include "isa/program/program_file.h"
#include "isa/settings/setting_table.h"
#include "tests/support/coding.h"

namespace tilesim::test {
namespace {

using enum DataType;

/// A little of everything that the units do.
Model network() {
  Model model;
  const TensorType image = quantized(int8, {1, 16, 16, 24}, 0.05F, -3);
  const Attributes same{.same_padding = true};
  const TensorId x = model.input(image);
  const TensorId wide = model.node(
      "CONV_2D", {x, model.constant(quantized(int8, {24, 3, 3, 24}, 0.0007F))}, image, same);
  const TensorId deep =
      model.node("DEPTHWISE_CONV_2D",
                 {wide, model.constant(quantized(int8, {1, 3, 3, 24}, 0.003F))}, image, same);
  const TensorId sum = model.node("ADD", {wide, deep}, image);
  model.node("SOFTMAX", {sum}, quantized(int8, image.shape, 1.0F / 256, -128));
  return model;
}

TEST(Compile, EverySettingHasItsEffectAndOnlyNumericsChangeValues) {
  const std::map<std::string_view, std::string> other = {{"clock_mhz", "100"},
                                                         {"sequencer.words_per_cycle", "1"},
                                                         {"sequencer.branch_penalty", "500"},
                                                         {"sequencer.queue_depth", "1"},
                                                         {"params.near_reach", "0"},
                                                         {"vector.lanes", "8"},
                                                         {"vector.startup", "20"},
                                                         {"vector.lookups_per_cycle", "1"},
                                                         {"vector.sum_cycles", "3"},
                                                         {"vector.reduce_tree", "false"},
                                                         {"matrix.rows", "8"},
                                                         {"matrix.cols", "8"},
                                                         {"matrix.preload_weights", "false"},
                                                         {"matrix.depthwise", "false"},
                                                         {"matrix.float_cycles", "8"},
                                                         {"scratchpad.size", "4KiB"},
                                                         {"scratchpad.alignment", "128"},
                                                         {"scratchpad.banks", "1"},
                                                         {"dma.startup", "30"},
                                                         {"dma.burst_bytes", "4"},
                                                         {"dma.requests_in_flight", "1"},
                                                         {"memory.bytes_per_cycle", "2"},
                                                         {"memory.latency", "200"},
                                                         {"numerics.rounding", "floor"},
                                                         {"numerics.multiplier_bits", "2"},
                                                         {"numerics.accumulator_bits", "16"},
                                                         {"numerics.overflow", "saturate"}};
  const Model model = network();
  Model floats;
  const TensorType image{float32, {1, 8, 8, 4}};
  const TensorId pixels = add_random(floats, image);
  floats.node("CONV_2D", {pixels, add_random(floats, {float32, {4, 3, 3, 4}}, true)}, image,
              {.same_padding = true});
  // Small enough to have loops, and narrow enough to overflow.
  const Changes common = {"numerics.accumulator_bits=17", "scratchpad.size=8KiB"};
  for (const Setting& setting : setting_table()) {
    const auto run = [&](const Changes& changes) {
      return (setting.key == "matrix.float_cycles" ? floats : model).run(changes);
    };
    const RunResult base = run(common);
    Changes changes = common;
    changes.push_back(fmt::format("{}={}", setting.key, other.at(setting.key)));
    const RunResult changed = run(changes);
    EXPECT_EQ(changed.outputs != base.outputs, setting.kind == SettingKind::numerics)
        << setting.key;
    if (setting.kind == SettingKind::numerics) continue;
    EXPECT_GT(changed.report.latency_ms(), base.report.latency_ms()) << setting.key;
  }
}

TEST(Compile, NeverBeatsTheArrayOrTheMemory) {
  for (const int64_t size : {4, 16, 64}) {
    const Changes changes = {fmt::format("matrix.rows={}", size),
                             fmt::format("matrix.cols={}", size), "memory.bytes_per_cycle=2"};
    const Tally total = network().run(changes).report.total();
    EXPECT_EQ(total.macs, 16 * 16 * 24 * 9 * (24 + 1));
    EXPECT_GE(total.cycles().count, total.macs / (size * size));
    EXPECT_GE(total.cycles().count, (total.bytes_read + total.bytes_written) / 2);
  }
}

TEST(Compile, TensorsStayOnChipWhenTheyFit) {
  EXPECT_EQ(network().run().report.total().bytes_written, 16 * 16 * 24);
  EXPECT_GT(network().run({"scratchpad.size=8KiB"}).report.total().bytes_written,
            4 * 16 * 16 * 24 - 1);
}

TEST(Compile, AProgramClaimsOnlyTheScratchpadThatItNeeds) {
  EXPECT_NO_THROW(
      check_fit(network().compile({"scratchpad.size=16MiB"}), machine({"scratchpad.size=128KiB"})));
}

TEST(Compile, LoadsAreNearByDefaultAndAllFarWithoutReach) {
  const Report near = network().run().report;
  const Report far = network().run({"params.near_reach=0"}).report;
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
  EXPECT_LT(model.compile(changes).code.size(), 400);
  // The vector unit and memory each need kElements / 32 cycles; in turn they would need twice that.
  EXPECT_LT(model.run(changes).report.cycles().count, kElements / 32 * 3 / 2);
}

TEST(Compile, ItsProgramsSurviveTheAssembler) {
  const Bytes bytes =
      save_program(network().compile({"scratchpad.size=4KiB", "params.near_reach=64"}));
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
  EXPECT_TRUE(decides_shape(model.graph, axes) && !decides_shape(model.graph, x));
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
  model.node("MAX_POOL_2D", {x}, type, {.window = {2, 2}});
  model.node("MAX_POOL_2D", {x}, type, {.step = {0, 1}});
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
      error_of([] { return network().compile({"scratchpad.size=512"}); }),
      ::testing::ContainsRegex("SOFTMAX at 't6': its smallest tile needs 1[0-9]{3} bytes of "
                               "scratchpad, but scratchpad.size is 512"));
}

}  // namespace
}  // namespace tilesim::test
