#include <cmath>

#include "sim/verify/diagnose/mistakes.h"
#include "tests/support/planted.h"

namespace tilesim::test {
namespace {

using enum DataType;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;

std::vector<Planted> all_planted() {
  std::vector<Planted> all;
  for (const auto family :
       {planted_in_codes, planted_in_reductions, planted_in_images, planted_in_floats}) {
    std::ranges::move(family(), std::back_inserter(all));
  }
  return all;
}

std::optional<Diagnosis> diagnosed(const Model& model, const Observation& run) {
  return diagnose(model.graph, machine(), {&run, 1});
}

/// Of the model's output, after `change` has had each element with its position.
std::string details_after(const Model& model, const std::function<void(int64_t&, size_t)>& change) {
  const TensorType& type = model.type(model.graph.outputs[0]);
  Ints codes = model.output();
  for (size_t i = 0; i < codes.size(); ++i) change(codes[i], i);
  return diagnosed(model, observed(model, {array_of(type.element, type.shape, codes)}))
      .value()
      .details;
}

TEST(Diagnosis, EveryKnownMistakeIsPlantedAndNamed) {
  std::set<std::string> named;
  for (const auto& [mistake, model, outputs] : all_planted()) {
    const std::optional<Diagnosis> diagnosis = diagnosed(model, observed(model, outputs));
    ASSERT_TRUE(diagnosis) << mistake;
    EXPECT_THAT(diagnosis->mistakes, Contains(mistake)) << diagnosis->details;
    // Some plants are also what another mistake gives, but no name may come cheaply.
    EXPECT_LE(diagnosis->mistakes.size(), 3) << diagnosis->details;
    named.insert(mistake);
  }
  for (const diagnosis::Mistake& known : diagnosis::known_mistakes()) {
    EXPECT_THAT(named, Contains(known.description));
  }
}

TEST(Diagnosis, AMistakeThatReproducesAllButOneElementIsNotNamed) {
  for (auto [mistake, model, outputs] : planted_in_codes()) {
    outputs[0].data[77] ^= 0x10;
    EXPECT_THAT(diagnosed(model, observed(model, outputs)).value().mistakes, IsEmpty()) << mistake;
  }
}

TEST(Diagnosis, RandomCorruptionIsGivenNoName) {
  Random random(1);
  for (const auto family : {planted_in_codes, planted_in_images}) {
    for (const Planted& planted : family()) {
      for (const int count : {1, 3, 40}) {
        std::vector<Array> outputs = planted.model.run().outputs;
        Bytes& data = outputs[0].data;
        for (int i = 0; i < count; ++i) {
          data[random.between(0, std::ssize(data) - 1)] ^= random.between(1, 255);
        }
        const Diagnosis diagnosis =
            diagnosed(planted.model, observed(planted.model, outputs)).value();
        EXPECT_THAT(diagnosis.mistakes, IsEmpty());
        EXPECT_THAT(diagnosis.details, HasSubstr("no known mistake reproduces this"));
      }
    }
  }
}

TEST(Diagnosis, AMistakeMustLeaveAnOperatorsRightResultsRight) {
  const std::vector<Planted> all = planted_in_floats();
  const Planted& mask =
      *std::ranges::find(all, "the mask is taken after clamping", &Planted::mistake);
  EXPECT_THAT(diagnosed(mask.model, observed(mask.model, mask.outputs)).value().mistakes,
              ElementsAre(mask.mistake));
}

TEST(Diagnosis, RightResultsHaveNone) {
  for (const Planted& planted : all_planted()) {
    EXPECT_FALSE(diagnosed(planted.model, observed(planted.model, planted.model.run().outputs)))
        << planted.mistake;
  }
}

TEST(Diagnosis, GivesTheFirstWrongElementWithItsCodesItsRealValuesAndItsBound) {
  const Model model = unary_model(Format::onnx, "ABS", {0.25, 5}, {5, 1, 21}, {0.5, 10});
  const Diagnosis diagnosis =
      diagnosed(model, observed(model, {array_of(int8, {3}, {10, 77, 18})})).value();
  EXPECT_EQ(diagnosis.summary, "ABS 't1' is wrong in 1 of 3 elements");
  EXPECT_THAT(diagnosis.details,
              AllOf(HasSubstr("element   [1]\ninput     code 1, real -1\nfound     code 77, real "
                              "33.5\nexpected  code 12, real 1\n"),
                    HasSubstr("code 12, and rounding 11.5 to 12.5; found outside that")));
}

TEST(Diagnosis, SaysWhenTheDataCannotTellMistakesApart) {
  const Model model = unary_model(Format::onnx, "ABS", {1}, {1, 5, 9}, {2});
  const Diagnosis diagnosis =
      diagnosed(model, observed(model, {array_of(int8, {3}, {1, 3, 5})})).value();
  EXPECT_THAT(diagnosis.mistakes, AllOf(Contains("it rounds once, with ties up"),
                                        Contains("it rounds once, with ties away from zero")));
  EXPECT_THAT(diagnosis.details,
              AllOf(HasSubstr("cannot tell them apart"), Not(HasSubstr("chance"))));
  EXPECT_THAT(
      diagnosed(model, observed(model, {array_of(int8, {3}, {0, 2, 4 - 8})})).value().details,
      HasSubstr("no known"));

  const Model one = unary_model(Format::onnx, "ABS", {0.25, 5}, {1}, {0.5});
  EXPECT_THAT(diagnosed(one, observed(one, {array_of(int8, {1}, {-2})})).value().details,
              AllOf(HasSubstr("removed once from the result"), HasSubstr("may be chance")));
}

TEST(Diagnosis, AMistakeMustAlsoReproduceTheOtherRuns) {
  const Model up = unary_model(Format::onnx, "QUANTIZE", {1}, {1, 5, 9}, {2});
  const Model down = unary_model(Format::onnx, "QUANTIZE", {1}, {-1, -5, -9}, {2});
  const std::array runs = {observed(down, {array_of(int8, {3}, {0, -2, -4})}),
                           observed(up, {array_of(int8, {3}, {1, 3, 5})})};
  const Diagnosis diagnosis = diagnose(up.graph, machine(), runs).value();
  EXPECT_EQ(diagnosis.run, 1);
  EXPECT_THAT(diagnosis.mistakes, AllOf(Contains("it rounds once, with ties up"),
                                        Not(Contains("it rounds once, with ties away from zero"))));
}

TEST(Diagnosis, FindsThePattern) {
  const Model model = abs_model({0.25, 5}, {0.5, 10});
  const Ints& x = model.values(0);
  const auto where = [&](const std::function<bool(size_t)>& wrong) {
    return details_after(model, [&](int64_t& code, size_t i) { code -= wrong(i) ? 7 : 0; });
  };
  EXPECT_THAT(where([](size_t) { return true; }), HasSubstr("every element; too low by 7"));
  EXPECT_THAT(where([](size_t i) { return i == 40; }), HasSubstr("one element"));
  EXPECT_THAT(where([](size_t i) { return i % 19 == 3; }),
              HasSubstr("only in channel 3 (the last axis) (14 of 14"));
  EXPECT_THAT(where([](size_t i) { return i / 19 == 6; }),
              HasSubstr("only at position 6 of axis 0"));
  EXPECT_THAT(where([](size_t i) { return i % 19 >= 16; }),
              HasSubstr("past the alignment boundary at 16 (42 of 42"));
  EXPECT_THAT(where([](size_t i) { return i >= 200; }), HasSubstr("from element 200 of 266 on"));
  EXPECT_THAT(where([&](size_t i) { return x[i] < 5; }),
              HasSubstr("only where the input is negative"));
  EXPECT_THAT(where([&](size_t i) { return x[i] >= 120; }),
              HasSubstr("only where the input is at least code 120"));
  EXPECT_THAT(where([&](size_t i) { return x[i] % 2 == 0; }), HasSubstr("only at ties"));
  EXPECT_THAT(where([](size_t i) { return i % 11 == 0; }), HasSubstr("scattered"));
  EXPECT_THAT(details_after(abs_model({2}, {1}),
                            [](int64_t& code, size_t) { code = code == 127 ? 9 : code; }),
              AllOf(HasSubstr("only where the result saturates"), HasSubstr("too low by 118")));
}

class DiagnosisOfAChain : public ::testing::Test {
 protected:
  DiagnosisOfAChain() {
    const TensorId magnitude = model_.graph.outputs[0];
    middle_ = model_.node("QUANTIZE", {magnitude}, quantized(int8, {14, 19}, 1, -40));
    model_.node("ABS", {middle_}, quantized(int8, {14, 19}, 1, 7));
    // The middle operator leaves out its output's zero point, and the others are right.
    for (const int64_t q : model_.values(0)) {
      first_.push_back(std::abs(q - 5) - 100);
      second_.push_back(std::lrint(static_cast<double>(first_.back() + 100) / 2));
      third_.push_back(std::min<int64_t>(second_.back() + 40 + 7, 127));
    }
    run_ = observed(model_, {array_of(int8, {14, 19}, third_)});
  }

