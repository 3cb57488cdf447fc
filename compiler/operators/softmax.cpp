// TFLite's integer softmax, in four passes so that a row may be longer than the scratchpad: each
// row's maximum, its sum of exponentials, the reciprocal of that, and the result.
// Qm.n is a 32-bit fixed-point number with n fraction bits.

#include <cmath>

#include "compiler/lowering/passes.h"
#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/numerics.h"

namespace tilesim {
namespace {

using enum DataType;

/// Makes a product of two Q0.31 numbers one again, with ties up.
constexpr Scale kFraction{1, 31};

int64_t times(int64_t a, int64_t b) { return rescale(a * b, kFraction, Rounding::up); }
int64_t halved(int64_t a, int32_t shift) { return rescale(a, {1, shift}, Rounding::away); }
int64_t fixed(double real, int fraction_bits) {
  return std::llround(std::ldexp(real, fraction_bits));
}

/// exp(-x) in Q0.31 for x in Q5.26, rounded step by step as TFLite does. Whole quarters of x are
/// factors, and the rest is a Taylor series of degree 4 around -1/8.
int32_t exp_of_minus(int64_t x) {
  if (x == 0) return INT32_MAX;
  const int64_t quarters = (x - 1) >> 24;
  const int64_t t = (((quarters << 24) - x) << 5) + (1 << 28);
  const int64_t square = times(t, t);
  const int64_t thirds =
      times(halved(times(square, square), 2) + times(square, t), fixed(1.0 / 3, 31));
  const int64_t centre = fixed(std::exp(-0.125), 31);
  int64_t result = centre + times(centre, t + halved(thirds + square, 1));
  for (int bit = 0; (quarters >> bit) != 0; ++bit) {
    if (((quarters >> bit) & 1) != 0) {
      result = times(result, fixed(std::exp(-std::ldexp(0.25, bit)), 31));
    }
  }
  return static_cast<int32_t>(result);
}

/// By distance below the row's maximum. Where x could pass 31 the entry is 0.
std::vector<int32_t> exponentials(double step) {
  const Scale scale = Scale::from_real(std::min<double>(std::ldexp(step, 26), INT32_MAX));
  const double farthest = std::ldexp(31.0, scale.shift - 5);
  std::vector<int32_t> table(256);
  for (int distance = 0; distance < std::ssize(table) && distance <= farthest; ++distance) {
    table[distance] = exp_of_minus(-rescale(-distance, scale, Rounding::twice));
  }
  return table;
}

class Softmax {
 public:
  Softmax(Emission& emission, const Tile& input, const Tile& table)
      : emission_(emission), input_(input), table_(table), maximum_(per_row(input.type)) {}

  void run(const Tile& output, Rounding rounding) {
    reduce(emission_, Instruction{.opcode = Opcode::vreduce, .kind = ReduceKind::max}, maximum_,
           input_);
    const Tile sum = per_row(int32);
    add_up(sum);
    const Tile zeros = per_row(int32);
    map(emission_, Instruction{.opcode = Opcode::vclz}, zeros, {sum});
    const Tile reciprocal = per_row(int32);
    invert(reciprocal, sum, zeros);

    // The sum is Q12.19, so it is 2^(12 - zeros) times a number in [1, 2). With 8 bits of result
    // out of 31, the shift is 35 - zeros.
    const BinaryBlock finish{.src2 = {35, {-1, 0}},
                             .output = {.zero = static_cast<int32_t>(bounds_of(output.type).min)}};
    with_exponentials(
        output, {reciprocal, zeros}, [&](const Visit& visit, const Tile& values, const Tile&) {
          binary(Opcode::vmul, {.output = {kFraction}}, values, values, visit.inputs[2]);
          emission_.elementwise({{.opcode = Opcode::vshr, .round = rounding}, finish},
                                visit.outputs[0], {values, visit.inputs[3]});
        });
  }

 private:
  Tile per_row(DataType type) {
    Dims shape = input_.shape;
    shape.back() = 1;
    return emission_.temporary(type, shape);
  }

  void binary(Opcode opcode, const BinaryBlock& block, const Tile& dst, const Tile& a,
              const Tile& b) {
    emission_.elementwise({{.opcode = opcode, .round = Rounding::up}, block}, dst, {a, b});
  }

