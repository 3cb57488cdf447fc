#include "models/memory/bus_interface.h"

#include <tlm_utils/simple_target_socket.h>

#include "tests/support/module_bench.h"
#include "tests/support/open_row_memory.h"

namespace tilesim::test {
namespace {

/// Answers each burst after 10 cycles, or grants DMI with a timing.
struct StubTarget : sc_core::sc_module {
  explicit StubTarget(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &StubTarget::b_transport);
    socket.register_get_direct_mem_ptr(this, &StubTarget::grant);
  }

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    bursts.push_back(fmt::format("{}: {}+{}", cycle() + bench_clock().cycles(delay).count,
                                 payload.get_address(), payload.get_data_length()));
    if (payload.is_write()) {
      std::copy_n(payload.get_data_ptr(), payload.get_data_length(), &bytes[payload.get_address()]);
    }
    delay += bench_clock().time(Cycles(10));
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }
  bool grant(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
    payload.get_extension<TimingRequest>()->timing = timing;
    dmi.set_dmi_ptr(bytes.data());
    dmi.allow_read_write();
    return timing != nullptr;
  }

  tlm_utils::simple_target_socket<StubTarget> socket{"socket"};
  Bytes bytes = Bytes(4096);
  MemoryTiming* timing = nullptr;
  Lines bursts;
};

/// A unit on one of the bus's ports.
struct Requester : TransferListener {
  explicit Requester(MemoryInterface& port) : memory(port) {}

  /// The first request goes out in the next cycle.
  void transfer(int64_t address, int64_t bytes, bool is_write = false) {
    tile = Tile::dense(Space::memory, Address(address), DataType::uint8, {bytes});
    writes = is_write;
    const std::optional<Cycles> end = memory.transfer({.tile = tile,
                                                       .elements = ByteSpan(buffer).first(bytes),
                                                       .is_write = is_write,
                                                       .first_request = Cycles(cycle() + 1)},
                                                      *this);
    returned.push_back(cycle());
    if (end) on_transfer_end(*end);
  }
  void on_transfer_end(Cycles end) override {
    EXPECT_LE(cycle(), end.count);
    ends.push_back(end.count);
    if (writes) memory.commit(tile, end, buffer);
  }

  MemoryInterface& memory;
  Bytes buffer = Bytes(256, 7);
  Tile tile;
  bool writes = false;
  Ints returned;
  Ints ends;
};

struct BusInterfaceBench : testing::Test, Bench {
  BusInterfaceBench() {
    bus.status.bind(status);
    bus.socket.bind(target.socket);
    bus.initiator().set_window(0, std::ssize(target.bytes));
    at(0, [this] {
      bus.reset();
      bus.arbitrate();
    });
  }

  StubTarget target{"target"};
  BusInterface bus{"bus", machine({"dma.requests_in_flight=2"}), bench_clock(), {.use_dmi = true}};
  Requester first{bus.add_client()};
  Requester second{bus.add_client()};
  OpenRowMemory open_row;
};

TEST_F(BusInterfaceBench, BurstsGoInOrderOfTimeAndTheFirstClientWinsATie) {
  at(1, [&] { second.transfer(1000, 70); });
  at(2, [&] { first.transfer(0, 130); });
  run();
  // The first client's third burst waits for the answer to its first.
  EXPECT_EQ(target.bursts, (Lines{"2: 1000+64", "3: 0+64", "3: 1064+6", "4: 64+64", "13: 128+2"}));
  EXPECT_EQ((Ints{first.returned.at(0), first.ends.at(0)}), (Ints{13, 23}));
  EXPECT_EQ((Ints{second.returned.at(0), second.ends.at(0)}), (Ints{3, 13}));
}

TEST_F(BusInterfaceBench, ADirectStoreBecomesVisibleWhenItEnds) {
  FixedLatency timing({program, machine()});
  target.timing = &timing;
  Ints seen;
  at(1, [&] { first.transfer(0, 64, /*is_write=*/true); });
  for (const int64_t moment : {37, 38}) {
    at(moment, [&] {
      bus.flush();
      seen.push_back(target.bytes[63]);
    });
  }
  run();
  EXPECT_EQ(first.ends, Ints{2 + 32 + 4});
  EXPECT_EQ(seen, (Ints{0, 7}));
  EXPECT_EQ(target.bursts, Lines{});
}

TEST_F(BusInterfaceBench, ALaterBurstOvertakesInAMemoryThatReorders) {
  target.timing = &open_row;
  at(1, [&] { first.transfer(0, 64); });      // opens row 0 in 2-12
  at(2, [&] { second.transfer(1024, 64); });  // opens row 1 in 14-24
  at(8, [&] { first.transfer(64, 64); });     // hits row 0 in 12-14
  run();
  EXPECT_EQ(first.returned, (Ints{2, 9}));
  EXPECT_EQ(first.ends, (Ints{12, 14}));
  EXPECT_EQ(second.ends, Ints{24});
  EXPECT_EQ(status.activities, 0);
}

TEST_F(BusInterfaceBench, OneClientsTransfersEndInOrderThoughTheirBurstsDoNot) {
  target.timing = &open_row;
  at(1, [&] { first.transfer(0, 64); });  // 2-12
  at(2, [&] {
    second.transfer(1024, 64);  // 14-24
    second.transfer(64, 64);    // 12-14
    second.transfer(1088, 64);  // takes the first one's place in the window: 24-26
  });
  run();
  EXPECT_EQ(second.returned, (Ints{3, 4, 24}));
  EXPECT_EQ(second.ends, (Ints{24, 24, 26}));
}

TEST_F(BusInterfaceBench, AStoreInFlightSurvivesTheLossOfDirectAccess) {
  target.timing = &open_row;
  at(1, [&] { first.transfer(0, 64, /*is_write=*/true); });
  at(5, [&] { target.socket->invalidate_direct_mem_ptr(0, 4095); });
  at(20, [&] { second.transfer(0, 8); });
  run();
  EXPECT_EQ(first.ends, Ints{12});
  EXPECT_EQ(target.bytes[63], 7);
  EXPECT_EQ(target.bursts, Lines{"21: 0+8"});
}

TEST_F(BusInterfaceBench, ABurstOutsideTheWindowFaultsInTheCycleOfItsRequest) {
  std::string fault;
  at(1, [&] {
    fault = error_of<Fault>([&] { first.transfer(4096 - 64, 65); });
    EXPECT_EQ(cycle(), 3);
  });
  run();
  EXPECT_THAT(fault, HasSubstr("refused a read at 0x1000"));
}

}  // namespace
}  // namespace tilesim::test
