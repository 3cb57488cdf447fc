#include "compiler/kernel/elementwise.h"
#include "tests/support/small_module.h"

namespace tilesim::test {
namespace {

/// After buffer `id` has been moved.
std::string complaint(BufferId id, int64_t address) {
  SmallModule small;
  AddressRange& range =
      std::ranges::find(small.allocation.placements, id, &Placement::buffer)->range;
  range = {Address(address), Address(address + range.size())};
  return error_of<std::logic_error>(
      [&] { verify(small.allocation, small.schedule, small.settings); });
}

TEST(Allocation, IsPrintedWithAddressesAndLiveRanges) {
  SmallModule small;
  small.schedule.groups[0].workspace = {Address(0x2000), Address(0x2100)};
  small.schedule.groups[1].workspace = {};
  EXPECT_EQ(to_text(small.allocation, small.schedule, small.kernels), R"(scratchpad: 8,448 bytes
  address         bytes  live in      buffer
  0x000000e0       6144  0 to 1       %2 'temporary'
  0x00002000        256  0            workspace
memory: 6,400 bytes
  address         bytes  live in      buffer
  0x00000040       6144  0 to 1       %0 'x'
  0x00001840        256  1            %1 'y'
constant: 8 bytes
  address         bytes  live in      buffer
  0x00000000          8  0 to 1       %3 'op0.numbers'
)");
}

TEST(Allocation, ReusesTheBytesOfABufferAfterItsLastUse) {
  const TensorType type{DataType::int8, {4096}};
  const SmallModule chain(type, type,
                          [](KernelBuilder& builder, BufferView x, const BufferView& y) {
                            for (int link = 0; link < 10; ++link) {
                              const BufferView next = builder.buffer("link", x.type, x.shape);
                              copy(builder, next, x);
                              x = next;
                            }
                            copy(builder, y, x);
                          },
                          {"scratchpad.size=2KiB"});
  EXPECT_NO_THROW(verify(chain.allocation, chain.schedule, chain.settings));
  EXPECT_EQ(chain.allocation.arena.size(), 3 * 4096);  // x, and two links or the last and y
  EXPECT_EQ(chain.allocation.memory_in_use(11).front(), 2 * 4096);
  EXPECT_EQ(chain.allocation.memory_in_use(11).back(), 3 * 4096);
}

TEST(AllocationVerifier, RefusesWhatOverlapsOrDoesNotFit) {
  EXPECT_EQ(complaint(1, 64 + 6143), "buffer 1: it overlaps a buffer that is live");
  EXPECT_EQ(complaint(2, 16384 - 6112), "buffer 2: it does not fit its memory");
  EXPECT_EQ(complaint(2, 1), "buffer 2: it is not aligned");
  EXPECT_EQ(complaint(3, 64), "buffer 3: it is a constant within the arena");

  SmallModule small;
  small.schedule.groups[1].workspace = {Address(6112), Address(7000)};
  EXPECT_EQ(
      error_of<std::logic_error>([&] { verify(small.allocation, small.schedule, small.settings); }),
      "the workspace of group 1: it overlaps a buffer that is live");
}

}  // namespace
}  // namespace tilesim::test
