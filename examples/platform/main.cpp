// A host, a bus, a memory and two accelerators. They run one program, first one alone and then both
// at once. Usage: platform PROGRAM.tsp INPUT.npy... EXPECTED_OUTPUT.npy...

#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <tilesim/accelerator.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <fstream>
#include <iostream>

#include "bus.h"
#include "driver.h"
#include "memory.h"
#include "protocol_checker.h"

namespace {

using Bytes = Driver::Bytes;
using sc_core::SC_NS;
using sc_core::sc_time;

constexpr uint64_t kRegisters = 0x1000'0000;
constexpr uint64_t kRegistersSize = 0x1000;
constexpr uint64_t kMemory = 0x8'0000'0000;
constexpr uint64_t kMemoryEach = 32 << 20;

Bytes read_file(const char* path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(std::string("cannot read ") + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// The elements follow a header, whose length is in bytes 8 and 9.
Bytes read_npy(const char* path) {
  const Bytes file = read_file(path);
  const size_t header = 10 + file.at(8) + 256 * file.at(9);
  const std::string text(file.data(), file.data() + std::min(header, file.size()));
  if (header > file.size() || !text.starts_with("\x93NUMPY\1") ||
      text.find("'fortran_order': False") == std::string::npos ||
      text.find("'>") != std::string::npos) {
    throw std::runtime_error(std::string(path) +
                             " is no little-endian .npy of version 1 in C order");
  }
  return {file.data() + header, file.data() + file.size()};
}

/// An accelerator on the bus, with a checker on each of its sockets.
struct Slot : sc_core::sc_module {
  tilesim::api::Accelerator accelerator{"accelerator"};
  sc_core::sc_signal<bool> irq{"irq"};
  ProtocolChecker register_checker{"register_checker"};
  ProtocolChecker memory_checker{"memory_checker"};

  Slot(const sc_core::sc_module_name& name, Bus& bus, uint64_t registers,
       sc_core::sc_signal<bool>& reset)
      : sc_module(name) {
    bus.map(register_checker.in, registers, kRegistersSize);
    register_checker.out.bind(accelerator.registers);
    accelerator.memory.bind(memory_checker.in);
    memory_checker.out.bind(bus.initiators);
    accelerator.irq.bind(irq);
    accelerator.reset.bind(reset);
  }
};

class Platform : public sc_core::sc_module {
 public:
  Platform(const sc_core::sc_module_name& name, Bytes program, std::vector<Bytes> tensors)
      : sc_module(name), program_(std::move(program)), tensors_(std::move(tensors)) {
    host_.bind(bus_.initiators);
    bus_.map(memory_checker_.in, kMemory, 2 * kMemoryEach);
    memory_checker_.out.bind(memory_.socket);
    sc_core::sc_spawn([this] { run_host(); }, "software");
  }

  [[nodiscard]] bool passed() const { return passed_; }

 private:
  void run_host() {
    reset_.write(true);
    wait(sc_time(10, SC_NS));
    reset_.write(false);

    Driver first(host_, kRegisters, first_.irq);
    Driver second(host_, kRegisters + kRegistersSize, second_.irq);
    first.install(program_, kMemory);
    second.install(program_, kMemory + kMemoryEach);
    if (first.get(TILESIM_REG_INPUTS) + first.get(TILESIM_REG_OUTPUTS) != tensors_.size()) {
      throw std::runtime_error("give one .npy file for each input and each output");
    }
    const uint64_t alone = run_together("alone", {&first});
    const uint64_t together = run_together("together", {&first, &second});
    std::cout << memory_checker_.transactions() << " transactions with the memory were checked\n";
    passed_ = equal_ && together > alone;
  }

  /// Returns the cycles of the slowest.
  uint64_t run_together(const char* title, const std::vector<Driver*>& drivers) {
    for (Driver* driver : drivers) {
      const uint32_t inputs = driver->get(TILESIM_REG_INPUTS);
      for (uint32_t i = 0; i < inputs; ++i) driver->write_tensor(i, tensors_[i]);
    }
    for (Driver* driver : drivers) driver->start(TILESIM_COMMAND_RUN);
    for (Driver* driver : drivers) driver->finish();

    uint64_t slowest = 0;
    for (Driver* driver : drivers) {
      const uint64_t cycles = driver->get_pair(TILESIM_REG_CYCLES);
      const bool equal = outputs_are_equal(*driver);
      std::cout << title << ": " << cycles << " cycles, outputs " << (equal ? "equal" : "DIFFER")
                << '\n';
      slowest = std::max(slowest, cycles);
      equal_ = equal_ && equal;
    }
    return slowest;
  }

  /// Of a file that holds a batch, the first item counts.
  bool outputs_are_equal(Driver& driver) {
    for (uint32_t i = driver.get(TILESIM_REG_INPUTS); i < tensors_.size(); ++i) {
      const Bytes output = driver.read_tensor(i);
      if (std::ranges::mismatch(output, tensors_[i]).in1 != output.end()) return false;
    }
    return true;
  }

  Bytes program_;
  std::vector<Bytes> tensors_;
  bool equal_ = true;
  bool passed_ = false;

  // At the default machine's 500 MHz, this is its memory: 16 bytes a cycle, after 32 cycles.
  Bus bus_{"bus", 16, sc_time(2, SC_NS)};
  Memory memory_{"memory", 2 * kMemoryEach, sc_time(64, SC_NS)};
  ProtocolChecker memory_checker_{"memory_checker"};
  tlm_utils::simple_initiator_socket<Platform> host_{"host"};
  sc_core::sc_signal<bool> reset_{"reset"};
  Slot first_{"first", bus_, kRegisters, reset_};
  Slot second_{"second", bus_, kRegisters + kRegistersSize, reset_};
};

}  // namespace

int sc_main(int argc, char* argv[]) {
  if (argc < 2) {
    std::cerr << "Usage: platform PROGRAM.tsp INPUT.npy... EXPECTED_OUTPUT.npy...\n";
    return 2;
  }
  std::vector<Bytes> tensors;
  for (int i = 2; i < argc; ++i) tensors.push_back(read_npy(argv[i]));
  const Platform platform("platform", read_file(argv[1]), std::move(tensors));
  sc_core::sc_start();
  return platform.passed() ? 0 : 1;
}
