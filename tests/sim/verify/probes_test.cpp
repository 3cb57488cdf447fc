// Mistakes that random inputs seldom show are planted in compiled programs. Some probe has to give
// another output than the sound program does.

#include "sim/verify/probes/probes.h"

#include "isa/program/run_in_order.h"
#include "tests/support/small_models.h"

namespace tilesim::test {
namespace {

using enum DataType;

class Planted {
 public:
  explicit Planted(const Model& model)
      : sound_(model.compile()), probes_(probes_for(model.graph)) {}

  /// The mistake is in the instructions that finish the last operator's results.
  [[nodiscard]] bool shows(const std::function<void(Instruction&)>& mistake) const {
    Program wrong = sound_;
    wrong.code.clear();
    const size_t last = sound_.tensors_with(TensorRole::output).at(0)->producer.value();
    for (Instruction one : instructions_of(sound_)) {
      const bool computes = one.opcode == Opcode::vreduce || one.opcode == Opcode::vmean ||
                            one.opcode == Opcode::mconv || one.opcode == Opcode::vmul;
      if (computes && one.finish &&
          std::cmp_equal(sound_.operator_at.at(std::ssize(wrong.code)), last)) {
        mistake(one);
      }
      encode(one, wrong.code);
    }
    return std::ranges::any_of(probes_, [&](const Probe& probe) {
      return output_of(wrong, probe) != output_of(sound_, probe);
    });
  }

  [[nodiscard]] bool shows_dropped_tail() const {
    return shows([](Instruction& one) {
      --(one.opcode == Opcode::mconv ? one.src_shape[2] : one.window[one.window[1] > 1 ? 1 : 0]);
    });
  }

  /// Those that differ from the format's own only at or beside ties.
  void expect_wrong_ties_to_show(Format format) const {
    for (const Rounding rounding :
         {format == Format::onnx ? Rounding::away : Rounding::even, Rounding::up}) {
      EXPECT_TRUE(shows([&](Instruction& one) { one.round = rounding; }))
          << "rounding " << static_cast<int>(rounding);
    }
  }

 private:
  static Bytes output_of(const Program& program, const Probe& probe) {
    std::vector<ByteView> inputs;
    inputs.reserve(probe.inputs.size());
    for (const Array& input : probe.inputs) inputs.emplace_back(input.data);
    const MemoryImage memory(program, inputs);
    run_in_order(program, memory.bytes());
    return memory.read(*program.tensors_with(TensorRole::output)[0]).data;
  }

