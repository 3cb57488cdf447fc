#include "tests/support/c_api.h"

#include <cmath>
#include <numeric>
#include <thread>

namespace tilesim::test {
namespace {

constexpr double kGap = CTensor::kUnwritten;

Prepared prepare_abs(const CTensor& x, const CTensor& out) {
  return prepare(tilesimAbsGetWorkspaceSize, x, out);
}
tilesimCycles run_abs(const CTensor& x, const CTensor& out) {
  return finish(tilesimAbs, prepare_abs(x, out));
}
Reals signs(const CTensor& x, const CTensor& out) {
  finish(tilesimSign, prepare(tilesimSignGetWorkspaceSize, x, out));
  return out.storage();
}

std::string quantization_of(const CTensor& tensor) {
  tilesimQuantization pairs{};
  EXPECT_EQ(tilesimGetQuantization(tensor, &pairs), 0);
  return fmt::format("{} {} {}", bracketed(std::span(pairs.scales, pairs.count)),
                     bracketed(std::span(pairs.zeroPoints, pairs.count)), pairs.axis);
}

class CApi : public ::testing::Test {
 protected:
  void TearDown() override { tilesimSetMachine(nullptr, nullptr, 0); }

  static tilesimStatus choose(const char* setting) {
    return tilesimSetMachine(nullptr, &setting, 1);
  }
};

/// Axes in a random order, some reversed and some with gaps. An input's may also repeat elements.
struct RandomLayout {
  RandomLayout(Random& random, const Ints& shape, bool repeats) : strides(shape.size()) {
    Ints order;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      order.insert(order.begin() + random.one_of({int64_t{0}, random.between(0, axis)}), axis);
    }
    for (const int64_t axis : order) {
      strides[axis] = size * random.one_of({1, 1, 1, 2, -1, repeats ? 0 : 1});
      const int64_t reach = strides[axis] * (shape[axis] - 1);
      size += std::abs(reach);
      offset -= std::min<int64_t>(reach, 0);
    }
    size += 2;  // a gap at each end
  }

  [[nodiscard]] int64_t at(const Dims& index) const { return offset + index.dot(Dims(strides)); }

  Ints strides;
  int64_t offset = 1;
  int64_t size = 1;
};

Ints random_shape(Random& random) {
  Ints shape(random.between(1, 8), 1);
  for (int i = 0; i < 5; ++i) {
    shape[random.between(0, std::ssize(shape) - 1)] =
        i == 0 ? random.between(1, 40) : random.between(1, 4);
  }
  return shape;
}

Reals random_values(Random& random, int64_t count) {
  const Ints codes = random.codes(DataType::int8, count);
  return {codes.begin(), codes.end()};
}

TEST_F(CApi, FakeQuantizesViewsOfAnyLayout) {
  Random random(1);
  for (int trial = 0; trial < 150; ++trial) {
    SCOPED_TRACE(trial);
    ASSERT_EQ(choose(random.one_of({"scratchpad.size=2KiB", "scratchpad.alignment=64"})), 0);
    const Ints shape = random_shape(random);
    const int64_t axis = random.between(0, std::ssize(shape) - 1);
    const RandomLayout x(random, shape, true);
    const RandomLayout pairs(random, {shape[axis]}, true);
    const RandomLayout out(random, shape, false);
    const RandomLayout mask(random, shape, false);
    const Reals values = random_values(random, x.size);
    const Reals zeros = random_values(random, pairs.size);
    Reals scales(pairs.size);
    for (double& scale : scales) scale = random.one_of({0.5, 2.0, 4.0});

    Reals wanted_out(out.size, kGap);
    Reals wanted_mask(mask.size, kGap);
    for_each_index(Dims(shape), [&](const Dims& index) {
      const int64_t pair = pairs.at({index[axis]});
      const double level = std::nearbyint(values[x.at(index)] / scales[pair]) + zeros[pair];
      const double clamped = std::clamp(level, -90.0, 100.0);
      wanted_out[out.at(index)] = (clamped - zeros[pair]) * scales[pair];
      wanted_mask[mask.at(index)] = clamped == level ? 1 : 0;
    });
    FakeQuantCall{{TILESIM_FLOAT16, shape, values, x.strides, x.offset},
                  {TILESIM_FLOAT, {shape[axis]}, scales, pairs.strides, pairs.offset},
                  {TILESIM_INT32, {shape[axis]}, zeros, pairs.strides, pairs.offset},
                  axis,
                  {-90, 100},
                  {TILESIM_FLOAT, shape, Reals(out.size, kGap), out.strides, out.offset},
                  {TILESIM_BOOL, shape, Reals(mask.size, kGap), mask.strides, mask.offset}}
        .expect(wanted_out, wanted_mask);
  }
}

TEST_F(CApi, TakesAbsAndSignOfViewsOfAnyLayout) {
  Random random(2);
  for (int trial = 0; trial < 200; ++trial) {
    SCOPED_TRACE(trial);
    ASSERT_EQ(choose(random.one_of({"scratchpad.size=2KiB", "scratchpad.alignment=64"})), 0);
    const Ints shape = random_shape(random);
    const RandomLayout from(random, shape, true);
    const RandomLayout to(random, shape, false);
    const Reals values = random_values(random, from.size);
    const int64_t axis = random.between(0, std::ssize(shape) - 1);
    const Ints zeros = random.codes(DataType::int8, random.one_of({int64_t{1}, shape[axis]}));
    CTensor x(TILESIM_INT8, shape, values, from.strides, from.offset);
    x.quantize(std::vector(zeros.size(), 1.0F), zeros, axis);
    CTensor out(TILESIM_INT16, shape, Reals(to.size, kGap), to.strides, to.offset);
    out.quantize({0.5F}, {3});

    Reals magnitudes(to.size, kGap);
    Reals wanted_signs = magnitudes;
    for_each_index(Dims(shape), [&](const Dims& index) {
      const double real = values[from.at(index)] - zeros[index[axis] % zeros.size()];
      magnitudes[to.at(index)] = 2 * std::abs(real) + 3;
      wanted_signs[to.at(index)] = 2 * std::clamp(real, -1.0, 1.0) + 3;
    });
    run_abs(x, out);
    EXPECT_EQ(out.storage(), magnitudes);
    EXPECT_EQ(signs(x, out), wanted_signs);
  }
}

/// One or more axes to reduce, counted from either end, and the axes and shape of the result.
struct RandomAxes {
  RandomAxes(Random& random, const Ints& shape, bool keep) {
    const int64_t rank = std::ssize(shape);
    const int64_t certain = random.between(0, rank - 1);
    for (int64_t axis = 0; axis < rank; ++axis) {
      const bool reduced = axis == certain || random.between(0, 2) == 0;
      if (reduced) dim.push_back(axis - random.one_of({int64_t{0}, rank}));
      if (reduced && !keep) continue;
      kept.push_back(axis);
      result.push_back(reduced ? 1 : shape[axis]);
    }
  }

