// Expected values are worked out by hand. tests/sim/runtime/vela_files_test.cpp has LiteRT's.

#include "isa/ethosu/execute.h"

#include "isa/ethosu/arithmetic.h"
#include "tests/support/common.h"
#include "tests/support/ethosu_stream.h"

namespace tilesim::ethosu {
namespace {

using test::Ints;
using test::Random;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Where things lie in region 0, the only one.
constexpr int64_t kIfm = 0;
constexpr int64_t kIfm2 = 0x4000;
constexpr int64_t kWeights = 0x5000;
constexpr int64_t kScales = 0x7000;
constexpr int64_t kOfm = 0x8000;
constexpr int64_t kEnd = 0x10000;

class Bench {
 public:
  explicit Bench(NpuModel model = NpuModel::u55_128) : npu(npu_of(model)) {}

  void put(int64_t offset, const Ints& values, int64_t size = 1, int region = 0) {
    const ByteSpan to = memory.write({region, offset, std::ssize(values) * size});
    for (size_t i = 0; i < values.size(); ++i) std::memcpy(&to[i * size], &values[i], size);
  }
  Extent put_bytes(int64_t offset, const Bytes& bytes) {
    std::ranges::copy(bytes, &external_[offset]);
    return {0, offset, std::ssize(bytes)};
  }
  [[nodiscard]] Ints get(int64_t offset, int64_t count, Precision precision = kInt8) const {
    Ints values(count);
    const int64_t unused = 64 - 8 * precision.bytes;
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(&values[i], &external_[offset + i * precision.bytes], precision.bytes);
      if (precision.is_signed) values[i] = values[i] << unused >> unused;
    }
    return values;
  }

  void run(const StreamWriter& writer) const {
    KernelExecutor executor(npu, simd::chosen_kernels());
    for (const Operation& operation : writer.decoded(npu.model).operations) {
      if (operation.kernel() != nullptr) executor.execute(*operation.kernel(), memory);
      if (operation.transfer() != nullptr) execute(*operation.transfer(), memory);
    }
  }
  /// Inputs and results are in the order of memory.
  Ints results(const Kernel& kernel, const Ints& ifm, const Ints& ifm2 = {}) {
    put(kIfm, ifm, kernel.ifm.precision.bytes);
    put(kIfm2, ifm2, kernel.ifm.precision.bytes);
    run(StreamWriter().run(kernel));
    return get(kOfm, kernel.ofm.shape.elements(), kernel.ofm.precision);
  }

  const Npu& npu;

 private:
  Bytes external_ = Bytes(kEnd);
  Bytes shared_buffer_ = Bytes(npu.shared_buffer_bytes());
  Regions regions_{Region{{Address(0), Address(kEnd)}}};

