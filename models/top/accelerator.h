#pragma once

#include "models/interfaces/clock.h"  // before the TLM headers, which need dynamic processes

#include <tlm_utils/simple_target_socket.h>

#include "isa/program/memory_image.h"
#include "models/interfaces/run_options.h"
#include "models/memory/initiator.h"
#include "models/top/register_file.h"

namespace tilesim {

class System;

/// A `System` as a block of a platform. It carries out the commands that a host writes to
/// its registers, one at a time (`docs/design/platform.md`).
///
/// It can be a guest in any simulation: it never stops the kernel, prints, or lets an exception
/// out of a process.
class Accelerator : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket_optional<Accelerator> registers{"registers"};
  tlm::tlm_initiator_socket<> memory{"memory"};
  sc_core::sc_out<bool> irq{"irq"};
  sc_core::sc_in<bool> reset{"reset"};

  /// Hears the message of each command that fails.
  std::function<void(const char*)> on_fault;
  /// Gives a listener for each run, which has to last until the next command.
  std::function<Listener*(const Program&, const Settings&, const RunOptions&)> before_run;
  /// Has the last word on whether a run has faulted.
  std::function<std::optional<Fault>(std::optional<Fault>)> after_run;

  Accelerator(const sc_core::sc_module_name& name, const Settings& settings, Clock clock,
              Transport transport);
  ~Accelerator() override;

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& payload);
  void before_access();
  void after_access();
  void accept_command();
  void return_to_reset();

  [[noreturn]] void serve();
  void perform(const RegisterFile& given);
  void load(const RegisterFile& given);
  void prepare(const Program& program);
  void run(const RegisterFile& given);
  /// Moves the whole window, one burst after another, unless a reset comes between.
  void transfer(bool is_write, int64_t size, const std::function<ByteSpan(int64_t, int64_t)>& part);
  void complete();

  Settings settings_;
  Clock clock_;
  RegisterFile file_;
  sc_core::sc_event file_changed_;
  std::unique_ptr<System> system_;

  /// The registers as they were when the next command was given.
  std::optional<RegisterFile> next_;
  /// Those of the latest run, which its units refer to.
  RunOptions options_;
  sc_core::sc_event commanded_;
  bool abandoned_ = false;
  std::exception_ptr failure_;

  std::optional<Program> loaded_;
  // Members, because SystemC does not unwind a thread that is waiting when the simulation ends.
  Bytes program_file_;
  std::optional<MemoryImage> image_;
};

}  // namespace tilesim
