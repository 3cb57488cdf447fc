#include "compiler/import/tflite/dialect.h"

#include "compiler/ops/support/constraints.h"

namespace tilesim::tflite {
namespace {

/// The operators that are listed take more than TFLite has kernels for.
Encodings accepts(OpKind kind) {
  using enum OpKind;
  if (definition_of(kind).tflite.builtin.empty()) return 0;
  switch (kind) {
    case abs:
    case add:
    case arg_max:
    case arg_min:
    case div:
    case equal:
    case greater:
    case greater_equal:
    case less:
    case less_equal:
    case maximum:
    case mean:
    case minimum:
    case mul:
    case not_equal:
    case reduce_max:
    case reduce_min:
    case sub:
    case sum: return kQuantized | kPlain;
    case ceil:
    case cos:
    case floor:
    case pow:
    case round:
    case sin:
    case sqrt: return kFloat;
    case conv_2d:
    case depthwise_conv_2d:
    case exp:
    case fully_connected:
    case gelu:
    case leaky_relu:
    case log:
    case logistic:
    case max_pool_2d:
    case prelu:
    case softmax:
    case tanh:
    case transpose_conv: return kQuantized | kFloat;
    case dequantize: return kReal;
    case elu:
    case hard_swish:
    case log_softmax: return kQuantized8 | kFloat;
    case neg:
    case sign: return kPlain;
    case quantize: return kQuantized | kQuantized32 | kFloat;
    case transpose: return kUniform;
    default: return kEveryEncoding;
  }
}

/// Only the kernel for uint8, and that for a matrix with one scale, take a zero point for weights.
void check_quantized_weights(const OpView& op) {
  using enum DataType;
  const DataType input = op.input_type(0).element;
  const TensorType& weights = op.input_type(1);
  const bool of_matrices = op.node().is({OpKind::fully_connected, OpKind::batch_matmul});
  require_alike(op);
  if (of_matrices && input == int16) {
    require_scales("filter", weights, {int4, int8, int16});
  } else {
    require_scales("filter", weights, input == uint8 ? TypeSet{uint8} : TypeSet{int4, int8});
  }
  const std::vector<int64_t>& zeros = weights.quantization.zero_points;
  if (std::ranges::count(zeros, zeros[0]) != std::ssize(zeros)) {
    throw InputError("the filter's zero points differ; accepted: one for all channels");
  }
  if (zeros[0] == 0 || input == uint8 || (of_matrices && weights.quantization.per_tensor())) return;
  throw InputError("the filter's zero point is {}; accepted for int8: 0", zeros[0]);
}

void check_product(const OpView& op) {
  const TensorType& input = op.input_type(0);
  if (!input.quantization.scales.empty()) check_quantized_weights(op);
  if (is_8_bit(input.element) && op.has_input(2)) {
    require_type("the bias", op.input_type(2).element, {DataType::int32});
  }
}

/// Nothing is cropped, and a mirror reaches no farther than the data does.
void check_paddings(const OpView& op) {
  const Dims& shape = op.input_shape(0);
  const std::vector<int64_t> pads = op.integers(1);
  require_shape("paddings tensor", op.input_type(1), {std::ssize(shape), 2});
  const PadMode mode = op.attributes<PadAttributes>().mode;
  for (size_t i = 0; i < pads.size(); ++i) {
    const int64_t mirrored =
        std::max<int64_t>(shape[i / 2] - (mode == PadMode::reflect ? 1 : 0), 0);
    const int64_t most = mode == PadMode::constant ? kMaxTensorBytes : mirrored;
    if (pads[i] >= 0 && pads[i] <= most) continue;
    throw InputError("the paddings are {}; accepted: 0 to {} on axis {}", bracketed(pads), most,
                     i / 2);
  }
}

void check(const OpView& op) {
  const Node& node = op.node();
  if (definition_of(node.kind).grouping == Grouping::product) check_product(op);
  if (node.is({OpKind::pad, OpKind::padv2, OpKind::mirror_pad})) check_paddings(op);
  if (node.kind == OpKind::max_pool_2d && op.output_count() > 1) {
    throw InputError("it has 2 outputs; accepted: 1");
  }
}

bool is_newer(const OpView& op) {
  return op.node().is({OpKind::div, OpKind::not_equal, OpKind::prelu}) &&
         op.input_type(0).element == DataType::int16;
}

constexpr Dialect kIntegerArithmetic{.name = "tflite",
                                     .rounding = RoundingRule::fixed_point,
                                     .common_scale = CommonScale::of_inputs,
                                     .sum_width = SumWidth::of_bias,
                                     .has_runtime_variants = true,
                                     .integer_kernels = true,
                                     .float32_tables = true,
                                     .ignores_scales = true};

}  // namespace

/// The steps of an expansion round as the kernels do, and have none of their other limits.
const Dialect& dialect() {
  static constexpr Dialect kDialect = [] {
    Dialect kernels = kIntegerArithmetic;
    kernels.nan = NanRule::never_displaces;
    kernels.finite_results = kernels.one_element_type = true;
    kernels.accepts = accepts;
    kernels.check = check;
    kernels.is_newer = is_newer;
    kernels.of_expansions = &kIntegerArithmetic;
    return kernels;
  }();
  return kDialect;
}

}  // namespace tilesim::tflite
