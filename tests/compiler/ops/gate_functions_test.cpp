#include "compiler/ops/recurrent/gate_functions.h"

#include <numeric>

#include "tests/support/small_module.h"

namespace tilesim::test {
namespace {

using enum DataType;

/// The function's results for every int16, rising.
Ints results_of(Value (*function)(Value, int32_t), int32_t fraction_bits) {
  const TensorType type{int16, {1 << 16}};
  const SmallModule small(type, type, [&](KernelBuilder& builder, const auto& x, const auto& y) {
    VectorExpression expression(builder);
    expression.write(y, function(expression.read(x), fraction_bits));
    expression.build();
  });

  Ints codes(type.shape[0]);
  std::iota(codes.begin(), codes.end(), INT16_MIN);
  return values_of(
      run_program(small.program(), {array_of(int16, type.shape, codes)}).outputs.at(0));
}

uint64_t hash_of(const Ints& results) {
  uint64_t hash = 0;
  for (const int64_t result : results) hash = hash * 31 + static_cast<uint16_t>(result);
  return hash;
}

// The hashes are those of gemmlowp's own logistic and tanh, as TensorFlow 2.19.1 ships them.

TEST(GateFunctions, LogisticEqualsGemmlowpForEveryCode) {
  EXPECT_EQ(hash_of(results_of(gate_logistic, 12)), 0x828022FB501FCB74);
}

TEST(GateFunctions, TanhEqualsGemmlowpForEveryCodeAndScale) {
  const std::vector<uint64_t> hashes = {0x0DD3FDBE6A40C69F, 0xF69DE170D405C09F, 0xD9AE62E82B01E85F,
                                        0xFC2B5F85BE9EC41F, 0x5C90BAE1824E96E8, 0xEF8A4450868826EC,
                                        0xDE1B6EBB2B0F4C04};
  for (int32_t bits = 9; bits <= 15; ++bits) {
    EXPECT_EQ(hash_of(results_of(gate_tanh, bits)), hashes.at(bits - 9)) << bits;
  }
}

}  // namespace
}  // namespace tilesim::test