  Ints dim;
  Ints kept;
  Ints result;
};

TEST_F(CApi, ReducesViewsOfAnyLayoutOverAnyAxes) {
  Random random(3);
  for (int trial = 0; trial < 300; ++trial) {
    SCOPED_TRACE(trial);
    ASSERT_EQ(choose(random.one_of({"scratchpad.size=2KiB", "scratchpad.alignment=64"})), 0);
    const Ints shape = random_shape(random);
    const bool keep = random.one_of({false, true});
    const RandomAxes chosen(random, shape, keep);
    const Ints& result = chosen.result;
    const RandomLayout from(random, shape, true);
    const RandomLayout to(random, result, false);
    const Reals values = random_values(random, from.size);
    std::vector<Reals> groups(to.size);
    for_each_index(Dims(shape), [&](const Dims& index) {
      Dims place;
      for (size_t i = 0; i < result.size(); ++i) place.push_back(index[chosen.kept[i]] % result[i]);
      groups[to.at(place)].push_back(values[from.at(index)]);
    });

    const tilesimDataType type = random.one_of({TILESIM_FLOAT, TILESIM_INT32});
    CTensor x(type, shape, values, from.strides, from.offset);
    CTensor out(type, result, Reals(to.size, kGap), to.strides, to.offset);
    if (type == TILESIM_INT32) {
      x.quantize({1}, {0});
      out.quantize({1}, {0});
    }
    const auto expect = [&](SecondPhase second_phase, const Prepared& prepared, auto combine) {
      finish(second_phase, prepared);
      Reals wanted;
      for (const Reals& group : groups) wanted.push_back(group.empty() ? kGap : combine(group));
      EXPECT_EQ(out.storage(), wanted);
    };
    const auto sum = [](const Reals& group) { return std::reduce(group.begin(), group.end()); };
    const CInts axes(chosen.dim);
    expect(tilesimReduceSum, prepare(tilesimReduceSumGetWorkspaceSize, x, axes, keep, type, out),
           sum);
    expect(tilesimAmax, prepare(tilesimAmaxGetWorkspaceSize, x, axes, keep, out), std::ranges::max);
    expect(tilesimAmin, prepare(tilesimAminGetWorkspaceSize, x, axes, keep, out), std::ranges::min);
    expect(tilesimMean, prepare(tilesimMeanGetWorkspaceSize, x, axes, keep, type, out),
           [&](const Reals& group) {
             const double mean = sum(group) / static_cast<double>(group.size());
             return type == TILESIM_FLOAT ? static_cast<float>(mean) : std::nearbyint(mean);
           });
  }
}

TEST_F(CApi, MergesEightAxesWhereTheViewsAllowAndElseSaysSo) {
  const Ints shape(8, 2);
  const CTensor x(TILESIM_INT32, shape, Reals(256, -3));
  const CTensor out(TILESIM_INT32, shape);
  run_abs(x, out);
  EXPECT_EQ(out.storage(), Reals(256, 3));
  const CTensor reversed(TILESIM_INT32, shape, {}, {1, 2, 4, 8, 16, 32, 64, 128});
  expect_invalid(prepare_abs(x, reversed).status, "self has 8 axes that cannot be merged");
}

TEST_F(CApi, KeepsAResultsScalesOnTheirAxisWhenOthersGo) {
  CTensor x(TILESIM_INT8, {1, 2, 2}, {20, 10, 12, 4});
  CTensor out(TILESIM_INT8, {1, 2});
  finish(tilesimAmax, prepare(tilesimAmaxGetWorkspaceSize, x.quantize({1, 2}, {0, 0}, 1),
                              CInts({1}), false, out.quantize({2, 0.5F}, {0, 1}, -1)));
  EXPECT_EQ(out.storage(), (Reals{12, 21}));
  EXPECT_EQ(quantization_of(out), "[2, 0.5] [0, 1] 1");
}

TEST_F(CApi, ReducesEverythingScalarsAndNothing) {
  const CTensor out(TILESIM_FLOAT, {});
  const auto sum = [&](const CTensor& x, const Ints& dim) {
    finish(tilesimReduceSum,
           prepare(tilesimReduceSumGetWorkspaceSize, x, CInts(dim), false, TILESIM_FLOAT, out));
    return out.storage();
  };
  EXPECT_EQ(sum({TILESIM_FLOAT16, {2, 2}, {1, 2, 3, 4}}, {}), Reals{10});
  EXPECT_EQ(sum({TILESIM_FLOAT, {}, {5}}, {-1}), Reals{5});
  EXPECT_EQ(sum({TILESIM_FLOAT, {3, 0}}, {0, 1}), Reals{0});
}

TEST_F(CApi, ASumsTypeMayWidenPlainIntegersAndNeverNarrowsThem) {
  const auto sum = [](const CTensor& x, tilesimDataType type, const CTensor& out) {
    return prepare(tilesimReduceSumGetWorkspaceSize, x, CInts({0}), false, type, out);
  };
  const CTensor total(TILESIM_INT64, {});
  finish(tilesimReduceSum, sum({TILESIM_INT8, {3}, {100}, {0}}, TILESIM_INT64, total));
  EXPECT_EQ(total.storage(), Reals{300});
  const CTensor count(TILESIM_FLOAT16, {});
  finish(tilesimReduceSum, sum({TILESIM_BOOL, {3}, {1, 0, 1}}, TILESIM_FLOAT16, count));
  EXPECT_EQ(count.storage(), Reals{2});
  finish(tilesimReduceSum, sum({TILESIM_UINT8, {0}}, TILESIM_INT64, total));
  EXPECT_EQ(total.storage(), Reals{0});
  expect_invalid(sum({TILESIM_INT64, {3}}, TILESIM_INT32, {TILESIM_INT32, {}}).status,
                 "out is int32");
  expect_invalid(sum({TILESIM_INT8, {3}}, TILESIM_INT8, {TILESIM_INT8, {}}).status, "out is int8");
}

TEST_F(CApi, RefusesAReductionByItsArgument) {
  const CTensor x(TILESIM_FLOAT, {2, 3});
  const CTensor out(TILESIM_FLOAT, {2});
  const auto max = [](const CTensor& self, const Ints& dim, const CTensor& result) {
    return prepare(tilesimAmaxGetWorkspaceSize, self, CInts(dim), false, result).status;
  };
  expect_invalid(max(x, {2}, out), "dim: an axis is 2");
  expect_invalid(max(x, {1, -1}, out), "dim is [1, -1]");
  expect_invalid(max(x, {0}, out), "out has shape [2]; accepted: [3]");
  expect_invalid(max(x, {1}, {TILESIM_FLOAT16, {2}}), "out is float16");
  expect_invalid(max({TILESIM_FLOAT, {2, 0}}, {1}, out), "self has shape [2, 0]");
  expect_invalid(max({TILESIM_BOOL, {2, 3}}, {1}, {TILESIM_BOOL, {2}}), "self is bool");
  expect_invalid(max(CTensor(TILESIM_INT8, {2, 3}).quantize({1}, {0}), {1}, {TILESIM_INT8, {2}}),
                 "out is int8 with no quantization");
  expect_null(prepare(tilesimAminGetWorkspaceSize, x, nullptr, false, out).status, "dim");
  expect_invalid(
      prepare(tilesimMeanGetWorkspaceSize, x, CInts({1}), false, TILESIM_FLOAT16, out).status,
      "dtype is float16");
}

TEST_F(CApi, AQuantizedSignIsRawUnlessItsOutputHasAnEncoding) {
  const CTensor x = CTensor(TILESIM_INT8, {3}, {4, 5, 6}).quantize({0.25F}, {5});
  const CTensor raw(TILESIM_INT8, {3});
  EXPECT_EQ(quantization_of(raw), "[] [] 0");
  EXPECT_EQ(signs(x, raw), (Reals{-1, 0, 1}));
  EXPECT_EQ(quantization_of(raw), "[1] [0] 0");

  const CTensor eighths = CTensor(TILESIM_INT8, {3}).quantize({0.125F}, {3});
  EXPECT_EQ(signs(x, eighths), (Reals{-5, 3, 11}));
  EXPECT_EQ(quantization_of(eighths), "[0.125] [3] 0");
  EXPECT_EQ(signs(x, {TILESIM_FLOAT16, {3}}), (Reals{-1, 0, 1}));
  EXPECT_EQ(signs({TILESIM_INT64, {3}, {-9, 0, 9}}, {TILESIM_INT64, {3}}), (Reals{-1, 0, 1}));
  expect_invalid(prepare(tilesimSignGetWorkspaceSize, x, CTensor(TILESIM_UINT8, {3})).status,
                 "out is uint8");
}

TEST_F(CApi, WorksInPlace) {
  const CTensor x(TILESIM_FLOAT, {3}, {-1, 2, -3});
  run_abs(x, x);
  EXPECT_EQ(x.storage(), (Reals{1, 2, 3}));
}

TEST_F(CApi, StridesCostTrafficAndTheMachineDecidesHowMuch) {
  const CTensor dense(TILESIM_FLOAT, {256});
  const CTensor spread(TILESIM_FLOAT, {256}, Reals(512), {2});
  const tilesimCycles plain = run_abs(dense, dense);
  EXPECT_EQ(plain.total, plain.compute + plain.traffic + plain.setup);
  EXPECT_EQ(plain.compute, 256 * 4 / 32);
  EXPECT_GT(run_abs(spread, dense).traffic, 2 * plain.traffic);
  EXPECT_GT(run_abs(dense, spread).traffic, 2 * plain.traffic);

  const Prepared earlier = prepare_abs(dense, dense);
  const TemporaryFolder folder;
  const std::string file = folder.write("narrow.toml", "[vector]\nlanes = 8\n");
  ASSERT_EQ(tilesimSetMachine(file.c_str(), nullptr, 0), 0);
  expect_invalid(choose("vector.lanez=4"), "settings[0]: ");
  expect_invalid(choose("vector.lanes"), "KEY=VALUE");
  expect_null(choose(nullptr), "settings[0]");
  expect_invalid(tilesimSetMachine("no-such-preset", nullptr, 0), "config: ");
  EXPECT_EQ(run_abs(dense, dense).compute, 256 * 4 / 8);
  EXPECT_EQ(finish(tilesimAbs, earlier).total, plain.total);
}

TEST_F(CApi, ThreadsKeepTheirOwnResultsCyclesAndMessages) {
  const auto work = [](int64_t size) {
    const CTensor x(TILESIM_FLOAT, {size}, Reals(size, -2));
    for (int run = 0; run < 50; ++run) {
      const CTensor out(TILESIM_FLOAT, {size});
      const tilesimStatus refused = prepare_abs(x, {TILESIM_FLOAT, {1}}).status;
      EXPECT_EQ(run_abs(x, out).compute, size * 4 / 32);
      EXPECT_EQ(out.storage(), Reals(size, 2));
      expect_invalid(refused, fmt::format("accepted: [{}]", size));
    }
  };
  const std::array threads = {std::jthread(work, 32), std::jthread(work, 64),
                              std::jthread(work, 96)};
}

}  // namespace
}  // namespace tilesim::test
