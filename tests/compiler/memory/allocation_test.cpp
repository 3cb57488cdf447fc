#include "compiler/kernel/elementwise.h"
#include "tests/support/small_module.h"

namespace tilesim::test {
namespace {

std::string complaint(const std::function<void(Allocation&)>& damage) {
  SmallModule small;
  damage(small.allocation);
  return error_of<std::logic_error>(
      [&] { verify(small.allocation, small.kernels, small.settings); });
}

TEST(Allocation, IsPrintedWithAddressesAndLiveRanges) {
  SmallModule small;
  small.allocation.workspaces = {{Address(0x2000), Address(0x2100)}, {}};
  EXPECT_EQ(to_text(small.allocation, small.kernels), R"(scratchpad: 8,448 bytes
  address         bytes  live in      buffer
  0x00000000       6144  0 to 1       %2 'temporary'
  0x00002000        256  0            workspace
memory: 6,400 bytes
  address         bytes  live in      buffer
  0x00000040       6144  0 to 1       %0 'x'
  0x00001840        256  0 to 1       %1 'y'
constant: 8 bytes
  address         bytes  live in      buffer
  0x00000000          8  0 to 1       %3 'op0.numbers'
)");
}

TEST(Allocation, ReusesTheBytesOfABufferOnceItIsReleased) {
  const TensorType type{DataType::int8, {4096}};
  const SmallModule chain(type, type,
                          [](KernelBuilder& builder, BufferView x, const BufferView& y) {
                            BufferHandle latest;
                            for (int link = 0; link < 10; ++link) {
                              BufferHandle next = builder.in_memory("link", x.type, x.shape);
                              copy(builder, next.view, x);
                              latest = std::move(next);
                              x = latest.view;
                            }
                            copy(builder, y, x);
                          });
  EXPECT_NO_THROW(verify(chain.allocation, chain.kernels, chain.settings));
  EXPECT_EQ(chain.allocation.arena.size(), 4 * 4096);  // x, y and two links
}

TEST(AllocationVerifier, RefusesWhatOverlapsOrDoesNotFit) {
  EXPECT_EQ(complaint([](Allocation& a) { a.buffers[1] = a.buffers[0] + 6143; }),
            "buffer 1: it overlaps a buffer that is live");
  EXPECT_EQ(complaint([](Allocation& a) { a.workspaces[1] = {Address(6112), Address(7000)}; }),
            "the workspace of kernel 1: it overlaps a buffer that is live");
  EXPECT_EQ(complaint([](Allocation& a) { a.buffers[2] = Address(16384 - 6112); }),
            "buffer 2: it does not fit its memory");
  EXPECT_EQ(complaint([](Allocation& a) { a.buffers[2] += 1; }), "buffer 2: it is not aligned");
  EXPECT_EQ(complaint([](Allocation& a) { a.buffers[3] = a.arena.begin; }),
            "buffer 3: it is a constant within the arena");
}

}  // namespace
}  // namespace tilesim::test
