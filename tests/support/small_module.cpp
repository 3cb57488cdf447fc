#include "tests/support/small_module.h"

#include "compiler/codegen/generate.h"
#include "compiler/kernel/elementwise.h"
#include "compiler/kernel/vector_expression.h"

namespace tilesim::test {
namespace {

void sum_magnitudes(KernelBuilder& builder, const BufferView& x, const BufferView& y) {
  const BufferView magnitudes = builder.temporary(x.type, x.shape);
  map(builder, Instruction{.opcode = Opcode::vabs}, magnitudes, {x});
  VectorExpression sum(builder);
  const Value term = sum.read(magnitudes);
  sum.build_reduction(Instruction{.opcode = Opcode::vreduce}, y, term * sum.integer(3));
}

}  // namespace

SmallModule::SmallModule(const TensorType& input, const TensorType& output,
                         const Describe& describe, const Changes& changes)
    : settings(machine(changes)) {
  KernelBuilder builder(settings, /*compact=*/true);
  builder.begin_operator("main", "KERNEL");
  const BufferView x = builder.buffer("x", input.element, input.shape);
  const BufferView y = builder.buffer("y", output.element, output.shape);
  builder.declare_tensor({"x", "x", TensorRole::input, input}, x);
  builder.declare_tensor({"y", "y", TensorRole::output, output}, y);
  describe(builder, x, y);
  kernels = std::move(builder).finish();

  Failures failures;
  schedule = schedule_kernels(kernels, settings, /*fuse=*/false, failures);
  allocation = allocate(kernels, schedule, failures);
  EXPECT_TRUE(failures.empty());
}

SmallModule::SmallModule()
    : SmallModule({DataType::int8, {64, 96}}, {DataType::int32, {64, 1}}, sum_magnitudes,
                  {"scratchpad.size=16KiB"}) {}

void SmallModule::set_tiling(size_t kernel, KernelSchedule tiling, AddressRange workspace) {
  schedule.tilings.at(kernel) = std::move(tiling);
  schedule.groups.at(kernel).workspace = workspace;
}

Program SmallModule::program() const {
  Failures failures;
  std::optional<Program> program =
      generate_program(kernels, {schedule, allocation}, settings, {}, failures);
  return std::move(program).value();
}

}  // namespace tilesim::test
