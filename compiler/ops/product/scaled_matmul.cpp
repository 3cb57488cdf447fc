// A float product with weights that are codes. The inputs are the data, the codes, a bias, the
// scales and the zero points. The codes and the last two have a row for each output channel.

#include "compiler/graph/shapes.h"
#include "compiler/kernel/convolution.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "isa/types/type_set.h"

namespace tilesim {
namespace {

enum Input : uint8_t { kData, kCodes, kBias, kScales, kZeros };

int64_t depth_of(const OpView& op) { return op.input_shape(kData).widened(1, 1).back(); }

/// The last block may be padded.
int64_t stored_depth(const OpView& op) {
  return ceil_div(depth_of(op), is_packable(op.attributes<ScaledMatMulAttributes>().codes) ? 2 : 1);
}

void check_scaled_matmul(const OpView& op) {
  const auto [type, block, zero] = op.attributes<ScaledMatMulAttributes>();
  require_type("the input", op.input_type(kData).element, kWideFloatTypes);
  require_type("the output", op.output_type().element, kFloatTypes);
  require_type("the weights", op.input_type(kCodes).element,
               {is_packable(type) ? DataType::uint8 : type});
  require_type("the scale", op.input_type(kScales).element, kFloatTypes);
  const Dims& codes = op.input_shape(kCodes, 2);
  if (depth_of(op) == 0 || codes[1] < stored_depth(op)) {
    throw InputError(
        "the weights have shape {}; accepted for an input of shape {}: rows of {} or more",
        bracketed(codes), bracketed(op.input_shape(kData)), std::max<int64_t>(stored_depth(op), 1));
  }
  const Dims blocks = {codes[0], ceil_div(depth_of(op), block)};
  require_shape("scale", op.input_type(kScales), blocks);
  if (op.has_input(kZeros)) require_shape("zero point", op.input_type(kZeros), blocks);
  if (!op.has_input(kBias)) return;
  require_type("the bias", op.input_type(kBias).element, kFloatTypes);
  require_shape("bias", op.input_type(kBias), {codes[0]});
}

Shapes infer_scaled_matmul(const OpView& op) {
  Dims shape = op.input_shape(kData).widened(1, 1);
  shape.back() = op.input_shape(kCodes, 2)[0];
  return {shape};
}

void lower_scaled_matmul(OperatorContext& op) {
  const auto [type, block, zero] = op.attributes<ScaledMatMulAttributes>();
  const Dims& codes = op.input_shape(kCodes);
  const int64_t rows = op.input_shape(kData).product() / depth_of(op);
  Convolution product{
      .input = op.input(kData, {1, 1, rows, depth_of(op)}),
      .output = op.output({1, 1, rows, codes[0]}),
      .weights = op.input(kCodes, {codes[0], 1, 1, codes[1]}).slice(3, 0, stored_depth(op)),
      .window = {{{1, 1, 1}, {rows, rows, 1}}},
      .sum = {.widening = Widening{.block = block, .scales = op.input(kScales), .zero = zero}}};
  if (is_packable(type)) product.packed = type;
  if (op.has_input(kBias)) product.sum.bias = op.input(kBias, {codes[0]});
  if (op.has_input(kZeros)) product.sum.widening->zeros = op.input(kZeros);
  convolve(op.builder(), product);
  activate_floats(op, product.output, op.activation());
}

}  // namespace

OpDef define_scaled_matmul() {
  return {.accepts = kFloat,
          .most_inputs = 5,
          .attributes = ScaledMatMulAttributes(),
          .check = check_scaled_matmul,
          .infer = infer_scaled_matmul,
          .lower = lower_scaled_matmul,
          .mixing = Mixing::last_axis};
}

}  // namespace tilesim