 public:
  const Memory memory{external_, regions_, shared_buffer_};
};

Kernel window(Function function, Shape in, Shape out, Precision from = kInt8,
              Precision to = kInt8) {
  return kernel_of(function, map_at(0, kIfm, in, from), map_at(0, kOfm, out, to));
}

/// On one pixel. A function of one operand pays no heed to the second.
Kernel pointwise(Function function, int64_t depth, Precision from = kInt8, Precision to = kInt8) {
  Kernel kernel = window(function, {1, 1, depth}, {1, 1, depth}, from, to);
  kernel.ifm2 = map_at(0, kIfm2, {1, 1, depth}, from);
  return kernel;
}

Ints results(const Kernel& kernel, const Ints& ifm, const Ints& ifm2 = {}) {
  return Bench().results(kernel, ifm, ifm2);
}

TEST(EthosuOutput, RoundsInThreeWays) {
  Kernel kernel = pointwise(Function::average_pool, 6);
  const Ints sixteenths{7, 8, -8, -7, 31, -31};
  kernel.ofm_scale = {int64_t{1} << 30, 34};
  EXPECT_THAT(results(kernel, sixteenths),
              ElementsAre(1, 1, -1, 0, 2, -2));  // 3.5 / 8 rounds twice
  kernel.rounding = RoundingMode::natural;
  EXPECT_THAT(results(kernel, sixteenths), ElementsAre(0, 1, 0, 0, 2, -2));
  kernel.rounding = RoundingMode::truncate;
  EXPECT_THAT(results(kernel, sixteenths), ElementsAre(0, 0, 0, 0, 1, -1));
}

TEST(EthosuOutput, OnlyNarrowDataHasAZeroPointAndAClip) {
  Kernel kernel = pointwise(Function::mul, 3, kInt16, kUint8);
  kernel.ofm.zero_point = 200;
  kernel.min = 190;
  kernel.max = 250;
  EXPECT_THAT(results(kernel, {-5, 5, 300}, {3, 3, 300}), ElementsAre(190, 215, 250));
  kernel.ofm = map_at(0, kOfm, {1, 1, 3}, kInt32);
  kernel.ofm.zero_point = 200;
  EXPECT_THAT(results(kernel, {-5, 5, 300}, {3, 3, 300}), ElementsAre(-15, 15, 90'000));
}

TEST(EthosuOutput, LooksUpTablesOfEachWidth) {
  Bench bench;
  const int64_t tables = bench.npu.table_address();
  Kernel kernel = pointwise(Function::add, 3);
  kernel.activation = Activation::table;
  kernel.table_slot = 3;
  kernel.max = -126;
  bench.put(tables + 768, {10, -20, 30}, 1, kSharedBuffer);
  EXPECT_THAT(bench.results(kernel, {-127, -128, 0}), ElementsAre(-20, 10, 30));

  kernel.ofm = map_at(0, kOfm, {1, 1, 3}, kInt32);
  kernel.ofm.zero_point = -128;
  kernel.clip = kInt8;
  bench.put(tables + 768, {1 << 20, -7, INT32_MIN}, 4, kSharedBuffer);
  EXPECT_THAT(bench.results(kernel, {1, -9, 50}), ElementsAre(-7, 1 << 20, INT32_MIN));

  kernel = pointwise(Function::add, 3, kInt16, kInt16);
  kernel.activation = Activation::table;
  bench.put(tables + 1020, {100, 64, -50, -3}, 2, kSharedBuffer);  // the segments either side of 0
  EXPECT_THAT(bench.results(kernel, {-128, -1, 64}), ElementsAre(100, 164, -51));
  kernel.table_slot = 1;
  EXPECT_THAT(test::error_of<Fault>([&] { bench.results(kernel, {}); }),
              HasSubstr("of the shared buffer, which has 0x6000 bytes"));
}

TEST(EthosuOutput, BuiltInFunctionsFollowTheirCurves) {
  Ints codes;
  for (int64_t code = INT16_MIN; code <= INT16_MAX; code += 257) codes.push_back(code);
  for (const Precision to : {kInt16, kInt8}) {
    Kernel kernel = pointwise(Function::average_pool, 256, kInt16, to);
    kernel.ofm_scale = {3, 0};  // so a code is 2^-12
    kernel.activation = Activation::tanh;
    const Ints tanh = results(kernel, codes);
    kernel.activation = Activation::sigmoid;
    kernel.ofm.zero_point = to == kInt8 ? -128 : 0;
    const Ints sigmoid = results(kernel, codes);
    const double one = to == kInt8 ? 128 : 32768;
    for (size_t i = 0; i < codes.size(); ++i) {
      const double x = static_cast<double>(codes[i]) / 4096;
      EXPECT_NEAR(tanh[i], one * std::tanh(x), 1.5);
      EXPECT_NEAR(sigmoid[i], to == kInt8 ? one * std::tanh(x / 2) : one / (1 + std::exp(-x)), 1.5);
    }
  }
}

TEST(EthosuElementwise, EachFunction) {
  const auto of = [](Function function) {
    Kernel kernel = pointwise(function, 2);
    kernel.ifm.zero_point = 1;
    kernel.ifm2->zero_point = -1;
    kernel.ofm.zero_point = 100;
    kernel.ofm_scale = {3, 1};
    return results(kernel, {-5, 5}, {1, -3});  // -6 and 2, then 4 and -2
  };
  EXPECT_THAT(of(Function::mul), ElementsAre(82, 88));
  EXPECT_THAT(of(Function::add), ElementsAre(94, 103));
  EXPECT_THAT(of(Function::sub), ElementsAre(88, 109));
  EXPECT_THAT(of(Function::min), ElementsAre(94, 98));
  EXPECT_THAT(of(Function::max), ElementsAre(102, 104));
  EXPECT_THAT(of(Function::lrelu), ElementsAre(91, 104));
  EXPECT_THAT(of(Function::abs), ElementsAre(109, 106));
}

TEST(EthosuElementwise, WordsTakeAShiftButNoMultiplier) {
  const auto of = [](Function function) {
    Kernel kernel = pointwise(function, 3, kInt32, kInt32);
    kernel.ofm_scale = {999, 1};
    kernel.rounding = RoundingMode::natural;
    return results(kernel, {0, -6, 1 << 30}, {0, 2, 31});
  };
  EXPECT_THAT(of(Function::mul), ElementsAre(0, -6, INT32_MAX));
  EXPECT_THAT(of(Function::clz), ElementsAre(32, 0, 1));
  EXPECT_THAT(of(Function::shr), ElementsAre(0, -1, 1));
  EXPECT_THAT(of(Function::shl), ElementsAre(0, -24, 0));
}

TEST(EthosuElementwise, ScalesItsOperands) {
  Kernel kernel = pointwise(Function::sub, 1, kInt8, kInt32);
  kernel.opa_scale = {100, 2};
  kernel.opb_scale = {10, 0};
  EXPECT_THAT(results(kernel, {3}, {5}), ElementsAre(300 - 50));
  kernel.operand_scaling = OperandScaling::first;
  EXPECT_THAT(results(kernel, {3}, {5}), ElementsAre(75 - (5 << 19)));
  kernel.reversed = true;
  EXPECT_THAT(results(kernel, {3}, {5}), ElementsAre(125 - (3 << 19)));

  kernel = pointwise(Function::sub, 1, kInt16, kInt32);
  kernel.operand_scaling = OperandScaling::second;
  kernel.opa_scale = {7, 2};
  EXPECT_THAT(results(kernel, {3}, {5}), ElementsAre((3 << 14) - 9));
  kernel.operand_rounding = RoundingMode::truncate;
  EXPECT_THAT(results(kernel, {3}, {5}), ElementsAre((3 << 14) - 8));
}

TEST(EthosuElementwise, BroadcastsItsSecondOperand) {
  Kernel kernel = window(Function::add, {2, 2, 2}, {2, 2, 2});
  const auto from = [&](Shape shape) {
    kernel.ifm2 = map_at(0, kIfm2, shape);
    return results(kernel, {}, {1, 2, 3, 4});
  };
  EXPECT_THAT(from({1, 2, 2}), ElementsAre(1, 2, 3, 4, 1, 2, 3, 4));
  EXPECT_THAT(from({2, 1, 2}), ElementsAre(1, 2, 1, 2, 3, 4, 3, 4));
  EXPECT_THAT(from({2, 2, 1}), ElementsAre(1, 1, 2, 2, 3, 3, 4, 4));
  kernel.scalar = -9;
  EXPECT_EQ(from({1, 1, 1}), Ints(8, -9));
}

TEST(EthosuPool, LeavesThePaddingOut) {
  Kernel kernel = window(Function::average_pool, {1, 3, 1}, {1, 3, 1});
  kernel.columns = {.taps = 3, .pad_before = 1, .pad_after = 1};
  kernel.ofm_scale = {1, 5};
  EXPECT_THAT(results(kernel, {-2, -5, -10}), ElementsAre(-4, -6, -8));
  kernel.rounding = RoundingMode::truncate;
  EXPECT_THAT(results(kernel, {-2, -5, -10}), ElementsAre(-3, -5, -7));
  kernel.function = Function::max_pool;
  EXPECT_THAT(results(kernel, {-2, -5, -10}), ElementsAre(-2, -2, -5));
}

TEST(EthosuPool, UpscalesByRepeatingOrWithZeros) {
  Kernel kernel = window(Function::average_pool, {1, 2, 1}, {2, 4, 1});
  kernel.ifm.zero_point = 1;
  kernel.upscale = Upscale::nearest;
  EXPECT_THAT(results(kernel, {4, 8}), ElementsAre(3, 3, 7, 7, 3, 3, 7, 7));
  kernel.upscale = Upscale::zeros;
  EXPECT_THAT(results(kernel, {4, 8}), ElementsAre(3, 0, 7, 0, 0, 0, 0, 0));
}

TEST(EthosuPool, TakesAScaleForEachChannelFromEachCore) {
  Bench bench(NpuModel::u65_512);
  Kernel kernel = pointwise(Function::average_pool, 3);
  kernel.global_scale = false;
  kernel.cores = 2;
  kernel.scales = {bench.put_bytes(kScales, encode_scale(-1, {2, 0})),
                   bench.put_bytes(kScales + 32, encode_scale(2, {3, 0}))};
  EXPECT_THAT(test::error_of<Fault>([&] { bench.results(kernel, {}); }),
              HasSubstr("0x7000 of region 0 have 10 bytes; accepted: 10 for each of 2 channels"));
  kernel.scales[0].bytes += bench.put_bytes(kScales + 10, encode_scale(0, {1, 1})).bytes;
  EXPECT_THAT(bench.results(kernel, {10, 10, 10}), ElementsAre(18, 36, 5));
}

TEST(EthosuPool, SumsChannels) {
  Kernel kernel = window(Function::reduce_sum, {1, 2, 3}, {1, 2, 1}, kInt32, kInt16);
  kernel.ofm_scale = {3, 2};
  EXPECT_THAT(results(kernel, {1, 2, 5, 40'000, -100, 100}), ElementsAre(6, 30'000));
}

TEST(EthosuConvolution, SumsWrapAtTheAccumulatorsWidth) {
  Bench bench;
  Kernel kernel = window(Function::conv, {1, 1, 512}, {1, 1, 1}, kInt16, kInt32);
  kernel.weights[0] = bench.put_bytes(kWeights, encode_weights(std::vector<int16_t>(4096, 128)));
  kernel.scales[0] = bench.put_bytes(kScales, encode_scale(-(int64_t{1} << 33), {1, 16}));
  kernel.ifm.zero_point = 32767;
  const Ints ifm(512, -16385);  // so the sum is -3 2^30
  EXPECT_THAT(bench.results(kernel, ifm), ElementsAre((1 - 8) * 16384));
  kernel.accumulator_bits = 40;
  EXPECT_THAT(bench.results(kernel, ifm), ElementsAre((-3 - 8) * 16384));
}

Kernel random_convolution(Random& random) {
  const auto axis = [&] {
    const int64_t taps = random.between(1, 3);
    return WindowAxis{taps, random.between(1, 3), random.between(1, 2), random.between(0, taps / 2),
                      random.between(0, (taps - 1) / 2)};
  };
  const auto map = [&](int64_t offset, Shape shape, Precision precision) {
    FeatureMap made =
        map_at(0, offset, shape, precision, random.one_of({Layout::nhwc, Layout::nhcwb16}));
    made.zero_point = random.between(0, 127);
    return made;
  };
  const Shape out{random.between(1, 4), random.between(1, 4), random.between(1, 35)};
  const Function function = random.one_of({Function::conv, Function::depthwise});
  const int64_t depth = function == Function::conv ? random.between(1, 20) : out.depth;
  const FeatureMap ifm = map(kIfm, {14, 14, depth}, random.one_of({kInt8, kUint8}));
  Kernel kernel =
      kernel_of(function, ifm, map(kOfm, out, random.one_of({kInt8, kInt8, kUint8, kInt16})));
  kernel.rows = axis();
  kernel.columns = axis();
  kernel.upscale = random.one_of({Upscale::none, Upscale::nearest, Upscale::zeros});
  kernel.rounding = static_cast<RoundingMode>(random.between(0, 2));
  kernel.activation = random.one_of({Activation::none, Activation::none, Activation::table});
  kernel.min += random.between(0, 50);
  kernel.scales[0] = {0, kScales, 10 * out.depth};
  return *StreamWriter().run(kernel).decoded().operations[0].kernel();
}

Weights random_weights(const Kernel& kernel, Random& random) {
  const auto min = static_cast<int16_t>(random.one_of({-128, -255, 0, -100}));
  Weights weights{.min = min, .max = static_cast<int16_t>(min + 255)};
  weights.values.resize(kernel.rows.taps * kernel.columns.taps * kernel.ofm.shape.depth *
                        (kernel.sums_channels() ? kernel.ifm.shape.depth : 1));
  for (int16_t& value : weights.values) {
    value = static_cast<int16_t>(random.between(weights.min, weights.max));
  }
  return weights;
}

TEST(EthosuConvolution, EveryKernelSetAgreesWithTheDefinition) {
  Random random(1);
  Bench bench;
  bench.put(kIfm, random.codes(DataType::int8, kIfm2));
  bench.put(bench.npu.table_address(), random.codes(DataType::int8, kTableBytes), 1, kSharedBuffer);
  for (int trial = 0; trial < 150; ++trial) {
    const Kernel kernel = random_convolution(random);
    const Weights weights = random_weights(kernel, random);
    const int64_t largest_bias = trial % 10 == 0 ? INT32_MAX : 9999;
    for (int64_t c = 0; c < kernel.ofm.shape.depth; ++c) {
      const Scale scale{random.between(1, 7) << 28, random.between(36, 42)};
      bench.put_bytes(kScales + 10 * c, encode_scale(random.between(-9999, largest_bias), scale));
    }
    const OutputStage output(kernel, bench.npu, bench.memory);
    Bytes expected = output.codes_of(slide_window(kernel, weights.values, bench.memory));
    expected.resize(kernel.ofm.shape.elements() * kernel.ofm.precision.bytes);
    for (const simd::KernelSet& kernels : simd::available_kernels()) {
      std::ranges::fill(bench.memory.write(extent_of(kernel.ofm)), 0);
      ASSERT_TRUE(try_fast_convolution(kernel, weights, output, kernels, bench.memory));
      Bytes found(expected.size());
      gather(kernel.ofm, bench.memory, found.data());
      ASSERT_EQ(found, expected) << kernels.name << ", trial " << trial;
    }
  }
}

TEST(EthosuConvolution, WeightsMayUseAllNineBits) {
  Bench bench;
  Kernel kernel = window(Function::conv, {1, 1, 2}, {1, 1, 1}, kInt8, kInt16);
  std::vector<int16_t> weights{255, -255};
  weights.resize(256);
  kernel.weights[0] = bench.put_bytes(kWeights, encode_weights(weights));
  kernel.scales[0] = bench.put_bytes(kScales, encode_scale(5, {}));
  EXPECT_THAT(bench.results(kernel, {3, 1}), ElementsAre(515));
}

TEST(EthosuFeatureMaps, HaveTilesBricksAndAnyStrides) {
  Kernel kernel = window(Function::max_pool, {3, 2, 1}, {3, 2, 1});
  kernel.ifm.bases = {8, 4, 0, 1};
  kernel.ifm.width0 = 1;
  kernel.ifm.height0 = 1;
  kernel.ifm.height1 = 2;
  const Ints offsets{0, 1, 2, 3, 4, 5, 6, 7, 8};
  EXPECT_THAT(results(kernel, offsets), ElementsAre(8, 4, 0, 6, 2, 1));
  kernel.ofm.bases[0] += 3;
  kernel.ofm.row_stride = 1;
  kernel.ofm.pixel_stride = -3;
  EXPECT_THAT(results(kernel, offsets), ElementsAre(4, 6, 1, 8, 0, 2));
  kernel.ofm.bases[0] = kEnd - 2;
  EXPECT_EQ(test::error_of<Fault>([&] { results(kernel, offsets); }),
            "it writes bytes 0xfffb to 0x10000 of region 0, which has 0x10000 bytes");

  Bench bench;
  kernel = window(Function::max_pool, {1, 2, 17}, {1, 2, 17});
  kernel.ofm = map_at(0, kOfm, {1, 2, 17}, kInt8, Layout::nhcwb16);
  Ints ifm(34, 1);
  ifm[16] = 2;
  ifm[17] = 3;
  ifm[33] = 4;
  bench.results(kernel, ifm);
  Ints expected(32, 1);
  expected.resize(64);
  expected[16] = 3;
  expected[32] = 2;
  expected[48] = 4;
  EXPECT_EQ(bench.get(kOfm, 64), expected);
}

TEST(EthosuDma, SkipsAfterEachRunAndEachRow) {
  Bench bench(NpuModel::u65_256);
  bench.put(kIfm, {1, 2, 3, 4, 5, 6, 7, 8});
  StreamWriter writer;
  writer.put(Code::dma0_dst_region, 2 << 9).put(Code::dma0_dst, kOfm).put(Code::dma0_len, 2);
  writer.put(Code::dma0_size0, 2).put(Code::dma0_skip0, 1);
  writer.put(Code::dma0_size1, 2).put(Code::dma0_skip1, 3);
  bench.run(writer.put(Code::dma_start));
  EXPECT_THAT(bench.get(kOfm, 12), ElementsAre(1, 2, 0, 3, 4, 0, 0, 5, 6, 0, 7, 8));
}

}  // namespace
}  // namespace tilesim::ethosu
