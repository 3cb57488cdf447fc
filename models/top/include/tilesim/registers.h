// The registers of the accelerator in a virtual platform, for drivers in C or C++. Each has 32
// bits, little-endian; a pair has its low half first. See docs/design/platform.md.

#ifndef TILESIM_REGISTERS_H
#define TILESIM_REGISTERS_H

// NOLINTBEGIN(performance-enum-size,readability-enum-initial-value): this is C

/// Offsets in bytes.
enum {
  TILESIM_REG_ID = 0x00,
  TILESIM_REG_VERSION = 0x04,
  TILESIM_REG_COMMAND = 0x08,
  TILESIM_REG_STATUS = 0x0C,
  TILESIM_REG_IRQ_ENABLE = 0x10,
  TILESIM_REG_IRQ_PENDING = 0x14,
  TILESIM_REG_FAULT_WORD = 0x18,
  TILESIM_REG_PROGRAM_BYTES = 0x1C,
  TILESIM_REG_PROGRAM_ADDRESS = 0x20,  // a pair, like the five after it
  TILESIM_REG_MEMORY_BASE = 0x28,
  TILESIM_REG_MEMORY_BYTES = 0x30,
  TILESIM_REG_CYCLE_LIMIT = 0x38,
  TILESIM_REG_CYCLES = 0x40,
  TILESIM_REG_FAULT_ADDRESS = 0x48,
  TILESIM_REG_INPUTS = 0x50,
  TILESIM_REG_OUTPUTS = 0x54,
  TILESIM_REG_TENSOR = 0x58,
  TILESIM_REG_TENSOR_OFFSET = 0x5C,
  TILESIM_REG_TENSOR_BYTES = 0x60,
  TILESIM_REG_TENSOR_TYPE = 0x64,
  TILESIM_REG_TENSOR_RANK = 0x68,
  TILESIM_REG_TENSOR_SHAPE = 0x80,    // one for each axis, and room for eight
  TILESIM_REG_TENSOR_STRIDES = 0xA0,  // likewise
};

/// "TSIM" in memory.
enum { TILESIM_ID = 0x4D495354 };

enum {
  TILESIM_COMMAND_LOAD = 1,
  TILESIM_COMMAND_PREPARE = 2,
  TILESIM_COMMAND_RUN = 3,
  TILESIM_COMMAND_RESET = 4,
};

/// STATUS holds a fault or 0 in its low byte, and flags above.
enum {
  TILESIM_STATUS_FAULT_MASK = 0xFF,
  TILESIM_STATUS_BUSY = 0x100,
  TILESIM_STATUS_LOADED = 0x200,
};

enum {
  TILESIM_FAULT_ILLEGAL_INSTRUCTION = 1,
  TILESIM_FAULT_BAD_ADDRESS = 2,
  TILESIM_FAULT_BAD_OPERAND = 3,
  TILESIM_FAULT_OVERFLOW = 4,
  TILESIM_FAULT_DEADLOCK = 5,
  TILESIM_FAULT_LIMIT = 6,
  TILESIM_FAULT_BUS_ERROR = 7,
  TILESIM_FAULT_BAD_PROGRAM = 8,
  TILESIM_FAULT_INTERNAL = 9,
  TILESIM_FAULT_FINDING = 10,
};

/// The bits of IRQ_ENABLE and IRQ_PENDING.
enum { TILESIM_IRQ_DONE = 1, TILESIM_IRQ_FAULT = 2 };

// NOLINTEND(performance-enum-size,readability-enum-initial-value)

#endif
