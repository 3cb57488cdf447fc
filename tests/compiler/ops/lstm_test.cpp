#include <cmath>
#include <numeric>

#include "isa/types/elements.h"
#include "tests/support/coding.h"

namespace tilesim::test {
namespace {

using enum DataType;
using Reals = std::vector<double>;

struct Options {
  bool floats = false;
  bool coupled = false;
  bool peepholes = false;
  bool projects = false;
  bool time_major = false;
  float clip = 0;
  int cell_bits = 12;
};

constexpr int64_t kSteps = 3;
constexpr int64_t kBatch = 2;
constexpr int64_t kWidth = 4;  // of the input, the cells and the output
constexpr float kStateScale = 0.0078F;
constexpr int64_t kStateZero = -4;

/// A layer whose values follow a formula, so that another program can build the same one.
class LstmLayer {
 public:
  explicit LstmLayer(const Options& options) : options_(options), inputs_(25) {
    const Dims shape =
        options.time_major ? Dims{kSteps, kBatch, kWidth} : Dims{kBatch, kSteps, kWidth};
    add(0, quantized(int8, shape, 0.02F, 11));
    for (size_t gate = options.coupled ? 1 : 0; gate < 4; ++gate) {
      add(1 + gate, quantized(int8, {kWidth, kWidth}, 0.005F));
      add(5 + gate, quantized(int8, {kWidth, kWidth}, 0.004F));
      add(12 + gate, quantized(int32, {kWidth}, 0.02F * 0.005F), 40);
      if (options.peepholes && gate < 3) add(9 + gate, quantized(int16, {kWidth}, 2e-5F), 200);
    }
    if (options.projects) {
      add(16, quantized(int8, {kWidth, kWidth}, 0.003F));
      add(17, quantized(int32, {kWidth}, 0.003F * 0.008F), 30);
    }
    const TensorType state = quantized(int8, {kBatch, kWidth}, kStateScale, kStateZero);
    add(18, state, 0);
    add(19, quantized(int16, state.shape, std::ldexp(1.0F, -options.cell_bits)), 0);
    if (!options.floats) {
      add(24, options.projects ? quantized(int8, {0}, 0.008F, 3)
                               : quantized(int8, {0}, kStateScale, kStateZero));
    }
    model.node(
        "UNIDIRECTIONAL_SEQUENCE_LSTM", {},
        options.floats ? TensorType{float32, shape} : TensorType{int8, shape, state.quantization},
        LstmAttributes{.time_major = options.time_major, .cell_clip = options.clip});
    model.graph.nodes[0].inputs = inputs_;
  }

  /// The definition, in real numbers.
  [[nodiscard]] Reals exact() const {
    Reals results(kSteps * kBatch * kWidth);
    for (int64_t b = 0; b < kBatch; ++b) {
      Reals output(kWidth);
      Reals cells(kWidth);
      for (int64_t t = 0; t < kSteps; ++t) {
        const int64_t row = (options_.time_major ? t * kBatch + b : b * kSteps + t) * kWidth;
        output = step(std::span(reals_[0]).subspan(row, kWidth), output, cells);
        std::ranges::copy(output, results.begin() + row);
      }
    }
    return results;
  }

  Model model;

 private:
  void add(size_t input, const TensorType& codes, int64_t spread = 1) {
    const TensorType type = options_.floats ? TensorType{float32, codes.shape} : codes;
    Ints stored;
    for (int64_t i = 0; i < type.shape.product(); ++i) {
      const int64_t steps =
          ((i * i * 7 + i * 53 + static_cast<int64_t>(input) * 71) % 201 - 100) * spread;
      const float real = static_cast<float>(steps) * codes.quantization.scale();
      reals_.at(input).push_back(real);
      stored.push_back(stored_as(type, options_.floats ? real : static_cast<double>(steps)));
    }
    inputs_[input] = input == 0 ? model.input(type, array_of(type.element, type.shape, stored))
                                : model.constant(type, stored);
  }

  [[nodiscard]] double dot(size_t matrix, int64_t row, std::span<const double> vector) const {
    return std::inner_product(vector.begin(), vector.end(), &reals_.at(matrix)[row * kWidth], 0.0);
  }

  Reals step(std::span<const double> x, const Reals& previous, Reals& cells) const {
    Reals hidden;
    for (int64_t c = 0; c < kWidth; ++c) {
      const auto sum = [&](size_t gate) {
        return dot(1 + gate, c, x) + dot(5 + gate, c, previous) + reals_.at(12 + gate)[c];
      };
      const auto opening = [&](size_t gate, size_t peephole) {
        const double seen = options_.peepholes ? reals_.at(peephole)[c] * cells[c] : 0;
        return 1 / (1 + std::exp(-sum(gate) - seen));
      };
      const double forget = opening(1, 10);
      const double input = options_.coupled ? 1 - forget : opening(0, 9);
      cells[c] = forget * cells[c] + input * std::tanh(sum(2));
      if (options_.clip > 0) cells[c] = std::clamp<double>(cells[c], -options_.clip, options_.clip);
      hidden.push_back(opening(3, 11) * std::tanh(cells[c]));
    }
    if (!options_.projects) return hidden;
    Reals projected = reals_[17];
    for (int64_t row = 0; row < kWidth; ++row) projected[row] += dot(16, row, hidden);
    return projected;
  }