  Model model_ = abs_model({0.5, 5}, {0.5, -100});
  TensorId middle_;
  Ints first_, second_, third_;
  Observation run_;
};

TEST_F(DiagnosisOfAChain, NamesTheFirstWrongOperatorAndNotThoseAfterIt) {
  run_.results[middle_ - 1] = array_of(int8, {14, 19}, first_);
  run_.results[middle_] = array_of(int8, {14, 19}, second_);
  const Diagnosis diagnosis = diagnosed(model_, run_).value();
  EXPECT_THAT(diagnosis.summary, HasSubstr("QUANTIZE 't2'"));
  EXPECT_THAT(diagnosis.mistakes, ElementsAre("the output's zero point is left out"));
}

TEST_F(DiagnosisOfAChain, FindsTheOperatorFromTheOutputAlone) {
  EXPECT_THAT(diagnosed(model_, run_).value().details,
              AllOf(HasSubstr("any of 3 operators"),
                    HasSubstr("the output's zero point is left out, in QUANTIZE 't2'\n")));
}

TEST_F(DiagnosisOfAChain, DoesNotGuessFromOneWrongElement) {
  EXPECT_THAT(details_after(model_, [](int64_t& code, size_t i) { code += i == 9 ? 1 : 0; }),
              HasSubstr("not sought"));
}

TEST(Diagnosis, AFloatMayLieAnywhereWithinItsBound) {
  Model model = model_in(Format::onnx);
  const TensorId x = model.graph.add({"x", "x", {float32, {3}}});
  const TensorId axes = model.graph.add(
      {"axes", "axes", {int32, {1}}, model.graph.keep(array_of(int32, {1}, {0}).data)});
  const TensorId y = model.graph.add({"y", "y", {float32, {}}});
  model.graph.inputs = {x};
  model.graph.outputs = {y};
  model.graph.nodes = {{OpKind::sum, "sum", {x, axes}, {y}, ReduceAttributes()}};
  const auto passes = [&](float sum) {
    return !diagnosed(model, {"",
                              {{x, float_array(float32, {3}, {1, 0x1p-24, 0x1p-24})}},
                              {{y, float_array(float32, {}, {sum})}}});
  };
  EXPECT_TRUE(passes(1));            // in ascending order
  EXPECT_TRUE(passes(1 + 0x1p-23));  // in the other
  EXPECT_FALSE(passes(1 + 0x1p-20));
}

}  // namespace
}  // namespace tilesim::test
