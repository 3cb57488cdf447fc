#include "compiler/import/tflite/inference.h"
#include "tests/support/model.h"

namespace tilesim::test {
namespace {

using enum DataType;

/// The reader leaves it to inference to refuse an operator that has no definition.
void infer_shapes(Model& model) {
  for (Node& node : model.graph.nodes) node.problem.clear();
  model.graph = tflite::infer_shapes({{model.graph}});
}

/// As the converter writes a dense layer on a sequence, with an open batch size.
TEST(ComputedShapes, AreFoldedAndCorrectTheSizesThatWereNotKnown) {
  Model model;
  const TensorId x =
      model.input(quantized(int8, {1, 3, 2}), array_of(int8, {1, 3, 2}, {1, 2, 3, 4, 5, 6}));
  const TensorId shape = model.node("SHAPE", {x}, {int32, {3}});
  const TensorId outer = model.node("GATHER", {shape, model.int32s({2}, {0, 1})}, {int32, {2}});
  const TensorId rows = model.node("REDUCE_PROD", {outer, model.int32s({1}, {0})}, {int32, {}});
  const TensorId flat = model.node("PACK", {rows, model.int32s({}, {-1})}, {int32, {2}});
  const TensorId matrix = model.node("RESHAPE", {x, flat}, quantized(int8, {1, 1}));
  const TensorId sums =
      model.node("FULLY_CONNECTED", {matrix, model.constant(quantized(int8, {1, 2}), {1, 10})},
                 quantized(int8, {1, 1}));
  const TensorId back = model.node("RESHAPE", {sums, outer}, quantized(int8, {1, 3}));
  const TensorId filled = model.node(
      "BROADCAST_TO", {model.constant(quantized(int8, {}), {7}), outer}, quantized(int8, {1, 1}));
  model.node("ADD", {back, filled}, quantized(int8, {1, 3}));

  infer_shapes(model);
  EXPECT_EQ(join(model.graph.nodes, " ", &Node::shown_op),
            "RESHAPE FULLY_CONNECTED RESHAPE BROADCAST_TO ADD");
  EXPECT_EQ(model.output(), (Ints{28, 50, 72}));
}

TEST(ComputedShapes, TheBatchWithinADilatedConvolutionIsCorrected) {
  Model model;
  const TensorType image = quantized(int8, {1, 2, 2, 1});
  const TensorType pixel = quantized(int8, {1, 1, 1, 1});
  const TensorId blocks = model.int32s({2}, {2, 2});
  const TensorId none = model.int32s({2, 2}, Ints(4));
  const TensorId x = model.input(image, array_of(int8, image.shape, {1, 2, 3, 4}));
  const TensorId spread = model.node("SPACE_TO_BATCH_ND", {x, blocks, none}, pixel);
  const TensorId tripled = model.node("CONV_2D", {spread, model.constant(pixel, {3})}, pixel);
  model.node("BATCH_TO_SPACE_ND", {tripled, blocks, none}, image);
  infer_shapes(model);
  EXPECT_EQ(model.output(), (Ints{3, 6, 9, 12}));
}

TEST(ComputedShapes, AProductOfDataRuns) {
  Model model;
  const TensorId x = model.input({int32, {3}}, array_of(int32, {3}, {2, -3, 7}));
  model.node("REDUCE_PROD", {x, model.int32s({1}, {0})}, {int32, {}});
  infer_shapes(model);
  EXPECT_EQ(model.output(), (Ints{-42}));
}

}  // namespace
}  // namespace tilesim::test
