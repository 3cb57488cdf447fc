#include <cmath>

#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/function.h"

namespace tilesim {
namespace {

void lower_sin(OperatorContext& op) {
  lower_function(
      op, [](auto x) { return std::sin(x); }, [](Value x) { return unary(Opcode::vsin, x); });
}

void lower_cos(OperatorContext& op) {
  lower_function(
      op, [](auto x) { return std::cos(x); }, [](Value x) { return unary(Opcode::vcos, x); });
}

}  // namespace

OpDef define_sin() {
  return {.accepts = kReal,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_sin,
          .grouping = Grouping::any,
          .tflite = {"SIN", 2},
          .onnx = "Sin"};
}

OpDef define_cos() {
  return {.accepts = kReal,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_cos,
          .grouping = Grouping::any,
          .tflite = {"COS", 2},
          .onnx = "Cos"};
}

}  // namespace tilesim
