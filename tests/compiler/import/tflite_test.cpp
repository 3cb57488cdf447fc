#include "compiler/compile.h"
#include "compiler/import/tflite/import.h"
#include "isa/base/file.h"
#include "tests/support/tflite_file.h"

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
    const std::vector codes = {tfl::CreateCodeDirect(out, 0, "Mine", 1, code)};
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
      join(graph.nodes, " ", &Node::shown_op),
      "CONV_2D MAX_POOL_2D DEPTHWISE_CONV_2D CONV_2D ADD CONV_2D MEAN FULLY_CONNECTED SOFTMAX");
  EXPECT_EQ(std::get<PoolAttributes>(graph.nodes[1].attributes).window, (Pair{2, 2}));
  EXPECT_EQ(graph.nodes[2].activation.max, 6);
  EXPECT_TRUE(sliding_of(graph.nodes[2].attributes).same_padding);
  EXPECT_EQ(graph.tensors[graph.nodes[2].inputs[1].value()].type.quantization.axis, 3);
  EXPECT_EQ(sliding_of(graph.nodes[5].attributes).step, (Pair{2, 2}));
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

TEST(Tflite, RefusesWhatItDoesNotUnderstand) {
  using enum tfl::Builtin;
  using Kind = tfl::Options;
  const auto refusal = [](tfl::Builtin code, const TfliteFile::Details& details,
                          const TfliteFile::Fields& of_input = {}) {
    TfliteFile file;
    const int32_t x = file.input({1}, of_input);
    file.node(code, {x, code == ARG_MAX ? file.integers({0}) : x}, details);
    return error_of([&] { compile(imported(file.finish()), machine()); });
  };
  EXPECT_EQ(refusal(MUL, {.kind = Kind::Mul, .version = 8}), "(nothing was thrown)");
  EXPECT_THAT(refusal(MUL, {.version = 9}), HasSubstr("its version is 9; accepted: up to 8"));
  EXPECT_THAT(refusal(MUL, {Kind::Mul, {{1, 1}}}), HasSubstr("options has field 1"));
  constexpr Kind kMaximumOptions{39};
  EXPECT_THAT(refusal(MAXIMUM, {kMaximumOptions, {{0, 1}}}), HasSubstr("options has field 0"));
  EXPECT_THAT(refusal(PACK, {Kind::Pack, {{0, 3}}}), HasSubstr("its options count 3 inputs"));
  EXPECT_THAT(
      refusal(ARG_MAX, {.kind = Kind::ArgMax, .fields = {{0, 4}}, .type = tfl::Type::INT32}),
      HasSubstr("its options make the output int64"));
  EXPECT_THAT(refusal(MUL, {}, {{10, 1}}), HasSubstr("tensor 'a': its data is in another file"));
  EXPECT_THAT(refusal(MUL, {}, {{11, 1}}), HasSubstr("tensor 'a': it has field 11"));
}

TEST(Tflite, AnInputWithoutARankTakesTheShapeOfItsArray) {
  constexpr int kHasRank = 8;
  TfliteFile writer;
  writer.node(tfl::Builtin::ADD, {writer.input({}), writer.input({}, {{kHasRank, 1}})});
  const Bytes file = writer.finish();
  EXPECT_THAT(error_of([&] { imported(file); }), HasSubstr("input 'a': it has no shape"));
  const Graph graph = imported(file, {{DataType::float32, {2, 3}, Bytes(24)}});
  EXPECT_EQ(graph.tensors[graph.outputs[0]].type.shape, (Dims{2, 3}));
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
