#include "compiler/graph/printer.h"

#include "tests/support/small_models.h"

namespace tilesim::test {
namespace {

using ::testing::HasSubstr;
using enum DataType;

TEST(GraphPrinter, GivesEachNodeALineWithItsTypesAndItsOwnAttributes) {
  Model model;
  const TensorId x = model.input(quantized(int8, {1, 4, 4, 2}, 0.5F, -3));
  const TensorId w = model.constant({int8, {2, 3, 3, 2}, {{0.25F, 2}, {0, 0}, 0}});
  const TensorId image =
      model.node("CONV_2D", {x, w}, quantized(int8, {1, 2, 2, 2}, 4, 1),
                 {ConvAttributes{{.step = {2, 2}, .same_padding = true}}, {0, 6}});
  model.graph.nodes[0].inputs.emplace_back();
  model.node("ARG_MAX", {image, model.int32s({}, {3})}, {int32, {1, 2, 2}},
             ArgExtremeAttributes{.last_index = true});
  model.graph.tensors[image].id.clear();
  EXPECT_EQ(to_text(model.graph),
            "dialect tflite\n"
            "input %0: int8[1, 4, 4, 2] {scale 0.5, zero -3}\n"
            "#2: int8[1, 2, 2, 2] {scale 4, zero 1} = CONV_2D("
            "%0: int8[1, 4, 4, 2] {scale 0.5, zero -3}, "
            "%1: int8[2, 3, 3, 2] {scale [0.25, 2], zero [0, 0], axis 0} = constant, none) "
            "step=[2, 2] dilation=[1, 1] same_padding pad_before=[0, 0] pad_after=[0, 0] "
            "activation=[0, 6]\n"
            "%4: int32[1, 2, 2] = ARG_MAX(#2: int8[1, 2, 2, 2] {scale 4, zero 1}, "
            "%3: int32[] = [3]) last_index\n"
            "output %4: int32[1, 2, 2]\n");
}

TEST(GraphPrinter, CutsLongListsShortAndShowsWhatWasRefused) {
  Model model = model_in(Format::onnx);
  const TensorId x = model.input({int8, {9}, {std::vector(9, 0.5F), Ints(9, 1), 0}});
  model.node("CumSum", {x}, {float32, {9}});
  EXPECT_THAT(
      to_text(model.graph),
      HasSubstr(
          "%1: float32[9] = CumSum(%0: int8[9] {scale [0.5, 0.5, ... 9 in all], "
          "zero [1, 1, ... 9 in all], axis 0})  // refused: this operator is not supported\n"));
}

}  // namespace
}  // namespace tilesim::test
