#include "tests/support/planted.h"

namespace tilesim::test {

Planted plant(std::string mistake, const Model& model,
              const std::function<double(size_t)>& element) {
  const TensorType& type = model.type(model.graph.outputs[0]);
  Ints codes(type.shape.product());
  for (size_t i = 0; i < codes.size(); ++i) {
    codes[i] = saturate(static_cast<int64_t>(element(i)), bounds_of(type.element));
  }
  return {std::move(mistake), model, {array_of(type.element, type.shape, codes)}};
}

Model abs_model(const Codes& input, const Codes& output, Format format) {
  Model model = model_in(format);
  Ints codes(14 * 19);
  for (size_t i = 0; i < codes.size(); ++i)
    codes[i] = std::lround(wrap8(static_cast<double>(i) * 37));
  model.node("ABS", {given(model, input.of({14, 19}), codes)}, output.of({14, 19}));
  return model;
}

Observation observed(const Model& model, const std::vector<Array>& outputs) {
  Observation run;
  const std::vector<Array> inputs = inputs_of(model);
  for (size_t i = 0; i < inputs.size(); ++i) run.inputs[model.graph.inputs[i]] = inputs[i];
  for (size_t i = 0; i < outputs.size(); ++i) run.results[model.graph.outputs[i]] = outputs[i];
  return run;
}

}  // namespace tilesim::test
