// The accelerator as a block of a SystemC platform. See docs/design/platform.md.

#pragma once

#include <tilesim/error.h>
#include <tilesim/machine.h>
#include <tilesim/registers.h>

#include <memory>
#include <systemc>
#include <tlm>

namespace tilesim::api {

/// Whether the accelerator goes around the bus where a target offers direct memory access. That is
/// faster, and hides contention.
enum class Dmi : bool { off, on };

/// How a run's bursts cross the socket `memory`. With `non_blocking` they take the four phases of
/// the base protocol, so a target can hold many and answer them in any order.
enum class Protocol : bool { blocking, non_blocking };

class Accelerator : public sc_core::sc_module {
 public:
  /// The registers of <tilesim/registers.h>, from address 0.
  tlm::tlm_target_socket<> registers{"registers"};
  tlm::tlm_initiator_socket<> memory{"memory"};
  /// High while an interrupt is both pending and enabled.
  sc_core::sc_out<bool> irq{"irq"};
  /// Active high.
  sc_core::sc_in<bool> reset{"reset"};

  /// Throws an Error if there is no such machine, or for DMI with the non-blocking protocol. Its
  /// `clock_mhz` sets the length of a cycle.
  explicit Accelerator(const sc_core::sc_module_name& name, const Machine& machine = {},
                       Dmi dmi = Dmi::off, Sanitize sanitize = Sanitize::on,
                       Protocol protocol = Protocol::blocking);
  ~Accelerator() override;

 private:
  std::unique_ptr<sc_core::sc_module> model_;
};

}  // namespace tilesim::api
