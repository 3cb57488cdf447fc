#include "compiler/ops/image/pool.h"
#include "compiler/ops/op_def.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

/// Only with `ceil_mode` can a window reach past the padding.
Pair padding_end(const Sliding& sliding, const Window& window) {
  if (!sliding.ceil_mode || sliding.same_padding) return {INT32_MAX, INT32_MAX};
  return {window[0].input + sliding.pad_after[0], window[1].input + sliding.pad_after[1]};
}

void average_codes(OperatorContext& op, const Pooling& pooling) {
  const int64_t most_taps = pooling.window[0].taps * pooling.window[1].taps;
  if (most_taps > INT32_MAX) {
    throw InputError("the window has {} taps; accepted: up to {}", most_taps, INT32_MAX);
  }
  const Numerics numerics(op);
  const Quantization& from = op.input_type(0).quantization;
  const Instruction mean = numerics.summing(
      Opcode::vmean, Wide{most_taps} * largest_centred(op.input_type(0)), Rounding::away);
  // In an average of the codes themselves, a tie moves away from code 0.
  MeanBlock block{0, 1, numerics.clamp_stage()};
  if (!op.dialect().ignores_scales || pooling.padding_end) {
    block = {from.zero_point(), 1,
             numerics.output_stage(double{from.scale()} / op.output_type().quantization.scale())};
  }
  pool(op.builder(), pooling, {mean, block});
}

void lower_average_pool(OperatorContext& op) {
  Pooling pooling = pooling_of(op);
  if (op.attributes<PoolAttributes>().count_padding) {
    const Activation& limits = op.activation();
    pooling.padding_end = padding_end(op.attributes<PoolAttributes>().sliding, pooling.window);
    pooling.zero = stored_value(std::min(std::max(0.0F, limits.min), limits.max), op.output_type());
  }
  if (!is_float(pooling.input.type)) return average_codes(op, pooling);
  average_floats(op.builder(), pooling);
  activate_floats(op, pooling.output, finite_limits(op));
}

}  // namespace

OpDef define_average_pool_2d() {
  return {.accepts = kQuantized | kFloat,
          .attributes = PoolAttributes(),
          .check = check_pool,
          .infer = infer_pool,
          .lower = lower_average_pool,
          .grouping = Grouping::window,
          .mixing = Mixing::image,
          .tflite = {"AVERAGE_POOL_2D", 3}};
}

}  // namespace tilesim
