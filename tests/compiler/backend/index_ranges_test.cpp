// The ranges of inputs that hold indices, and the data that is made up for them.

#include "isa/assembly/assembler.h"
#include "isa/assembly/disassembler.h"
#include "isa/program/program_file.h"
#include "sim/runtime/random_inputs.h"
#include "tests/support/onnx_text.h"
#include "tests/support/small_models.h"

namespace tilesim::test {
namespace {

using enum DataType;

Ints range_of(const Program& program, size_t input = 0) {
  const std::optional<Bounds> range = program.tensors_with(TensorRole::input).at(input)->range;
  return range ? Ints{range->min, range->max} : Ints();
}

/// `code` makes `at` of the input `i`, to pick from a table of 50 rows.
Program picking(std::string_view type, std::string_view code) {
  return OnnxText{
      fmt::format("({}[8, 64] i, float[50, 2] table) => (float y) "
                  "<int64[1] flat = {{512}}, int64 two = {{2}}> {{ {} y = Gather(table, at) }}",
                  type, code)}
      .compile();
}

TEST(IndexRange, FollowsFromTheTableThroughWhatLeadsToIt) {
  const std::vector<std::tuple<std::string_view, std::string_view, int64_t>> ways = {
      {"int64", "at = Reshape(i, flat)", 49},
      {"int32", "t = Transpose(i) at = Cast<to = 7>(t)", 49},
      {"float", "at = Cast<to = 7>(i)", 49},
      {"uint8", "at = Cast<to = 6>(i)", 49},
      {"int64", "at = Concat<axis = 0>(i, i)", 49},
      {"int64", "at = Add(i, two)", 47},
      {"int64", "at = Mul(two, i)", 24},
      {"int64", "at = Add(i, i)", 24},
      {"int64", "at = Div(i, two)", 98}};
  for (const auto& [type, code, highest] : ways) {
    const Program program = picking(type, code);
    EXPECT_EQ(range_of(program), (Ints{0, highest})) << code;
    EXPECT_EQ(range_of(program, 1), Ints()) << code;
    std::vector<Array> inputs;
    for (const TensorDecl* input : program.tensors_with(TensorRole::input)) {
      inputs.push_back(random_input(*input, 0));
    }
    EXPECT_NO_THROW(run_program(program, inputs)) << code;
  }
}

TEST(IndexRange, SuitsEveryTableAndEveryCoordinate) {
  Model model = model_in(Format::tflite);
  const TensorId ids = model.input({int32, {4}});
  const TensorId lists = model.input({int32, {4, 2}});
  const TensorId table = model.constant(quantized(int8, {9, 7, 3}));
  const TensorId rows = model.node("GATHER", {table, ids}, quantized(int8, {4, 7, 3}));
  const TensorId columns =
      model.node("GATHER", {table, ids}, quantized(int8, {9, 7, 4}), GatherAttributes{.axis = -1});
  const TensorId picked = model.node("GATHER_ND", {table, lists}, quantized(int8, {4, 3}));
  model.graph.outputs = {rows, columns, picked};
  EXPECT_EQ(range_of(model.compile(), 0), (Ints{0, 2}));
  EXPECT_EQ(range_of(model.compile(), 1), (Ints{0, 6}));
}

TEST(IndexRange, IsStoredAndRandomDataFillsIt) {
  const Program written =
      assemble(".input i, int64, [400], range=[-2, 7]\n.input x, int8, [9]\nhalt");
  const Program program = assemble(disassemble(load_program(save_program(written))));
  const Ints values = values_of(random_input(program.tensors[0], 0));
  EXPECT_EQ(std::set(values.begin(), values.end()),
            (std::set<int64_t>{-2, -1, 0, 1, 2, 3, 4, 5, 6, 7}));
  EXPECT_TRUE(random_input(program.tensors[1], 1) == random_array({int8, {9}}, 1));
}

TEST(IndexRange, ThatMakesNoSenseIsRefused) {
  const auto refusal = [](const std::string& line) {
    return error_of([&] { assemble(line + "\nhalt"); });
  };
  EXPECT_THAT(refusal(".input i, int8, [1], range=[0, 200]"), HasSubstr("from -128 to 127"));
  EXPECT_THAT(refusal(".input i, int8, [1], range=[3, 2]"), HasSubstr("its range is [3, 2]"));
  EXPECT_THAT(refusal(".input i, int8, [1], range=5"), HasSubstr("accepted: [LOWEST, HIGHEST]"));
  EXPECT_THAT(refusal(".output i, int8, [1], range=[0, 1]"), HasSubstr("on inputs only"));
}

}  // namespace
}  // namespace tilesim::test
