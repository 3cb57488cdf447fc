// The shapes and values expected here are those of LiteRT, or follow by hand.

#include "compiler/compile.h"
#include "compiler/import/tflite/builtins.h"
#include "compiler/import/tflite/dialect.h"
#include "compiler/ops/op_def.h"
#include "tests/support/onnx_text.h"
#include "tests/support/tflite_file.h"

namespace tilesim::test {
namespace {

using enum tfl::Builtin;
using Kind = tfl::Options;
using Build = std::function<void(TfliteFile&, int32_t x)>;

Bytes file_of(const std::vector<int32_t>& sizes, const Build& build) {
  TfliteFile file;
  build(file, file.input(sizes));
  return file.finish();
}

/// Of the last output, in a model that compiles.
Dims shape_after(const std::vector<int32_t>& sizes, const Build& build) {
  const Program program = compile(imported(file_of(sizes, build)), machine());
  return program.tensors_with(TensorRole::output).back()->type.shape;
}

/// 1, 2, 3 and so on.
Array counting(const Dims& shape) {
  Floats values(shape.product());
  std::iota(values.begin(), values.end(), 1.0F);
  return floats(shape, values);
}

RunResult run_on(const Bytes& file, const Array& input, const ImportOptions& options = {}) {
  return run_program(compile(imported(file, {input}, options), machine()), {input});
}

int32_t ones(TfliteFile& f, const std::vector<int32_t>& shape) {
  return f.reals(Floats(std::reduce(shape.begin(), shape.end(), 1, std::multiplies()), 1), shape);
}

TEST(TfliteShapes, EveryOperatorThatNamesABuiltinIsOneOfTheSchema) {
  const std::vector<std::string_view> known =
      names_of(tfl::EnumValuesBuiltin(), tfl::EnumNameBuiltin);
  for (const OpDef& definition : operator_table()) {
    const std::string_view name = definition.tflite.builtin;
    EXPECT_EQ(accepted_encodings(tflite::dialect(), definition.kind) != 0, !name.empty());
    if (name.empty()) continue;
    EXPECT_THAT(known, ::testing::Contains(name));
    EXPECT_EQ(tflite::find_builtin(name), &definition);
  }
}

TEST(TfliteShapes, FollowFromTheInputsWhenNoneIsStored) {
  // clang-format off
  const std::vector<std::pair<Dims, Build>> cases = {
      {{2, 4, 6, 8}, [](auto& f, auto x) { f.node(ADD, {ones(f, {6, 1}), x}); }},
      {{2, 1, 2, 5}, [](auto& f, auto x) { f.node(CONV_2D, {x, ones(f, {5, 3, 3, 8})}, {Kind::Conv, {{0, 1}, {1, 2}, {2, 2}}}); }},
      {{2, 4, 3, 16}, [](auto& f, auto x) { f.node(DEPTHWISE_CONV_2D, {x, ones(f, {1, 3, 3, 16})}, {Kind::Depthwise, {{1, 2}, {2, 1}}}); }},
      {{2, 3, 2, 8}, [](auto& f, auto x) { f.node(MAX_POOL_2D, {x}, {Kind::Pool, {{0, 1}, {1, 3}, {2, 1}, {3, 3}, {4, 2}}}); }},
      {{2, 8, 12, 1}, [](auto& f, auto x) { f.node(TRANSPOSE_CONV, {f.integers({2, 8, 12, 1}), ones(f, {1, 2, 2, 8}), x}, {Kind::TransposeConv, {{1, 2}, {2, 2}}}); }},
      {{24, 3}, [](auto& f, auto x) { f.node(FULLY_CONNECTED, {x, ones(f, {3, 16})}); }},
      {{2, 4, 8, 5}, [](auto& f, auto x) { f.node(BATCH_MATMUL, {x, ones(f, {6, 5})}, {Kind::BatchMatMul, {{0, 1}}}); }},
      {{2, 1, 6, 1}, [](auto& f, auto x) { f.node(MEAN, {x, f.integers({1, -1})}, {Kind::Reducer, {{0, 1}}}); }},
      {{2, 4, 8}, [](auto& f, auto x) { f.node(ARG_MAX, {x, f.integers({2})}, {.type = tfl::Type::INT32}); }},
      {{2, 5, 3, 8}, [](auto& f, auto x) { f.node(RESIZE_BILINEAR, {x, f.integers({5, 3})}); }},
      {{8, 2, 6, 4}, [](auto& f, auto x) { f.node(TRANSPOSE, {x, f.integers({3, 0, 2, 1})}); }},
      {{2, 4, 6, 1, 8}, [](auto& f, auto x) { f.node(EXPAND_DIMS, {x, f.integers({-2})}); }},
      {{2, 7, 6, 9}, [](auto& f, auto x) { f.node(PAD, {x, f.integers({0, 0, 1, 2, 0, 0, 1, 0}, {4, 2})}); }},
      {{2, 12, 6, 8}, [](auto& f, auto x) { f.node(TILE, {x, f.integers({1, 3, 1, 1})}); }},
      {{2, 4, 12, 8}, [](auto& f, auto x) { f.node(CONCATENATION, {x, x}, {Kind::Concatenation, {{0, -2}}}); }},
      {{2, 3, 4, 6, 8}, [](auto& f, auto x) { f.node(PACK, {x, x, x}, {Kind::Pack, {{0, 3}, {1, 1}}}); }},
      {{4, 6, 8}, [](auto& f, auto x) { f.node(UNPACK, {x}, {.kind = Kind::Unpack, .fields = {{0, 2}}, .outputs = 2}); }},
      {{2, 4, 2, 8}, [](auto& f, auto x) { f.node(SPLIT, {f.integers({2}), x}, {.outputs = 3}); }},
      {{2, 4, 6, 5}, [](auto& f, auto x) { f.node(SPLIT_V, {x, f.integers({3, -1}), f.integers({3})}, {.outputs = 2}); }},
      {{1, 3, 2, 8}, [](auto& f, auto x) { f.node(SLICE, {x, f.integers({1, 1, 0, 0}), f.integers({1, -1, 2, -1})}); }},
      {{2, 4, 3}, [](auto& f, auto x) { f.node(STRIDED_SLICE, {x, f.integers({0, 5, 1}), f.integers({0, 0, 2}), f.integers({1, -2, 1})}, {Kind::StridedSlice, {{2, 1}, {4, 4}}}); }},
      {{2, 3, 1, 6, 8}, [](auto& f, auto x) { f.node(GATHER, {x, f.integers({0, 3, 1}, {3, 1})}, {Kind::Gather, {{0, 1}}}); }},
      {{1, 6, 8}, [](auto& f, auto x) { f.node(GATHER_ND, {x, f.integers({1, 3}, {1, 2})}); }},
      {{2, 8, 12, 2}, [](auto& f, auto x) { f.node(DEPTH_TO_SPACE, {x}, {Kind::DepthToSpace, {{0, 2}}}); }},
      {{12, 3, 2, 8}, [](auto& f, auto x) { f.node(SPACE_TO_BATCH_ND, {x, f.integers({2, 3}), f.integers({1, 1, 0, 0}, {2, 2})}); }},
  };
  // clang-format on
  for (const auto& [shape, build] : cases) {
    EXPECT_EQ(bracketed(shape_after({2, 4, 6, 8}, build)), bracketed(shape));
  }
}

TEST(TfliteShapes, OptionsDecideAReshapeAndASqueeze) {
  const TfliteFile::Details option{.kind = Kind::Reshape, .list = {3, -1}};
  EXPECT_EQ(shape_after({6}, [&](auto& f, auto x) { f.node(RESHAPE, {x}, option); }), (Dims{3, 2}));
  const auto with_tensor = [&](const std::vector<int32_t>& shape) {
    return shape_after(
        {6}, [&](auto& f, auto x) { f.node(RESHAPE, {x, f.integers({2, 3}, shape)}, option); });
  };
  EXPECT_EQ(with_tensor({2}), (Dims{2, 3}));
  EXPECT_EQ(with_tensor({1, 2}), (Dims{3, 2}));  // no list, so it is ignored
  const auto squeezed = [](const std::vector<int32_t>& axes) {
    return shape_after({1, 3, 1}, [&](auto& f, auto x) {
      f.node(SQUEEZE, {x}, {.kind = Kind::Squeeze, .list = axes});
    });
  };
  EXPECT_EQ(squeezed({-1}), (Dims{1, 3}));
  EXPECT_EQ(squeezed({}), Dims{3});
}

TEST(TfliteShapes, AnInputThatDecidesOneIsFixedToItsArray) {
  TfliteFile writer;
  constexpr int kType = 1;
  const int32_t sizes = writer.input({-1}, {{kType, static_cast<int>(tfl::Type::INT32)}});
  writer.node(FILL, {sizes, writer.reals({7}, {})});
  const Bytes file = writer.finish();
  EXPECT_THAT(error_of([&] { imported(file); }), HasSubstr("input 'a' decides a shape"));
  EXPECT_EQ(run_on(file, array_of(DataType::int32, {2}, {1, 2})).outputs.at(0),
            floats({1, 2}, {7, 7}));
}

TEST(TfliteShapes, OnlyTheNodeWhoseShapesDoNotSuitIsBlamed) {
  const Bytes file = file_of({2, 3}, [](auto& f, auto x) {
    f.node(TRANSPOSE, {f.node(RESHAPE, {x, f.integers({4, 2})}), f.integers({1, 0})});
  });
  const std::string message = error_of([&] { compile(imported(file), machine()); });
  EXPECT_THAT(message, HasSubstr("a tensor of shape [2, 3] would become [4, 2]"));
  EXPECT_THAT(message, ::testing::Not(HasSubstr("TRANSPOSE")));
}

TEST(TfliteRows, ThatStayApartAreRuns) {
  const auto batch_size = [](TfliteFile& f, int32_t x) {
    const int32_t shape = f.node(SHAPE, {x}, {.type = tfl::Type::INT32});
    return f.node(GATHER, {shape, f.integers({0})}, {.type = tfl::Type::INT32});
  };
  const std::vector<Build> models = {
      [](auto& f, auto x) { f.node(SUM, {x, f.integers({1})}); },
      [](auto& f, auto x) { f.node(REVERSE_V2, {x, f.integers({2})}); },
      [](auto& f, auto x) { f.node(BATCH_MATMUL, {x, x}); },
      [](auto& f, auto x) {  // the batch shares an axis on the way
        const int32_t weighed = f.node(FULLY_CONNECTED, {x, ones(f, {3, 2})});
        f.node(RESHAPE, {weighed, f.integers({-1, 6})});
      },
      [](auto& f, auto x) {  // or goes inside
        const int32_t order = f.integers({1, 0, 2});
        f.node(TRANSPOSE, {f.node(NEG, {f.node(TRANSPOSE, {x, order})}), order});
      },
      [&](auto& f, auto x) {
        const int32_t sizes = f.node(CONCATENATION, {batch_size(f, x), f.integers({1, 2})},
                                     {.type = tfl::Type::INT32});
        f.node(ADD, {x, f.node(FILL, {sizes, ones(f, {})})});
      }};
  for (const Build& build : models) {
    const Bytes file = file_of({-1, 2, 2}, build);
    const RunResult apart = run_on(file, counting({3, 2, 2}));
    const RunResult together = run_on(file, counting({3, 2, 2}), {.dims = {{"a.0", 3}}});
    EXPECT_EQ(apart.report.runs, 3);
    EXPECT_EQ(together.report.runs, 1);
    EXPECT_EQ(apart.outputs, together.outputs);
  }
}

TEST(TfliteRows, ThatMeetAreOneRun) {
  const std::vector<std::pair<Floats, Build>> cases = {
      {{4, 6}, [](auto& f, auto x) { f.node(SUM, {x, f.integers({0})}); }},
      {{3, 4, 1, 2}, [](auto& f, auto x) { f.node(REVERSE_V2, {x, f.integers({0})}); }},
      {{3, 4, 1, 2},
       [](auto& f, auto x) {
         f.node(STRIDED_SLICE, {x, f.integers({0}), f.integers({0}), f.integers({-1})},
                {Kind::StridedSlice, {{0, 1}, {1, 1}}});
       }},
      {{-1, -1, 1, 1},
       [](auto& f, auto x) { f.node(SUB, {x, f.node(MEAN, {x, f.integers({0})})}); }},
      {{1, 2, 3, 4, 1, 2, 3, 4}, [](auto& f, auto x) { f.node(CONCATENATION, {x, x}); }},
      {{5, 11, 11, 25}, [](auto& f, auto x) { f.node(FULLY_CONNECTED, {x, x}); }},
      {{1, 3, 2, 4},
       [](auto& f, auto x) {
         f.node(RESHAPE, {f.node(TRANSPOSE, {x, f.integers({1, 0})}), f.integers({-1, 2})});
       }},
      {{2, 4, 6, 8},  // the batch size is a factor
       [](auto& f, auto x) {
         f.node(MUL, {x, f.node(CAST, {f.node(SHAPE, {x}, {.type = tfl::Type::INT32})})});
       }}};
  for (const auto& [values, build] : cases) {
    const RunResult result = run_on(file_of({-1, 2}, build), counting({2, 2}));
    EXPECT_EQ(result.report.runs, 1);
    EXPECT_EQ(floats_of(result.outputs.at(0)), values);
  }
}

TEST(TfliteRows, AreRunsIfTheModelCannotTakeThemTogether) {
  const Build sum = [](auto& f, auto x) { f.node(SUM, {x, f.integers({0})}); };
  EXPECT_EQ(run_on(file_of({1, 2}, sum), counting({2, 2})).outputs.at(0), counting({2, 2}));
  const Build fixed = [](auto& f, auto x) { f.node(RESHAPE, {x, f.integers({1, 2})}); };
  EXPECT_EQ(run_on(file_of({-1, 2}, fixed), counting({3, 2})).report.runs, 3);
}

TEST(TfliteSignatures, TheDefaultRunsUnlessAnotherIsAskedFor) {
  const auto signed_as = [](const std::string& second) {
    TfliteFile file;
    file.node(NEG, {file.input({2})});
    file.sign("encode");
    file.node(SQUARE, {file.input({2})});
    file.sign(second);
    return file.finish();
  };
  const auto output = [](const Bytes& file, std::optional<std::string> key) {
    return floats_of(run_on(file, counting({2}), {.signature = std::move(key)}).outputs.at(0));
  };
  const Bytes file = signed_as("serving_default");
  EXPECT_EQ(output(file, {}), (Floats{1, 4}));
  EXPECT_EQ(output(file, "encode"), (Floats{-1, -2}));
  EXPECT_EQ(output(signed_as("decode"), {}), (Floats{-1, -2}));
  EXPECT_THAT(error_of([&] { output(file, "decode"); }), HasSubstr("encode, serving_default"));
  const Bytes plain = file_of({2}, [](auto& f, auto x) { f.node(NEG, {x}); });
  const Bytes other = OnnxText{"(float[2] x) => (float y) { y = Neg(x) }"}.file();
  for (const Bytes& without : {plain, other}) {
    EXPECT_THAT(error_of([&] { output(without, "encode"); }), HasSubstr("has no signatures"));
  }
}

}  // namespace
}  // namespace tilesim::test
