#include "compiler/kernel/elementwise.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

void lower_mul(OperatorContext& op) {
  if (!all_per_tensor(op, 2)) return lower_plain_binary(op, Opcode::vmul);

  const Quantization& a = op.input_type(0).quantization;
  const Quantization& b = op.input_type(1).quantization;
  const Numerics numerics(op);
  const BinaryBlock block{.src = {a.zero_point()},
                          .src2 = {b.zero_point()},
                          .output = numerics.output_stage(numerics.factor(a.scale(), b.scale()))};
  const std::vector<BufferView> inputs = {op.input(0), op.input(1)};
  map(op.builder(), {{.opcode = Opcode::vmul, .round = numerics.rounding()}, block}, op.output(),
      inputs);
}

}  // namespace

OpDef define_mul() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .check = check_binary,
          .infer = infer_broadcast,
          .lower = lower_mul,
          .grouping = Grouping::activated,
          .tflite = {"MUL", 8},
          .onnx = "Mul"};
}

}  // namespace tilesim