  Options options_;
  std::vector<std::optional<TensorId>> inputs_;
  std::array<Reals, 25> reals_;
};

std::vector<Options> variants() {
  return {{},
          {.coupled = true, .time_major = true, .clip = 0.3F, .cell_bits = 15},
          {.peepholes = true, .projects = true, .cell_bits = 9}};
}

TEST(Lstm, FloatsFollowTheDefinition) {
  for (Options options : variants()) {
    options.floats = true;
    const LstmLayer layer(options);
    const Array output = layer.model.run().outputs.at(0);
    const std::vector<float> found = decode_floats(float32, output.data);
    // A step has some 30 roundings of 6e-8 in numbers near 1, and there are three.
    EXPECT_THAT(Reals(found.begin(), found.end()),
                ::testing::Pointwise(::testing::DoubleNear(kSteps * 30 * 6e-8), layer.exact()));
    layer.model.expect_everywhere(values_of(output));
  }
}

TEST(Lstm, IntegersEqualTfliteAndStayNearTheDefinition) {
  // From TensorFlow Lite 2.19.1, for the same layers.
  const std::vector<Ints> recorded = {{15, -6, 13, -15, 9,  9,   1,  -12, 38, -10, 25, -17,
                                       10, -7, -4, 3,   31, -49, 15, -2,  24, -48, 2,  -13},
                                      {10, -9, 12, -15, 2,  10,  -11, -8, 17, -22, 14,  -15,
                                       12, 7,  -7, 5,   22, -34, 15,  -8, 15, -7,  -12, -12},
                                      {-15, -9,  6, -11, -10, -5,  4, -5,  -16, -13, 14, -9,
                                       -12, -12, 4, -9,  -24, -22, 3, -21, -23, -18, -3, -17}};
  for (size_t i = 0; i < recorded.size(); ++i) {
    const LstmLayer layer(variants()[i]);
    layer.model.expect_everywhere(recorded[i]);
    Reals steps = layer.exact();
    for (double& value : steps) value = value / kStateScale + kStateZero;
    // Each step rounds its output by half a code, and damps what earlier ones got wrong.
    EXPECT_THAT(Reals(recorded[i].begin(), recorded[i].end()),
                ::testing::Pointwise(::testing::DoubleNear(kSteps * 0.5), steps));
  }
}

TEST(Lstm, TheReferenceAdmitsFewCodesAndCatchesTheNext) {
  for (const Options& options : variants()) {
    ReferenceComparison comparison = LstmLayer(options).model.comparison();
    const CheckedTensor result = comparison.checked.at(0);
    for (const Expected& one : result.expected) EXPECT_LE(one.high - one.low, 2);

    const size_t last = result.expected.size() - 1;
    comparison.values.at(result.id).data[last] =
        static_cast<int8_t>(result.expected[last].high + 1);
    const Verdict verdict =
        check_nodes(comparison.graph, comparison.values, machine().numerics)[0].verdict;
    EXPECT_EQ(verdict.failures, 1);
    EXPECT_EQ(verdict.worst, last);
  }
}

TEST(Lstm, RefusalsNameWhatTheyFound) {
  const auto refusal = [](const Options& options, const std::function<void(Graph&, Node&)>& edit) {
    LstmLayer layer(options);
    edit(layer.model.graph, layer.model.graph.nodes[0]);
    return error_of([&] { return layer.model.compile(); });
  };
  const auto retyped = [&](const Options& options, size_t input, const TensorType& type) {
    return refusal(options, [&](Graph& graph, const Node& node) {
      graph.tensors[node.inputs[input].value()].type = type;
    });
  };
  EXPECT_THAT(refusal({}, [](Graph&, Node& node) { node.inputs[21] = node.inputs[13]; }),
              HasSubstr("it has layer normalization"));
  EXPECT_THAT(refusal({}, [](Graph&, Node& node) { node.inputs[1].reset(); }),
              HasSubstr("it has input 5 but no input matrix for the input gate"));
  EXPECT_THAT(refusal({}, [](Graph&, Node& node) { node.inputs.pop_back(); }),
              HasSubstr("its hidden state has no scale"));
  EXPECT_THAT(retyped({.floats = true}, 1, quantized(int8, {4, 4})),
              HasSubstr("is int8; accepted: float32"));
  EXPECT_THAT(retyped({}, 6, quantized(int8, {2, 8})),
              HasSubstr("the forget gate's recurrent matrix has shape [2, 8]; accepted: [4, 4]"));
  EXPECT_THAT(retyped({}, 19, quantized(int16, {2, 4}, 0.001F)), HasSubstr("a power of two"));
}

}  // namespace
}  // namespace tilesim::test
