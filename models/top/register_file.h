#pragma once

#include <tlm>

#include "isa/program/program.h"
#include "models/top/include/tilesim/registers.h"

namespace tilesim {

/// What a host sees of the accelerator. The initial values are those after a reset.
struct RegisterFile {
  // The host sets these.
  /// Zero again once the accelerator has seen it.
  uint32_t command = 0;
  uint32_t irq_enable = 0;
  uint32_t program_bytes = 0;
  uint64_t program_address = 0;
  uint64_t memory_base = 0;
  uint64_t cycle_limit = 0;
  uint32_t tensor = 0;

  // The accelerator sets these.
  bool busy = false;
  /// An access is under way, which may be that of a command that a reset has ended.
  bool on_the_bus = false;
  uint32_t irq_pending = 0;
  uint32_t fault = 0;
  uint32_t fault_word = 0;
  uint64_t fault_address = 0;
  uint64_t cycles = 0;
  const Program* program = nullptr;

  /// Empty where there is no register.
  [[nodiscard]] std::optional<uint32_t> read(uint64_t offset) const;
  /// What is refused changes nothing.
  tlm::tlm_response_status write(uint64_t offset, uint32_t value);

  /// Carries out a host's transaction, and gives its response.
  tlm::tlm_response_status transport(const tlm::tlm_generic_payload& payload);
  /// Moves whole registers up to the first that refuses, and gives their bytes. It leaves commands
  /// to real accesses.
  unsigned debug(const tlm::tlm_generic_payload& payload);
};

}  // namespace tilesim
