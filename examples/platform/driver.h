#pragma once

#include <tilesim/registers.h>

#include <stdexcept>
#include <string>
#include <tlm>
#include <vector>

/// What software does with one accelerator. It has only the bus and the interrupt, so each function
/// carries over to C on a model of a processor. They are for a SystemC thread.
class Driver {
 public:
  using Bytes = std::vector<uint8_t>;

  Driver(tlm::tlm_initiator_socket<>& bus, uint64_t registers, const sc_core::sc_signal<bool>& irq)
      : bus_(bus), registers_(registers), irq_(irq) {}

  /// Has the accelerator take a program file, and gives it the memory from `place` on.
  void install(Bytes program, uint64_t place) {
    if (get(TILESIM_REG_ID) != TILESIM_ID) throw std::runtime_error("no accelerator answers");
    set(TILESIM_REG_IRQ_ENABLE, TILESIM_IRQ_DONE | TILESIM_IRQ_FAULT);
    move(tlm::TLM_WRITE_COMMAND, place, program.data(), program.size());
    set_pair(TILESIM_REG_PROGRAM_ADDRESS, place);
    set(TILESIM_REG_PROGRAM_BYTES, program.size());
    start(TILESIM_COMMAND_LOAD);
    finish();
    set_pair(TILESIM_REG_MEMORY_BASE, place);  // the file is no longer needed
    start(TILESIM_COMMAND_PREPARE);
    finish();
  }

  /// These two take dense tensors. Inputs are numbered from 0, and outputs follow.
  void write_tensor(uint32_t index, Bytes elements) {
    const uint64_t address = choose_tensor(index);
    const uint32_t size = get(TILESIM_REG_TENSOR_BYTES);
    if (elements.size() < size) throw std::runtime_error("an input is too short");
    if (size > 0) move(tlm::TLM_WRITE_COMMAND, address, elements.data(), size);
  }
  Bytes read_tensor(uint32_t index) {
    const uint64_t address = choose_tensor(index);
    Bytes elements(get(TILESIM_REG_TENSOR_BYTES));
    if (!elements.empty()) move(tlm::TLM_READ_COMMAND, address, elements.data(), elements.size());
    return elements;
  }

  void start(uint32_t command) { set(TILESIM_REG_COMMAND, command); }

  /// Sleeps until the command has ended, and gives its fault or 0.
  uint32_t wait_for_end() {
    if (!irq_.read()) sc_core::wait(irq_.posedge_event());
    set(TILESIM_REG_IRQ_PENDING, get(TILESIM_REG_IRQ_PENDING));
    return get(TILESIM_REG_STATUS) & TILESIM_STATUS_FAULT_MASK;
  }
  void finish() {
    const uint32_t fault = wait_for_end();
    if (fault != 0) throw std::runtime_error("the accelerator has fault " + std::to_string(fault));
  }

  uint32_t get(uint64_t offset) {
    uint32_t value = 0;
    move(tlm::TLM_READ_COMMAND, registers_ + offset, &value, sizeof value);
    return value;
  }
  void set(uint64_t offset, uint32_t value) {
    move(tlm::TLM_WRITE_COMMAND, registers_ + offset, &value, sizeof value);
  }
  uint64_t get_pair(uint64_t offset) { return get(offset) | uint64_t{get(offset + 4)} << 32; }
  void set_pair(uint64_t offset, uint64_t value) {
    set(offset, static_cast<uint32_t>(value));
    set(offset + 4, value >> 32);
  }

  void move(tlm::tlm_command command, uint64_t address, void* data, unsigned length) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(static_cast<uint8_t*>(data));
    payload.set_data_length(length);
    payload.set_streaming_width(length);
    sc_core::sc_time delay;
    bus_->b_transport(payload, delay);
    sc_core::wait(delay);
    if (payload.is_response_error()) throw std::runtime_error(payload.get_response_string());
  }

 private:
  uint64_t choose_tensor(uint32_t index) {
    set(TILESIM_REG_TENSOR, index);
    return get_pair(TILESIM_REG_MEMORY_BASE) + get(TILESIM_REG_TENSOR_OFFSET);
  }

  tlm::tlm_initiator_socket<>& bus_;
  uint64_t registers_;
  const sc_core::sc_signal<bool>& irq_;
};
