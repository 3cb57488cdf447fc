#pragma once

// A small platform around the public block, made of the example's parts.

#include "sim/runtime/simulation_context.h"  // before the TLM headers, which need dynamic processes

#include <tilesim/accelerator.h>
#include <tlm_utils/simple_initiator_socket.h>

#include "examples/platform/bus.h"
#include "examples/platform/driver.h"
#include "examples/platform/memory.h"
#include "examples/platform/protocol_checker.h"
#include "isa/assembly/assembler.h"
#include "isa/program/program_file.h"
#include "tests/support/common.h"

namespace tilesim::test {

inline sc_core::sc_time ns(double count) { return {count, sc_core::SC_NS}; }

/// A memory whose manners a test chooses.
class TestMemory : public Memory {
 public:
  TestMemory(const sc_core::sc_module_name& name, size_t size) : Memory(name, size, ns(64)) {
    using Grant = bool (Memory::*)(tlm::tlm_generic_payload&, tlm::tlm_dmi&);
    socket.register_get_direct_mem_ptr(this, static_cast<Grant>(&TestMemory::grant));
  }

  using Memory::bytes;

  /// Called before each access, which it may hold up or throw out of.
  std::function<void(sc_core::sc_time& delay)> before_access;
  /// The bytes that each DMI grant covers, or 0 for none.
  uint64_t page = 0;
  int64_t accesses = 0;

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override {
    if (before_access) before_access(delay);
    Memory::b_transport(payload, delay);
    payload.set_dmi_allowed(page > 0);
    ++accesses;
  }

  bool grant(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
    if (page == 0) return false;
    const uint64_t first = payload.get_address() / page * page;
    dmi.set_dmi_ptr(&bytes().at(first));
    dmi.set_start_address(first);
    dmi.set_end_address(first + page - 1);
    dmi.allow_read_write();
    dmi.set_read_latency(ns(1));
    dmi.set_write_latency(ns(1));
    return true;
  }
};

class TestPlatform : private SimulationContext {
 public:
  static constexpr uint64_t kMemory = 0x12'0000'0000;
  static constexpr uint64_t kMemorySize = 1 << 20;

  struct Slot : sc_core::sc_module {
    api::Accelerator block;
    sc_core::sc_signal<bool> irq{"irq"};
    sc_core::sc_signal<bool> reset{"reset"};
    ProtocolChecker before{"before"};
    ProtocolChecker behind{"behind"};

    Slot(const sc_core::sc_module_name& name, Bus& bus, uint64_t registers,
         const api::Machine& machine, api::Dmi dmi, api::Sanitize sanitize = api::Sanitize::on)
        : sc_module(name), block("block", machine, dmi, sanitize) {
      bus.map(before.in, registers, 0x1000);
      before.out.bind(block.registers);
      block.memory.bind(behind.in);
      behind.out.bind(bus.initiators);
      block.irq.bind(irq);
      block.reset.bind(reset);
    }
  };

  explicit TestPlatform(const api::Machine& one = {}, const api::Machine& other = {},
                        api::Dmi dmi = api::Dmi::off, api::Sanitize second = api::Sanitize::off)
      : first_slot("first", bus, 0, one, dmi, api::Sanitize::off),
        second_slot("second", bus, 0x1000, other, dmi, second) {
    host.socket.bind(bus.initiators);
    bus.map(checker.in, kMemory, kMemorySize);
    checker.out.bind(memory.socket);
    reports.clear();
    sc_core::sc_report_handler::set_handler([](const sc_core::sc_report& report, const auto&) {
      if (report.get_severity() >= sc_core::SC_ERROR) ADD_FAILURE() << report.what();
      reports.push_back(fmt::format("{}: {}", report.get_msg_type(), report.get_msg()));
    });
  }
  ~TestPlatform() {
    end_threads();
    sc_core::sc_report_handler::set_handler(sc_core::sc_report_handler::default_handler);
  }

  /// Simulates with `software` as the host's thread, which must come to its end.
  void run(const std::function<void()>& software) {
    sc_core::sc_spawn([&] {
      software();
      ended = true;
      sc_core::sc_pause();
    });
    sc_core::sc_start(sc_core::sc_time(1, sc_core::SC_SEC));
    EXPECT_TRUE(ended);
  }

  struct Host : sc_core::sc_module {
    tlm_utils::simple_initiator_socket<Host> socket{"socket"};
    explicit Host(const sc_core::sc_module_name& name) : sc_module(name) {}
  };

  static inline std::vector<std::string> reports;

  bool ended = false;
  Host host{"host"};
  Bus bus{"bus", 16, ns(2)};
  TestMemory memory{"memory", kMemorySize};
  ProtocolChecker checker{"checker"};
  Slot first_slot;
  Slot second_slot;
  Driver first{host.socket, 0, first_slot.irq};
  Driver second{host.socket, 0x1000, second_slot.irq};
};

}  // namespace tilesim::test
