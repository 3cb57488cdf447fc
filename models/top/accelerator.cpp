#include "models/top/accelerator.h"

#include "isa/program/checks.h"
#include "isa/program/program_file.h"
#include "models/top/system.h"

namespace tilesim {
namespace {

template <class Action, class Trigger>
void spawn_method(const char* name, Trigger& trigger, Action action) {
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.set_sensitivity(&trigger);
  sc_core::sc_spawn(action, name, &options);
}

/// The inputs are zeros, but for those that the program has fixed.
MemoryImage initial_memory(const Program& program) {
  std::vector<Bytes> inputs;
  for (const TensorDecl* input : program.tensors_with(TensorRole::input)) {
    inputs.push_back(input->fixed ? *input->fixed : Bytes(input->type.bytes()));
  }
  return {program, std::vector<ByteView>(inputs.begin(), inputs.end())};
}

uint32_t fault_code(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error) != nullptr) return TILESIM_FAULT_BAD_PROGRAM;
  const auto* fault = dynamic_cast<const Fault*>(&error);
  if (fault == nullptr) return TILESIM_FAULT_INTERNAL;
  switch (fault->kind()) {
    case Fault::Kind::illegal_instruction: return TILESIM_FAULT_ILLEGAL_INSTRUCTION;
    case Fault::Kind::bad_address: return TILESIM_FAULT_BAD_ADDRESS;
    case Fault::Kind::bad_operand: return TILESIM_FAULT_BAD_OPERAND;
    case Fault::Kind::overflow: return TILESIM_FAULT_OVERFLOW;
    case Fault::Kind::deadlock: return TILESIM_FAULT_DEADLOCK;
    case Fault::Kind::limit: return TILESIM_FAULT_LIMIT;
    case Fault::Kind::bus_error: return TILESIM_FAULT_BUS_ERROR;
    case Fault::Kind::finding: return TILESIM_FAULT_FINDING;
    default: return TILESIM_FAULT_INTERNAL;
  }
}

}  // namespace

Accelerator::Accelerator(const sc_core::sc_module_name& name, const Settings& settings, Clock clock,
                         Transport transport)
    : sc_module(name),
      settings_(settings),
      clock_(clock),
      system_(std::make_unique<System>("system", settings, standard_core(), clock, transport)) {
  system_->memory.bind(memory);
  registers.register_b_transport(this, &Accelerator::b_transport);
  registers.register_transport_dbg(this, &Accelerator::transport_dbg);
  sc_core::sc_spawn([this] { serve(); }, "commands");
  spawn_method("drive_irq", file_changed_,
               [this] { irq.write((file_.irq_pending & file_.irq_enable) != 0); });
  spawn_method("watch_reset", reset, [this] {
    if (reset.read()) return_to_reset();
  });
}

Accelerator::~Accelerator() = default;

// The host's side

void Accelerator::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  // A host that runs ahead is made to catch up first. The access then takes a cycle, so polling
  // lets time pass, and the interrupt has settled when it returns.
  sc_core::wait(std::exchange(delay, sc_core::SC_ZERO_TIME));
  before_access();
  payload.set_response_status(file_.transport(payload));
  after_access();
  sc_core::wait(clock_.time(Cycles(1)));
}

unsigned Accelerator::transport_dbg(tlm::tlm_generic_payload& payload) {
  before_access();
  const unsigned moved = file_.debug(payload);
  if (payload.is_write()) after_access();
  return moved;
}

void Accelerator::before_access() {
  file_.on_the_bus = system_->initiator().busy();
  if (!system_->controller().ended()) file_.cycles = system_->controller().elapsed().count;
}

void Accelerator::after_access() {
  // Ports cannot be read until they are bound, and a debugger may come earlier.
  const bool held = sc_core::sc_start_of_simulation_invoked() && reset.read();
  if (held || file_.command == TILESIM_COMMAND_RESET) return return_to_reset();
  file_changed_.notify(sc_core::SC_ZERO_TIME);
  if (file_.command != 0) accept_command();
}

void Accelerator::accept_command() {
  next_ = file_;
  if (file_.command == TILESIM_COMMAND_LOAD) file_.program = nullptr;
  if (file_.command == TILESIM_COMMAND_RUN) file_.cycles = 0;
  file_.command = file_.fault = file_.fault_word = file_.fault_address = 0;
  file_.busy = true;
  commanded_.notify(sc_core::SC_ZERO_TIME);
}

