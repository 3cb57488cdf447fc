#include "compiler/compile.h"
#include "compiler/tflite/import.h"
#include "isa/base/file.h"
#include "tests/support/common.h"
#include "tflite_generated.h"

namespace tilesim::test {
namespace {

/// A file with one operator from tensor 0 to tensor 1.
struct OneOperator {
  tfl::Builtin code = tfl::Builtin::ABS;
  tfl::Type type = tfl::Type::INT8;
  std::vector<int32_t> shape = {4};
  std::vector<float> scales = {0.5F};
  std::vector<int32_t> inputs = {0};

  [[nodiscard]] Graph import() const {
    flatbuffers::FlatBufferBuilder out;
    const auto tensor = [&](const char* name) {
      return tfl::CreateTensorDirect(out, &shape, type, 0, name,
                                     tfl::CreateQuantizationDirect(out, &scales));
    };
    const std::vector<int32_t> first = {0};
    const std::vector<int32_t> second = {1};
    const std::vector tensors = {tensor("x"), tensor("y")};
    const std::vector operators = {tfl::CreateOperatorDirect(out, 0, &inputs, &second)};
    const std::vector graphs = {
        tfl::CreateSubgraphDirect(out, &tensors, &first, &second, &operators)};
    const std::vector codes = {tfl::CreateCodeDirect(out, 0, "Mine", code)};
    tfl::FinishModelBuffer(out, tfl::CreateModelDirect(out, 3, &codes, &graphs));
    return import_tflite(copy_of({out.GetBufferPointer(), out.GetSize()}));
  }

  [[nodiscard]] std::string refusal() const {
    return error_of([&] { compile(import(), machine()); });
  }
};

TEST(Tflite, ReadsTheExampleAsTheConverterWroteIt) {
  const Graph graph = import_tflite(read_file(source_path("examples/shapes/model.tflite")));
  EXPECT_EQ(
      join(graph.nodes, " ", &Node::op),
      "CONV_2D MAX_POOL_2D DEPTHWISE_CONV_2D CONV_2D ADD CONV_2D MEAN FULLY_CONNECTED SOFTMAX");
  EXPECT_EQ(graph.nodes[1].attributes.window, (Pair{2, 2}));
  EXPECT_EQ(graph.nodes[2].attributes.activation.max, 6);
  EXPECT_TRUE(graph.nodes[2].attributes.same_padding);
  EXPECT_EQ(graph.tensors[graph.nodes[2].inputs[1].value()].type.quantization.axis, 3);
  EXPECT_EQ(graph.nodes[5].attributes.step, (Pair{2, 2}));
  EXPECT_EQ(graph.tensors[graph.outputs.at(0)].type.quantization,
            (Quantization{{1.0F / 256}, {-128}}));
}

TEST(Tflite, AMissingZeroPointIsZero) {
  EXPECT_EQ(OneOperator().import().tensors[0].type.quantization, (Quantization{{0.5F}, {0}}));
}

TEST(Tflite, RefusalsNameTheNodeOrTheTensor) {
  EXPECT_THAT(OneOperator{.code = tfl::Builtin::CUMSUM}.refusal(), HasSubstr("CUMSUM at 'y'"));
  EXPECT_THAT(OneOperator{.code = tfl::Builtin::CUSTOM}.refusal(), HasSubstr("CUSTOM Mine at 'y'"));
  EXPECT_THAT(OneOperator{.code = tfl::Builtin{999}}.refusal(), HasSubstr("builtin 999"));
  EXPECT_THAT(OneOperator{.code = tfl::Builtin::SOFTMAX}.refusal(),
              HasSubstr("its options are missing"));
  EXPECT_THAT(OneOperator{.type = tfl::Type::STRING}.refusal(),
              HasSubstr("tensor 'x': its type is 5 (string)"));
  EXPECT_THAT(OneOperator{.type = tfl::Type::INT32}.refusal(),
              HasSubstr("the input is int32 (quantized int32); accepted: quantized 8-bit"));
  EXPECT_THAT(OneOperator{.shape = {-1}}.refusal(), HasSubstr("the shape is [-1]"));
  EXPECT_THAT((OneOperator{.shape = {1 << 30, 1 << 30, 1 << 30}}.refusal()),
              HasSubstr("too large"));
  EXPECT_THAT(OneOperator{.scales = {-1}}.refusal(), HasSubstr("a scale is -1"));

  EXPECT_THAT(OneOperator{.inputs = {2}}.refusal(), HasSubstr("refers to tensor 2, and has 2"));
  EXPECT_THAT(OneOperator{.inputs = {1}}.refusal(), HasSubstr("'y' is used before it has a value"));
}

TEST(Tflite, ADamagedFileIsRefusedOrCompiles) {
  const Bytes whole = read_file(source_path("examples/shapes/model.tflite"));
  Random random(5);
  int refused = 0;
  for (int trial = 0; trial < 500; ++trial) {
    Bytes damaged = whole;
    for (int i = 0; i < 3; ++i) {
      damaged[random.between(0, std::ssize(whole) - 1)] = random.between(0, 255);
    }
    try {
      compile(import_tflite(damaged), machine());
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
  EXPECT_THAT(error_of([&] { import_tflite(copy_of(std::span(whole).first(9000))); }),
              HasSubstr("cut short"));
}

}  // namespace
}  // namespace tilesim::test
