// The block with TLM's non-blocking protocol, in front of a memory that reorders.

#include <tlm_utils/multi_passthrough_target_socket.h>

#include <list>

#include "tests/support/driving.h"

namespace tilesim::test {
namespace {

/// The paths through the base protocol that a target may take.
enum class Manner : uint8_t { four_phases, updated, skips_end_req, responds_at_once, completed };

/// It serves each request after a random time, and only then touches its bytes.
class ShufflingMemory : public sc_core::sc_module {
 public:
  using Payload = tlm::tlm_generic_payload;

  tlm_utils::multi_passthrough_target_socket<ShufflingMemory> socket{"socket"};
  uint64_t refuses_from = UINT64_MAX;
  int64_t overtaken = 0;
  std::list<const Payload*> held;

  ShufflingMemory(const sc_core::sc_module_name& name, Manner manner)
      : sc_module(name), manner_(manner) {
    socket.register_b_transport(this, &ShufflingMemory::b_transport);
    socket.register_nb_transport_fw(this, &ShufflingMemory::nb_transport);
  }

 private:
  void b_transport(int /*initiator*/, Payload& payload, sc_core::sc_time& /*delay*/) {
    const bool refuses = payload.get_address() >= refuses_from;
    payload.set_response_status(refuses ? tlm::TLM_ADDRESS_ERROR_RESPONSE : tlm::TLM_OK_RESPONSE);
    uint8_t* own = &bytes_.at(payload.get_address());
    if (payload.is_read()) std::copy_n(own, payload.get_data_length(), payload.get_data_ptr());
    if (payload.is_write()) std::copy_n(payload.get_data_ptr(), payload.get_data_length(), own);
  }

  tlm::tlm_sync_enum nb_transport(int from, Payload& payload, tlm::tlm_phase& phase,
                                  sc_core::sc_time& delay) {
    if (phase == tlm::END_RESP) return tlm::TLM_COMPLETED;
    EXPECT_TRUE(phase == tlm::BEGIN_REQ && payload.has_mm() &&
                payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE);
    EXPECT_GE(sc_core::sc_time_stamp() + delay, request_ends_);
    request_ends_ = sc_core::sc_time_stamp() + delay + ns(3);
    if (manner_ == Manner::completed || manner_ == Manner::responds_at_once) {
      b_transport(from, payload, delay += ns(3));
      phase = tlm::BEGIN_RESP;
      return manner_ == Manner::completed ? tlm::TLM_COMPLETED : tlm::TLM_UPDATED;
    }
    payload.acquire();
    held.push_back(&payload);
    sc_core::sc_spawn([this, from, &payload] { serve(from, payload); });
    if (manner_ != Manner::updated) return tlm::TLM_ACCEPTED;
    phase = tlm::END_REQ;
    delay += ns(3);
    return tlm::TLM_UPDATED;
  }

  void serve(int from, Payload& payload) {
    sc_core::sc_time none;
    const auto send = [&](tlm::tlm_phase phase) {
      socket[from]->nb_transport_bw(payload, phase, none);
    };
    wait(ns(3));
    if (manner_ == Manner::four_phases) send(tlm::END_REQ);
    wait(ns(static_cast<double>(random_.between(1, 200))));
    b_transport(from, payload, none);
    overtaken += held.front() != &payload ? 1 : 0;
    held.remove(&payload);
    send(tlm::BEGIN_RESP);
    payload.release();
  }

  Manner manner_;
  Bytes bytes_ = Bytes(1 << 20, 0xEE);
  Random random_{2};
  sc_core::sc_time request_ends_;
};

class NonBlockingPlatform : private SimulationContext {
 public:
  explicit NonBlockingPlatform(Manner manner, const Changes& changes = {})
      : memory("memory", manner),
        block_("block", {.settings = changes}, api::Dmi::off, api::Sanitize::on,
               api::Protocol::non_blocking) {
    host_.socket.bind(bus_.initiators);
    bus_.map(block_.registers, kRegisters, 0x1000);
    bus_.map(to_memory_.in, 0, 1 << 20);
    to_memory_.out.bind(memory.socket);
    block_.memory.bind(memory.socket);
    block_.irq.bind(irq_);
    block_.reset.bind(reset_);
  }
  ~NonBlockingPlatform() { end_threads(); }

  void run(const std::function<void(Driver&)>& software) {
    bool ended = false;
    sc_core::sc_spawn([&] {
      Driver driver(host_.socket, kRegisters, irq_);
      software(driver);
      ended = true;
      sc_core::sc_pause();
    });
    sc_core::sc_start(sc_core::sc_time(1, sc_core::SC_SEC));
    EXPECT_TRUE(ended);
    EXPECT_TRUE(memory.held.empty());
  }

  ShufflingMemory memory;

 private:
  static constexpr uint64_t kRegisters = 1 << 20;

  api::Accelerator block_;
  TestPlatform::Host host_{"host"};
  Bus bus_{"bus", 16, ns(2)};
  ProtocolChecker to_memory_{"to_memory"};
  sc_core::sc_signal<bool> irq_{"irq"};
  sc_core::sc_signal<bool> reset_{"reset"};
};

TEST(NonBlockingBlock, GivesTheSameBytesOnEachPathOfTheProtocol) {
  using enum Manner;
  const Changes changes = {"scratchpad.size=4KiB", "cores=2"};
  const Bytes program = shapes_model(changes);
  for (const Manner manner : {four_phases, updated, skips_end_req, responds_at_once, completed}) {
    NonBlockingPlatform platform(manner, changes);
    platform.run([&](Driver& driver) {
      driver.install(program, 0);
      run_shapes(driver);
    });
    EXPECT_EQ(platform.memory.overtaken > 0, manner == four_phases || manner == updated);
  }
}

TEST(NonBlockingBlock, TheLaterOfTwoTransfersToTheSameBytesWins) {
  NonBlockingPlatform platform(Manner::four_phases);
  platform.run([&](Driver& driver) {
    driver.install(program_of(R"(
      .output y, int8, [512]
      vfill 0, 1, [512]
      vfill 512, 2, [512]
      signal vector, store
      wait vector, store
      store y, 0, [512]
      store y, 512, [512]
      halt)"),
                   0);
    EXPECT_EQ(perform(driver, TILESIM_COMMAND_RUN), 0);
    EXPECT_EQ(driver.read_tensor(0), Bytes(512, 2));
  });
}

TEST(NonBlockingBlock, AnErrorResponseIsABusErrorAfterWhichItRunsAgain) {
  for (const char* code : {"load 0, 0, [4096]", "store 0, 0, [4096]", "load 0, 1984, [128]"}) {
    NonBlockingPlatform platform(Manner::four_phases);
    platform.run([&](Driver& driver) {
      driver.install(program_of(fmt::format(".data d\n.values int8, {}\n{}\nhalt",
                                            bracketed(Ints(4096, 0)), code)),
                     0);
      platform.memory.refuses_from = 2048;
      EXPECT_EQ(perform(driver, TILESIM_COMMAND_RUN), TILESIM_FAULT_BUS_ERROR) << code;
      EXPECT_GE(driver.get_pair(TILESIM_REG_FAULT_ADDRESS), 2048);
      platform.memory.refuses_from = UINT64_MAX;
      expect_abs_to_work(driver, 0);
    });
  }
}

TEST(NonBlockingBlock, DoesNotGoWithDmi) {
  const SimulationContext context;
  EXPECT_THROW(
      api::Accelerator("block", {}, api::Dmi::on, api::Sanitize::on, api::Protocol::non_blocking),
      api::Error);
}

}  // namespace
}  // namespace tilesim::test