void Accelerator::return_to_reset() {
  file_ = {};
  file_changed_.notify(sc_core::SC_ZERO_TIME);
  next_.reset();
  abandoned_ = true;
  system_->controller().finish();
}

// The commands

void Accelerator::serve() {
  while (true) {
    while (!next_) sc_core::wait(commanded_);
    abandoned_ = false;
    failure_ = nullptr;
    try {
      perform(*std::exchange(next_, std::nullopt));
    } catch (const sc_core::sc_unwind_exception&) {
      throw;
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (!abandoned_) complete();
  }
}

void Accelerator::perform(const RegisterFile& given) {
  system_->stop();
  system_->initiator().set_window(0, 0);
  if (given.command == TILESIM_COMMAND_LOAD) return load(given);
  if (given.program == nullptr) throw InputError("no program is loaded");
  if (given.command == TILESIM_COMMAND_RUN) return run(given);
  system_->initiator().set_window(given.memory_base, given.program->memory_bytes);
  prepare(*given.program);
}

void Accelerator::load(const RegisterFile& given) {
  system_->initiator().set_window(given.program_address, given.program_bytes);
  program_file_.clear();
  transfer(false, given.program_bytes, [this](int64_t at, int64_t bytes) {
    program_file_.resize(at + bytes);  // bit by bit, since the size may be nonsense
    return std::span(program_file_).last(bytes);
  });
  if (abandoned_) return;
  with_context(fmt::format("the program at {:#x}", given.program_address), [&] {
    loaded_ = load_program(std::exchange(program_file_, {}));
    settings_.numerics = loaded_->settings.numerics;  // they belong to a program
    with_context("it does not fit the machine", [&] { check_fit(*loaded_, settings_); });
  });
  file_.program = &*loaded_;
  file_.tensor = 0;
}

void Accelerator::prepare(const Program& program) {
  image_ = initial_memory(program);
  transfer(true, program.memory_bytes,
           [this](int64_t at, int64_t bytes) { return image_->bytes().subspan(at, bytes); });
  image_.reset();
}

void Accelerator::transfer(bool is_write, int64_t size,
                           const std::function<ByteSpan(int64_t, int64_t)>& part) {
  const int64_t burst = settings_.dma.burst_bytes;
  for (int64_t at = 0; at < size && !abandoned_; at += burst) {
    sc_core::sc_time delay;
    if (!system_->initiator().transport(is_write, Address(at), part(at, std::min(burst, size - at)),
                                        delay)) {
      throw system_->initiator().refusal(is_write, Address(at));
    }
    sc_core::wait(std::max(delay, clock_.time(Cycles(1))));
  }
}

void Accelerator::run(const RegisterFile& given) {
  options_ = {};
  if (given.cycle_limit != 0) {
    options_.max_cycles = Cycles(static_cast<int64_t>(given.cycle_limit));
    options_.max_instructions = INT64_MAX;
  }
  if (before_run) options_.listeners.push_back(before_run(*given.program, settings_, options_));
  system_->run(*given.program, options_, given.memory_base);
  if (abandoned_) return;
  const RunController& controller = system_->controller();
  file_.cycles = controller.elapsed().count;
  file_.fault_word = controller.fault_word();
  failure_ = controller.failure();
  if (!after_run) return;
  std::optional<Fault> fault;
  try {
    if (failure_) std::rethrow_exception(failure_);
  } catch (const Fault& thrown) {
    fault = thrown;
  }
  fault = after_run(std::move(fault));
  if (fault) failure_ = std::make_exception_ptr(*fault);
}

void Accelerator::complete() {
  file_.busy = false;
  file_.irq_pending |= failure_ ? TILESIM_IRQ_FAULT : TILESIM_IRQ_DONE;
  file_changed_.notify(sc_core::SC_ZERO_TIME);
  if (!failure_) return;
  file_.fault = TILESIM_FAULT_INTERNAL;
  try {
    std::rethrow_exception(failure_);
  } catch (const std::exception& error) {
    file_.fault = fault_code(error);
    if (file_.fault == TILESIM_FAULT_BUS_ERROR)
      file_.fault_address = *system_->initiator().failed_address();
    if (on_fault) on_fault(error.what());
  } catch (...) {
    if (on_fault) on_fault("an exception of an unknown type");
  }
}

}  // namespace tilesim