  Program sound_;
  std::vector<Probe> probes_;
};

constexpr Codes kCodes{0.25, 5};

enum class Way : uint8_t { direct, transposed, scaled, product };

/// Two rows of so many codes, which are an input or computed from one.
TensorId rows(Model& model, Way way, int64_t length) {
  const TensorType type = kCodes.of({2, length});
  switch (way) {
    case Way::direct: return model.input(type);
    case Way::transposed:
      return model.node("TRANSPOSE",
                        {model.input(kCodes.of({length, 2})), model.int32s({2}, {1, 0})}, type);
    case Way::scaled: {
      Ints factors(length, 100);
      for (size_t i = 1; i < factors.size(); i += 2) factors[i] = -90;
      return model.node(
          "MUL", {model.input(type), model.constant(quantized(int8, {length}, 0x1p-7), factors)},
          type);
    }
    default:
      return model.node(
          "BATCH_MATMUL",
          {model.input(kCodes.of({2, 48})), model.constant(quantized(int8, {48, length}, 0x1p-10))},
          type);
  }
}

class Probing : public ::testing::TestWithParam<Format> {
 protected:
  Model model_ = model_in(GetParam());
};

TEST_P(Probing, FindsDroppedTailsOfExtremesHoweverDeep) {
  for (const Way way : {Way::direct, Way::transposed, Way::scaled, Way::product}) {
    for (const char* op : {"REDUCE_MAX", "REDUCE_MIN"}) {
      Model model = model_;
      add_reduction(model, op, rows(model, way, way == Way::product ? 600 : 3000), {1}, kCodes);
      EXPECT_TRUE(Planted(model).shows_dropped_tail()) << op << static_cast<int>(way);
    }
  }
}

TEST_P(Probing, FindsTheDroppedTailOfALargestDistance) {
  const TensorType type = kCodes.of({1, 3000});
  const TensorType wide = quantized(int8, {1, 3000}, 0.5);
  const TensorId difference = model_.node("SUB", {model_.input(type), model_.input(type)}, wide);
  add_reduction(model_, "REDUCE_MAX", model_.node("ABS", {difference}, wide), {1}, {0.5, 0});
  EXPECT_TRUE(Planted(model_).shows_dropped_tail());
}

TEST_P(Probing, FindsWrongTiesAndDroppedTailsOfSumsAndMeans) {
  for (const Way way : {Way::direct, Way::transposed, Way::scaled}) {
    for (const auto& [op, scale] : {std::pair{"SUM", 1024.0F}, {"MEAN", 0.25F}}) {
      SCOPED_TRACE(fmt::format("{} {}", op, static_cast<int>(way)));
      Model model = model_;
      add_reduction(model, op, rows(model, way, 2048), {1}, {scale, -9});
      const Planted planted(model);
      planted.expect_wrong_ties_to_show(GetParam());
      EXPECT_TRUE(planted.shows_dropped_tail());
    }
  }
}

TEST_P(Probing, FindsWrongTiesAndDroppedTailsOfMatrixProducts) {
  for (const Way way : {Way::direct, Way::scaled}) {
    SCOPED_TRACE(static_cast<int>(way));
    Model model = model_;
    const TensorId weights = model.constant(quantized(int8, {700, 1}, 0x1p-7));
    model.node("BATCH_MATMUL", {rows(model, way, 700), weights}, quantized(int8, {2, 1}, 16, 3));
    const Planted planted(model);
    planted.expect_wrong_ties_to_show(GetParam());
    EXPECT_TRUE(planted.shows_dropped_tail());
  }
}

TEST_P(Probing, FindsWrongTiesOfAConvolutionWithOneResult) {
  const TensorId image = model_.input(kCodes.of({1, 3, 3, 64}));
  model_.node("CONV_2D", {image, model_.constant(quantized(int8, {1, 3, 3, 64}, 0x1p-7))},
              quantized(int8, {1, 1, 1, 1}, 16, 3));
  Planted(model_).expect_wrong_ties_to_show(GetParam());
}

TEST_P(Probing, FindsWrongTiesOfAProductOfWideCodes) {
  const TensorType type = quantized(int16, {3});
  model_.node("MUL", {model_.input(type), model_.input(type)}, quantized(int16, {3}, 0x1p20));
  Planted(model_).expect_wrong_ties_to_show(GetParam());
}

TEST_P(Probing, FindsWrongTiesAndDroppedTailsOfPools) {
  for (const std::string op : {"MAX_POOL_2D", "AVERAGE_POOL_2D"}) {
    Model model = model_;
    model.node(op, {model.input(kCodes.of({1, 2, 1024, 1}))}, kCodes.of({1, 1, 1, 1}),
               PoolAttributes{.window = {2, 1024}});
    const Planted planted(model);
    EXPECT_TRUE(planted.shows_dropped_tail()) << op;
    if (op == "AVERAGE_POOL_2D") planted.expect_wrong_ties_to_show(GetParam());
  }
}

INSTANTIATE_TEST_SUITE_P(Formats, Probing, ::testing::ValuesIn(kFormats));

TEST(Probes, HoldLoneExtremesAtTheEndsAndAtBoundaries) {
  Model model = model_in(Format::onnx);
  add_reduction(model, "REDUCE_MAX", model.input(kCodes.of({1000})), {0}, kCodes);
  std::map<int64_t, std::set<int64_t>> alone;
  for (const Probe& probe : probes_for(model.graph)) {
    const Ints values = values_of(probe.inputs[0]);
    for (const int64_t extreme : {-128, 127}) {
      if (std::ranges::count(values, extreme) == 1 &&
          std::ranges::count(values, -1 - extreme) == 999) {
        alone[extreme].insert(std::ranges::find(values, extreme) - values.begin());
      }
    }
  }
  EXPECT_THAT(alone[127], ::testing::IsSupersetOf({0, 15, 16, 249, 250, 511, 512, 991, 992, 999}));
  EXPECT_THAT(alone[-128], ::testing::IsSupersetOf({0, 999}));
}

TEST(Probes, AreTheSameEveryTime) {
  Model model = model_in(Format::onnx);
  add_reduction(model, "MEAN", rows(model, Way::product, 100), {1}, kCodes);
  const std::vector<Probe> first = probes_for(model.graph);
  EXPECT_TRUE(
      std::ranges::equal(first, probes_for(model.graph), {}, &Probe::inputs, &Probe::inputs));
}

}  // namespace
}  // namespace tilesim::test
