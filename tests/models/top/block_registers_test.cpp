// The block as a target: its registers and its interrupt.

#include "tests/support/driving.h"

namespace tilesim::test {
namespace {

using sc_core::sc_time;
using sc_core::sc_time_stamp;
using ::testing::ElementsAre;

tlm::tlm_response_status access(TestPlatform& platform, tlm::tlm_command command, uint64_t address,
                                Bytes data, Bytes enables = {}, sc_time delay = {}) {
  tlm::tlm_generic_payload payload;
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(data.data());
  payload.set_data_length(data.size());
  payload.set_streaming_width(data.size());
  payload.set_byte_enable_ptr(enables.empty() ? nullptr : enables.data());
  payload.set_byte_enable_length(enables.size());
  platform.host.socket->b_transport(payload, delay);
  sc_core::wait(delay);
  return payload.get_response_status();
}

unsigned debug(TestPlatform& platform, tlm::tlm_command command, uint64_t address,
               std::vector<uint32_t>& words) {
  tlm::tlm_generic_payload payload;
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(reinterpret_cast<uint8_t*>(words.data()));
  payload.set_data_length(4 * words.size());
  return platform.host.socket->transport_dbg(payload);
}

TEST(ParameterBlock, ItsRegistersDescribeTheTensors) {
  TestPlatform platform;
  platform.run([&] {
    Driver& driver = platform.first;
    EXPECT_EQ(driver.get(TILESIM_REG_STATUS), 0);
    driver.install(program_of(R"(
      .output y, float32, [2, 3], address=0x140, strides=[-32, 4]
      .input a, int16, [5], address=0x10, fixed="0100020003000400ffff"
      .memory 1000
      halt)"),
                   kMemory);
    const auto words = [&](uint64_t offset, size_t count) {
      std::vector<uint32_t> values(count);
      EXPECT_EQ(debug(platform, tlm::TLM_READ_COMMAND, offset, values), 4 * count);
      return values;
    };
    EXPECT_THAT(words(0x00, 4), ElementsAre(0x4D495354, 1, 0, 0x200));
    EXPECT_THAT(words(0x28, 4), ElementsAre(0, 0x12, 1024, 0));
    EXPECT_THAT(words(0x50, 7), ElementsAre(1, 1, 0, 0x10, 10, 2, 1));
    EXPECT_EQ(driver.read_tensor(0), (Bytes{1, 0, 2, 0, 3, 0, 4, 0, 255, 255}));
    driver.set(TILESIM_REG_TENSOR, 1);
    EXPECT_THAT(words(0x5C, 4), ElementsAre(0x140, 24, 6, 2));
    EXPECT_THAT(words(0x80, 11), ElementsAre(2, 3, 0, 0, 0, 0, 0, 0, uint32_t(-32), 4, 0));
  });
}

TEST(ParameterBlock, RefusesAccessesThatItCannotHonour) {
  TestPlatform platform;
  platform.run([&] {
    using namespace tlm;  // NOLINT(google-build-using-namespace)
    const auto write = [&](uint64_t offset, const Bytes& data, const Bytes& enables = {}) {
      return access(platform, TLM_WRITE_COMMAND, offset, data, enables);
    };
    const Bytes nine = {9, 0, 0, 0};
    EXPECT_EQ(write(0x6C, nine), TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(write(0xC0, nine), TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(write(TILESIM_REG_MEMORY_BASE + 2, nine), TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(write(TILESIM_REG_MEMORY_BASE, {9, 0}), TLM_BURST_ERROR_RESPONSE);
    EXPECT_EQ(write(TILESIM_REG_MEMORY_BASE, nine, {255, 0}), TLM_BYTE_ENABLE_ERROR_RESPONSE);
    EXPECT_EQ(write(TILESIM_REG_CYCLES, nine), TLM_COMMAND_ERROR_RESPONSE);
    for (const uint64_t offset :
         {TILESIM_REG_COMMAND, TILESIM_REG_IRQ_ENABLE, TILESIM_REG_TENSOR}) {
      EXPECT_EQ(write(offset, nine), TLM_GENERIC_ERROR_RESPONSE);
    }
    EXPECT_EQ(write(TILESIM_REG_CYCLE_LIMIT, Bytes(8, 255)), TLM_GENERIC_ERROR_RESPONSE);
    EXPECT_EQ(platform.first.get_pair(TILESIM_REG_CYCLE_LIMIT), 0);
    EXPECT_EQ(write(TILESIM_REG_MEMORY_BASE, {1, 0, 0, 0, 2, 0, 0, 0}, {255}), TLM_OK_RESPONSE);
    EXPECT_EQ(platform.first.get_pair(TILESIM_REG_MEMORY_BASE), 0x2'0000'0001);

    platform.first.install(shapes_model(), kMemory);
    start_shapes(platform.first);
    EXPECT_EQ(write(TILESIM_REG_COMMAND, {TILESIM_COMMAND_LOAD, 0, 0, 0}),
              TLM_GENERIC_ERROR_RESPONSE);
    finish_shapes(platform.first);
  });
}

TEST(ParameterBlock, ADebuggerSetsRegistersButGivesNoCommand) {
  TestPlatform platform;
  platform.run([&] {
    std::vector<uint32_t> words = {TILESIM_COMMAND_RUN, 5, 6};
    EXPECT_EQ(debug(platform, tlm::TLM_WRITE_COMMAND, TILESIM_REG_COMMAND, words), 0);
    EXPECT_EQ(debug(platform, tlm::TLM_WRITE_COMMAND, TILESIM_REG_MEMORY_BASE, words), 8);
    EXPECT_EQ(sc_time_stamp(), sc_core::SC_ZERO_TIME);
    EXPECT_EQ(platform.first.get_pair(TILESIM_REG_MEMORY_BASE), 0x5'0000'0003);
    EXPECT_EQ(platform.first.get(TILESIM_REG_STATUS), 0);
  });
}

TEST(ParameterBlock, TheInterruptFollowsWhatIsPendingAndEnabled) {
  TestPlatform platform;
  platform.run([&] {
    Driver& driver = platform.first;
    const auto& irq = platform.first_slot.irq;
    driver.install(abs_kernel(), kMemory);
    driver.set(TILESIM_REG_IRQ_ENABLE, TILESIM_IRQ_FAULT);
    driver.start(TILESIM_COMMAND_RUN);
    while ((driver.get(TILESIM_REG_STATUS) & TILESIM_STATUS_BUSY) != 0) continue;
    EXPECT_EQ(driver.get(TILESIM_REG_IRQ_PENDING), TILESIM_IRQ_DONE);
    EXPECT_FALSE(irq.read());
    driver.set(TILESIM_REG_IRQ_ENABLE, TILESIM_IRQ_DONE);
    driver.set(TILESIM_REG_IRQ_PENDING, TILESIM_IRQ_FAULT);
    EXPECT_TRUE(irq.read());
    driver.set(TILESIM_REG_IRQ_PENDING, TILESIM_IRQ_DONE);
    EXPECT_FALSE(irq.read());
  });
}

TEST(ParameterBlock, ACommandFromAHostThatRunsAheadStartsAtTheHostsTime) {
  TestPlatform platform({"default", {"clock_mhz=100"}});
  platform.run([&] {
    platform.first.install(program_of("nop\nnop\nhalt"), kMemory);
    const sc_time start = ns(1e6);
    // The bus takes 2 ns.
    access(platform, tlm::TLM_WRITE_COMMAND, TILESIM_REG_COMMAND, {TILESIM_COMMAND_RUN, 0, 0, 0},
           {}, start - ns(2) - sc_time_stamp());
    sc_core::wait(platform.first_slot.irq.posedge_event());
    EXPECT_EQ(sc_time_stamp(), start + ns(3 * 10));
  });
}

}  // namespace
}  // namespace tilesim::test