  /// A pass that calls `body(visit, exponentials, partial results)`. `more` are inputs 2 and up.
  template <class Body>
  void with_exponentials(const Tile& output, std::vector<Tile> more, Body body) {
    more.insert(more.begin(), {input_, maximum_});
    VectorPass pass(emission_, {output}, more, 4);
    const size_t table = pass.add_table(table_);
    const size_t distances = pass.add_scratch(uint8);
    const size_t values = pass.add_scratch(int32);
    const size_t partial = pass.add_partial_results(int32);
    pass.run([&](const Visit& visit) {
      emission_.elementwise(Instruction{.opcode = Opcode::vsub}, visit.scratch[distances],
                            {visit.inputs[1], visit.inputs[0]});
      emission_.elementwise(Instruction{.opcode = Opcode::vlookup,
                                        .src2 = visit.inputs[table].address,
                                        .entries = table_.elements()},
                            visit.scratch[values], {visit.scratch[distances]});
      body(visit, visit.scratch[values], visit.scratch[partial]);
    });
  }

  void add_up(const Tile& sum) {
    const Primitive to_q12({.opcode = Opcode::vconvert, .round = Rounding::away},
                           ConvertBlock{0, {{1, 12}}});
    const Instruction add{.opcode = Opcode::vreduce, .overflow = Overflow::saturate};
    with_exponentials(sum, {}, [&](const Visit& visit, const Tile& values, const Tile& partial) {
      emission_.elementwise(to_q12, values, {values});
      emission_.reduce(for_part(add, visit, partial), visit.outputs[0], values);
    });
  }

  /// With d the sum scaled into [1/2, 1), three Newton steps from 48/17 - 32/17 d give 1 / d in
  /// Q2.29. Doubled, that is the reciprocal of 2 d in Q0.31.
  void invert(const Tile& reciprocal, const Tile& sum, const Tile& zeros) {
    const auto constant = [](double real) { return static_cast<int32_t>(fixed(real, 29)); };
    VectorPass pass(emission_, {reciprocal}, {sum, zeros}, 12);
    const size_t scaled = pass.add_scratch(int32);
    const size_t change = pass.add_scratch(int32);
    pass.run([&](const Visit& visit) {
      const Tile& x = visit.outputs[0];
      const Tile& d = visit.scratch[scaled];
      const Tile& t = visit.scratch[change];
      binary(Opcode::vshl, {.src2 = {.zero = 1}}, d, visit.inputs[0], visit.inputs[1]);
      emission_.elementwise({{.opcode = Opcode::vconvert, .round = Rounding::up},
                             ConvertBlock{0, {{constant(-32.0 / 17), 31}, constant(48.0 / 17)}}},
                            x, {d});
      for (int step = 0; step < 3; ++step) {
        binary(Opcode::vmul, {.output = {kFraction}}, t, d, x);
        binary(Opcode::vmul, {.src2 = {constant(1), {-1, 0}}, .output = {kFraction}}, t, x,
               t);  // x (1 - t)
        binary(Opcode::vadd, {.src2 = {0, {4, 0}}, .output = {{step == 2 ? 2 : 1, 0}}}, x, x, t);
      }
    });
  }

  Emission& emission_;
  Tile input_;
  Tile table_;
  Tile maximum_;
};

}  // namespace

/// TFLite writes steps of 1/256 up from the lowest code, whatever the output's scale says.
void lower_softmax(OperatorContext& op) {
  require_alike(op);
  const TensorType& type = op.input_type(0);
  require_shape("output", op.output_type(), type.shape);
  if (type.shape.empty()) throw InputError("the input is a scalar; accepted: 1 axis or more");
  const float beta = op.attributes().beta;
  if (!std::isfinite(beta) || beta <= 0) throw InputError("beta is {}; accepted: above 0", beta);

  const Tile input = op.input(0);
  const Tile output = op.output();
  if (output.elements() == 0) return;
  const std::vector<int32_t> table = exponentials(double{beta} * type.quantization.scale());
  Emission& emission = op.emission();
  Softmax(emission, input,
          emission.constant("exponentials", int32, {std::ssize(table)}, bytes_of(table)))
      .run(output, Numerics(op).rounding(Rounding::away));
}

}  // namespace tilesim
