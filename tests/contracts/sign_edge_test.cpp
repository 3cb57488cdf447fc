// What the raw -1, 0 and 1 of a quantized Sign mean to whatever reads them.

#include "tests/support/onnx_text.h"

namespace tilesim::test {
namespace {

using enum DataType;

/// `sign` is of the codes 4, 5 and 6 around the zero point 5.
OnnxText after_sign(std::string_view outputs, std::string_view nodes) {
  return {fmt::format(R"((int8[3] x) => ({})
      <float sx = {{0.25}}, int8 zx = {{5}}, float eighth = {{0.125}}, int8 three = {{3}},
       float one = {{1.0}}, int8 zero = {{0}}, int8 two = {{2}}, int64[2] column = {{3, 1}},
       int64[1] from = {{0}}, int64[1] to = {{2}}>
      {{ real = DequantizeLinear(x, sx, zx) sign = Sign(real) {} }})",
                      outputs, nodes),
          {array_of(int8, {3}, {4, 5, 6})}};
}

TEST(SignEdge, TheEdgeCarriesTheRawTypeAndAnAddReadsIt) {
  const OnnxText model = after_sign("int8 y", R"(
      addend = DequantizeLinear(two, one, zero)
      sum = Add(sign, addend)
      y = QuantizeLinear(sum, one, zero))");
  EXPECT_EQ(model.rows(), "Sign Add");
  EXPECT_EQ(values_of(model.output()), (Ints{1, 2, 3}));
  const Program program = model.compile();
  const auto edge = std::ranges::find(program.tensors, "sign", &TensorDecl::id);
  ASSERT_NE(edge, program.tensors.end());
  EXPECT_EQ(edge->type, (TensorType{int8, {3}, {{1}, {0}}}));
}

TEST(SignEdge, AnAddReadsTheSameThroughAnotherDeclaredEncoding) {
  const OnnxText model = after_sign("int8 y", R"(
      codes = QuantizeLinear(sign, eighth, three)
      again = DequantizeLinear(codes, eighth, three)
      addend = DequantizeLinear(two, one, zero)
      sum = Add(again, addend)
      y = QuantizeLinear(sum, eighth, zero))");
  EXPECT_EQ(values_of(model.output()), (Ints{8, 16, 24}));  // 1, 2 and 3 in eighths
}

TEST(SignEdge, EveryPathToAnOutputReadsTheSameValues) {
  const RunResult result = after_sign("float sign, float shaped, float part, float doubled", R"(
      shaped = Reshape(sign, column)
      part = Slice(sign, from, to)
      doubled = Add(sign, sign))")
                               .run();
  EXPECT_EQ(floats_of(result.outputs[0]), (Floats{-1, 0, 1}));
  EXPECT_EQ(result.outputs[1], floats({3, 1}, {-1, 0, 1}));
  EXPECT_EQ(floats_of(result.outputs[2]), (Floats{-1, 0}));
  EXPECT_EQ(floats_of(result.outputs[3]), (Floats{-2, 0, 2}));
}

TEST(SignEdge, AnotherEncodingIsOneConversionWithARowOfItsOwn) {
  const OnnxText model = after_sign("int8 y", "y = QuantizeLinear(sign, eighth, three)");
  EXPECT_EQ(model.rows(), "Sign QuantizeLinear");
  EXPECT_EQ(values_of(model.output()), (Ints{-5, 3, 11}));
  const Program program = model.compile();
  EXPECT_EQ(program.tensors_with(TensorRole::output)[0]->type.quantization,
            (Quantization{{0.125F}, {3}}));
}

}  // namespace
}  // namespace tilesim::test
