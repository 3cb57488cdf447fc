#include "compiler/kernel/printer.h"
#include "tests/support/small_module.h"

namespace tilesim::test {
namespace {

/// What the verifier says of the small module after `damage`.
std::string complaint(const std::function<void(KernelModule&)>& damage) {
  KernelModule module = SmallModule().kernels;
  damage(module);
  return error_of<std::logic_error>([&] { verify(module); });
}

TEST(KernelForm, ArePrintedWithTheirLoopsMapsAndBodies) {
  EXPECT_EQ(to_text(SmallModule().kernels), R"(%0 = buffer 'x', 6,144 bytes
%2 = buffer 'temporary', 6,144 bytes
kernel 0: expression, of op0 KERNEL 'main'
  parallel i0 < 6144
  in0 input[i0]: int8[6144] at %0, strides [1]
  out0 output[i0]: int8[6144] at %2, strides [1]
  out0: int8 = vabs(in0)
%3 = constant 'op0.numbers', 8 bytes
%1 = buffer 'y', 256 bytes
kernel 1: expression, of op0 KERNEL 'main'
  parallel i0 < 64
  reduce i1 < 96
  in0 input[i0, i1]: int8[64, 96] at %2, strides [96, 1]
  in1 table[:]: int64[1] at %3, strides [8]
  out0 output[i0, :]: int32[64, 1] at %1, strides [4, 0]
  local0 scratch: int32[i0, i1]
  local1 partial: int32[i0] if split
  local0: int32 = vmul(in0, 3)
  out0: int32 = vreduce(local0)
input 'x': int8[64, 96] at %0
output 'y': int32[64, 1] at %1
)");
}

TEST(KernelForm, ThatPassTheVerifierComputeWhatTheySay) {
  const SmallModule small;
  EXPECT_NO_THROW(verify(small.kernels));
  const Array x = array_of(DataType::int8, {64, 96}, Ints(64 * 96, -5));
  EXPECT_EQ(values_of(run_program(small.program(), {x}).outputs.at(0)), Ints(64, 96 * 5 * 3));
}

TEST(KernelVerifier, RefusesLoopsAndMapsThatLeaveTheirBounds) {
  EXPECT_EQ(complaint([](KernelModule& m) { m.kernels[1].nest.inputs[0].map[1].offset = 1; }),
            "kernel 1: the map of input leaves axis 1");
  EXPECT_EQ(complaint([](KernelModule& m) { m.kernels[0].nest.inputs[0].view.offset = 1; }),
            "kernel 0: input does not lie within %0");
  EXPECT_EQ(complaint([](KernelModule& m) { m.kernels[1].nest.reduction = {}; }),
            "kernel 1: its bands do not hold each loop once");
  EXPECT_EQ(complaint([](KernelModule& m) {
              std::swap(m.kernels[1].nest.reduction, m.kernels[1].nest.parallel[0]);
            }),
            "kernel 1: an output follows a loop of the reduction");
}

TEST(KernelVerifier, RefusesAReadBeforeTheWrite) {
  EXPECT_EQ(complaint([](KernelModule& m) {
              m.kernels[0].nest.inputs[0].view = m.kernels[0].nest.outputs[0].view;
            }),
            "kernel 0: input reads %2 before it is written");
}

TEST(KernelVerifier, RefusesABodyThatReadsWhatNothingComputed) {
  EXPECT_EQ(complaint([](KernelModule& m) {
              std::get<ExpressionBody>(m.kernels[1].body).operations.clear();
            }),
            "kernel 1: its body does not fit its operands");
  EXPECT_EQ(complaint([](KernelModule& m) { m.kernels[0].body = IndexedBody{}; }),
            "kernel 0: its body does not fit its operands");
}

}  // namespace
}  // namespace tilesim::test
