#include <cmath>

#include "tests/support/planted.h"

namespace tilesim::test {
namespace {

using enum DataType;

/// A `Model` keeps integers, so floats go in as constants.
TensorId floats_in(Model& model, const Dims& shape, const std::vector<float>& values) {
  const TensorId id = model.int32s(shape, Ints(values.size()));
  model.graph.tensors[id].type.element = float32;
  model.graph.tensors[id].data = model.graph.keep(float_array(float32, shape, values).data);
  return id;
}

struct Faked {
  float value;
  bool mask;
};

/// Levels 0 to 9, with the zero point 1.
Planted faked(std::string mistake, float scale, const std::vector<float>& x, Faked (*f)(float)) {
  Model model = model_in(Format::onnx);
  const Dims shape = {1, std::ssize(x)};
  const std::vector<TensorId> inputs = {floats_in(model, shape, x), floats_in(model, {1}, {scale}),
                                        model.int32s({1}, {1})};
  model.node("FAKE_QUANTIZE", inputs, {float32, shape}, FakeQuantizeAttributes{.levels = {0, 9}});
  model.graph.outputs.push_back(model.graph.add({"mask", "mask", {boolean, shape}}));
  model.graph.nodes[0].outputs = model.graph.outputs;
  std::vector<float> values;
  Ints mask;
  for (const float one : x) {
    values.push_back(f(one).value);
    mask.push_back(f(one).mask ? 1 : 0);
  }
  return {std::move(mistake),
          model,
          {float_array(float32, shape, values), array_of(boolean, shape, mask)}};
}

float level(float x) { return std::nearbyint(2 * x) + 1; }
float kept(float level) { return std::clamp(level, 0.0F, 9.0F); }
bool within(float level) { return level == kept(level); }
float right(float x) { return (kept(level(x)) - 1) / 2; }

}  // namespace

std::vector<Planted> planted_in_floats() {
  const std::vector<float> x = {-3, -0.7, -0.5, 0.25, 0.75, 1.25, 1.9, 4, 4.2, 7};
  Model max = model_in(Format::onnx);
  max.node("REDUCE_MAX", {floats_in(max, {3, 2}, {NAN, 1, 2, NAN, 3, 4}), max.int32s({1}, {1})},
           {float32, {3}});
  // clang-format off
  return {
      faked("the zero point is added before rounding", 0.5, x, [](float x) { const float k = std::nearbyint(2 * x + 1); return Faked{(kept(k) - 1) / 2, within(k)}; }),
      faked("it multiplies by the scale's reciprocal instead of dividing", 7, {45.5, 17.5, 3}, [](float x) { return Faked{std::nearbyint(x * (1.0F / 7)) * 7, true}; }),
      faked("the quotient is rounded to float16", 1, {7.499F, 2.5001F, 3.2F}, [](float x) { return Faked{x > 7 ? 8.0F : x > 3 ? 3.0F : 2.0F, true}; }),
      faked("the level is returned, not its real value", 0.5, x, [](float x) { return Faked{kept(level(x)), within(level(x))}; }),
      faked("the zero point is left in the result", 0.5, x, [](float x) { return Faked{kept(level(x)) / 2, within(level(x))}; }),
      faked("the mask is taken after clamping", 0.5, x, [](float x) { return Faked{right(x), true}; }),
      faked("the mask excludes the limits", 0.5, x, [](float x) { return Faked{right(x), level(x) > 0 && level(x) < 9}; }),
      faked("the mask is taken before rounding", 0.5, x, [](float x) { return Faked{right(x), within(2 * x + 1)}; }),
      {"NaN is skipped, not passed on", max, {float_array(float32, {3}, {1, 2, 4})}},
  };
  // clang-format on
}

}  // namespace tilesim::test
