#pragma once

#include <cstdint>

namespace tilesim {

/// The values are the low byte of an instruction's first word. 0 is never an instruction, and
/// `kFirstUserOpcode` and those above it are left to users.
enum class Opcode : uint8_t {
  nop = 0x01,
  halt = 0x02,
  li = 0x03,
  addi = 0x04,
  add = 0x05,
  sub = 0x06,
  mul = 0x07,
  jump = 0x08,
  beq = 0x09,
  bne = 0x0A,
  blt = 0x0B,
  loop = 0x0C,
  segment = 0x0D,
  coreid = 0x0E,

  signal = 0x18,
  wait = 0x19,
  signal_core = 0x1A,
  wait_core = 0x1B,
  pload_near = 0x1C,
  pload_far = 0x1D,

  load = 0x20,
  store = 0x21,
  load_indexed = 0x22,
  store_indexed = 0x23,

  mconv = 0x30,
  mdepthwise = 0x31,
  mconv_scaled = 0x32,

  vfill = 0x40,
  vconvert = 0x41,
  vabs = 0x42,
  vclz = 0x43,
  vlookup = 0x44,
  vsign = 0x45,
  vround = 0x46,
  vsqrt = 0x47,
  vexp = 0x48,
  vlog = 0x49,
  vsin = 0x4A,
  vcos = 0x4B,

  vadd = 0x60,
  vsub = 0x61,
  vmul = 0x62,
  vdiv = 0x63,
  vmax = 0x64,
  vmin = 0x65,
  vshl = 0x66,
  vshr = 0x67,
  vscale = 0x68,
  vmac = 0x69,
  vcompare = 0x6A,
  vselect = 0x6B,

  vreduce = 0x80,
  vmean = 0x81,
};
inline constexpr uint8_t kFirstUserOpcode = 0xC0;

}  // namespace tilesim
