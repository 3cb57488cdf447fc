#include "compiler/import/onnx/dialect.h"

#include "compiler/graph/op_view.h"
#include "compiler/ops/support/image.h"
#include "isa/base/text.h"

namespace tilesim::onnx {
namespace {

Encodings accepts(OpKind kind) {
  switch (kind) {
    case OpKind::cast: return kPlain;
    case OpKind::reshape: return kUniform;
    default: return kEveryEncoding;
  }
}

/// A window must fit its image.
void check(const OpView& op) {
  if (!op.node().is({OpKind::conv_2d, OpKind::average_pool_2d, OpKind::max_pool_2d})) return;
  const Pair taps = op.node().kind == OpKind::conv_2d
                        ? Pair{input_image_shape(op, 1)[1], input_image_shape(op, 1)[2]}
                        : op.attributes<PoolAttributes>().window;
  for (const Slide& slide : window_of(op, taps)) {
    if (slide.output > 0 || slide.input == 0) continue;
    throw InputError(
        "a window of {} taps does not fit the input, {}; accepted: one position or more",
        slide.taps, bracketed(op.input_shape(0)));
  }
}

}  // namespace

const Dialect& dialect() {
  static constexpr Dialect kDialect{.name = "onnx",
                                    .qdq_groups = true,
                                    .channels_first = true,
                                    .accepts = accepts,
                                    .check = check};
  return kDialect;
}

}  // namespace tilesim::onnx
