#include <cmath>

#include "tests/support/planted.h"

namespace tilesim::test {
namespace {

using enum DataType;

Planted unary(std::string mistake, const Model& model, const std::function<double(double)>& f) {
  return plant(std::move(mistake), model, [&](size_t i) { return f(model.values(0)[i]); });
}

Planted binary(std::string mistake, const Model& model, double (*f)(double, double)) {
  return plant(std::move(mistake), model,
               [&](size_t i) { return f(model.values(0)[i], model.values(1)[i]); });
}

Model binary_model(const std::string& op, const NodeOptions& options = {}) {
  Model model = model_in(Format::onnx);
  const TensorId a = model.input(quantized(int8, {200}, 0.5, 2));
  const TensorId b = model.input(quantized(int8, {200}, 0.25, -6));
  model.node(op, {a, b}, quantized(int8, {200}, op == "MUL" ? 16 : 1, 3), options);
  return model;
}

Model sign_model() {
  Model model = abs_model({0.25, 5}, {});
  model.graph.nodes[0].kind = OpKind::sign;
  return model;
}

void add_layouts(std::vector<Planted>& all) {
  const Model model = abs_model({0.25, 5}, {1, 10});
  const Ints& x = model.values(0);
  const auto f = [](double q) { return even(std::fabs(q - 5) / 4) + 10; };
  // Rows of 19 bytes take 32, and padding holds 0xA5.
  const auto padded = [&](size_t i) { return i / 19 * 32 + i % 19; };
  const auto holds_data = [](size_t i) { return i % 32 < 19; };
  const auto dense = [](size_t i) { return i / 32 * 19 + i % 32; };
  const auto add = [&](std::string mistake, const std::function<double(size_t)>& element) {
    all.push_back(plant(std::move(mistake), model, element));
  };
  add("padded input is read as if dense",
      [&](size_t i) { return f(holds_data(i) ? x[dense(i)] : -91); });
  add("dense input is read as if padded",
      [&](size_t i) { return f(padded(i) < x.size() ? x[padded(i)] : -91); });
  add("a padded result is stored as if dense",
      [&](size_t i) { return holds_data(i) ? f(x[dense(i)]) : -91; });
  add("a dense result is stored as if padded",
      [&](size_t i) { return padded(i) < x.size() ? f(x[padded(i)]) : 0; });
  add("a flat loop runs over padded data, and stops short",
      [&](size_t i) { return padded(i) < x.size() ? f(x[i]) : x[i]; });
  add("the channels past the last alignment boundary are left out",
      [&](size_t i) { return i % 19 < 16 ? f(x[i]) : 0; });
  add("the elements past the last alignment boundary are left out",
      [&](size_t i) { return i < 256 ? f(x[i]) : -91; });
  add("the last row is left out", [&](size_t i) { return i < 13 * 19 ? f(x[i]) : 0; });
  add("the result is never written, or is read before it is", [](size_t) { return 0; });
  add("the input is read before it has been loaded", [&](size_t) { return f(-91); });
}

}  // namespace

std::vector<Planted> planted_in_codes() {
  using std::fabs;
  const Model quarter = abs_model({0.25, 5}, {1, 10});
  const Model in_tflite = abs_model({0.25, 5}, {1, 10}, Format::tflite);
  const Model steep = abs_model({2, 5}, {1, -100}, Format::tflite);
  const Model far = abs_model({0.25, 100}, {1, 0});
  const Model unit = abs_model({1, 0}, {1, -128});
  const Model odd = abs_model({0.37F, 100}, {1, -100});
  const Model sum = binary_model("ADD");
  const Model product = binary_model("MUL");
  // clang-format off
  std::vector<Planted> all = {
      unary("the input's zero point is ignored", quarter, [](double q) { return even(fabs(q) / 4) + 10; }),
      unary("the input's zero point is added, not subtracted", quarter, [](double q) { return even(fabs(q + 5) / 4) + 10; }),
      unary("the input's zero point is removed twice", far, [](double q) { return even(fabs(q - 200) / 4); }),
      unary("the input's zero point is removed once from the result, not from each element", quarter, [](double q) { return even((fabs(q) - 5) / 4) + 10; }),
      unary("the output's zero point is left out", quarter, [](double q) { return even(fabs(q - 5) / 4); }),
      unary("the output's zero point is subtracted, not added", quarter, [](double q) { return even(fabs(q - 5) / 4) - 10; }),
      unary("the output's zero point is added before scaling", quarter, [](double q) { return even((fabs(q - 5) + 10) / 4); }),
      unary("the rescale is left out", quarter, [](double q) { return fabs(q - 5) + 10; }),
      unary("the ratio of the scales is inverted", quarter, [](double q) { return fabs(q - 5) * 4 + 10; }),
      unary("the factor is twice too large, as with a shift one too small", quarter, [](double q) { return even(fabs(q - 5) / 2) + 10; }),
      unary("the factor is half as large, as with a shift one too large", quarter, [](double q) { return even(fabs(q - 5) / 8) + 10; }),
      unary("the shift is taken modulo 32", quarter, [](double q) { return fabs(q - 5) * 0x1p30 + 10; }),
      unary("the result is negated, as by a multiplier that reaches its sign bit", quarter, [](double q) { return 10 - even(fabs(q - 5) / 4); }),
      unary("the multiplier has only 7 or 8 bits", odd, [](double q) { return even(fabs(q - 100) * 95 / 256) - 100; }),
      unary("the multiplier has only 15 or 16 bits", abs_model({0.500005F}, {}), [](double q) { return even(fabs(q) / 2); }),
      unary("the codes are used as they are, with no scales and no zero points", quarter, [](double q) { return fabs(q); }),
      unary("it rounds once, with ties to even", in_tflite, [](double q) { return even(fabs(q - 5) / 4) + 10; }),
      unary("it rounds once, with ties away from zero", quarter, [](double q) { return std::round(fabs(q - 5) / 4) + 10; }),
      unary("it rounds twice, as TFLite does", quarter, [](double q) { return tflite_rescale(std::lround(fabs(q - 5)), 0.25) + 10; }),
      unary("the result wraps around instead of saturating", steep, [](double q) { return wrap8(fabs(q - 5) * 2 - 100); }),
      unary("the result is clamped before the output's zero point is added", steep, [](double q) { return clamp8(fabs(q - 5) * 2) - 100; }),
      unary("the result never reaches the lowest code", unit, [](double q) { return std::max(fabs(q) - 128, -127.0); }),
      unary("the lowest code is read as the one above it", unit, [](double q) { return fabs(std::max(q, -127.0)) - 128; }),
      unary("subtracting the zero point wraps around in the input's width", far, [](double q) { return even(fabs(wrap8(q - 100)) / 4); }),
      unary("subtracting the zero point saturates in the input's width", far, [](double q) { return even(fabs(clamp8(q - 100)) / 4); }),
      unary("the result wraps around in the input's width before it is scaled", far, [](double q) { return even(wrap8(fabs(q - 100)) / 4); }),
      unary("the result saturates in the input's width before it is scaled", far, [](double q) { return even(clamp8(fabs(q - 100)) / 4); }),
      unary("the input is read with the wrong signedness", quarter, [](double q) { return even(fabs((q < 0 ? q + 256 : q) - 5) / 4) + 10; }),
      unary("the result is clamped with the wrong signedness", odd, [](double q) { return std::max(even(fabs(q - 100) * 0.37F) - 100, 0.0); }),
      unary("the sign of zero is taken as positive", sign_model(), [](double q) { return q < 5 ? -1 : 1; }),
      unary("the sign is rescaled", sign_model(), [](double) { return 0; }),
      unary("the input's zero point is ignored", sign_model(), [](double q) { return std::clamp(q, -1.0, 1.0); }),
      binary("the second input's zero point is ignored", sum, [](double a, double b) { return even((a - 2) / 2 + b / 4) + 3; }),
      binary("both inputs' zero points are ignored", product, [](double a, double b) { return even(a * b / 128) + 3; }),
      binary("one input's scale and zero point are used for both", sum, [](double a, double b) { return even((a + b - 4) / 2) + 3; }),
      binary("the codes are used as they are, with no scales and no zero points", sum, [](double a, double b) { return a + b; }),
      binary("it rounds once, with ties up", sum, [](double a, double b) { return std::floor((a - 2) / 2 + (b + 6) / 4 + 0.5) + 3; }),
      binary("it rounds down, as a bare shift does", product, [](double a, double b) { return std::floor((a - 2) * (b + 6) / 128) + 3; }),
      binary("it rounds towards zero", product, [](double a, double b) { return std::trunc((a - 2) * (b + 6) / 128) + 3; }),
      binary("the second input is read with the wrong signedness", sum, [](double a, double b) { return even((a - 2) / 2 + ((b < 0 ? b + 256 : b) + 6) / 4) + 3; }),
      binary("the operands are swapped", binary_model("SUB"), [](double a, double b) { return even((b + 6) / 4 - (a - 2) / 2) + 3; }),
      binary("addition and subtraction are confused", sum, [](double a, double b) { return even((a - 2) / 2 - (b + 6) / 4) + 3; }),
      binary("the fused activation is left out", binary_model("ADD", Activation{0}), [](double a, double b) { return even((a - 2) / 2 + (b + 6) / 4) + 3; }),
  };
  // clang-format on
  add_layouts(all);
  return all;
}

}  // namespace tilesim::test
