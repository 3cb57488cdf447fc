#pragma once

// The DRAM devices that `memory.device` names. `docs/design/memory.md` gives the sources.

#include <array>
#include <cstdint>
#include <string_view>

namespace tilesim {

/// One rank on each channel. Times are in cycles of the device's own clock, under JEDEC's names.
struct DramDevice {
  /// Where a time depends on whether two commands go to the same bank group.
  struct ByGroup {
    int64_t other;
    int64_t same;
  };
  /// The data sheet's currents of one chip, in mA.
  struct Supply {
    double volts;
    double chips;  // on a channel
    double idd0, idd2n, idd3n, idd4r, idd4w, idd5;
  };

  std::string_view name;
  int64_t mhz;
  int64_t channels;
  int64_t burst_bytes;
  int64_t burst_cycles;
  int64_t groups;
  int64_t banks;  // in a group
  int64_t rows;
  int64_t row_bytes;
  int64_t cl, cwl, rcd, rp, ras;
  ByGroup ccd, rrd, wtr;
  int64_t faw, rtp, wr, rtrs, ppd, rfc, refi;
  /// Whether a row command and a column command can share a cycle.
  bool dual_command;
  Supply supply;
};

// clang-format off
inline constexpr std::array<DramDevice, 5> kDramDevices = {{
  //               MHz  ch  burst  banks  rows   bytes CL  CWL RCD RP  RAS  CCD     RRD     WTR     FAW RTP WR RTRS PPD RFC  REFI
  {"ddr3-1866",   935,  1, 64, 4,  1, 8,  65536, 8192, 13,  9, 13, 13, 32, {4, 4}, {5, 5}, {7, 7},  26,  6, 15, 1,  1, 243,  7290, false, {1.35, 8, 62, 35, 41, 174, 141, 242}},
  {"ddr4-3200",   1587, 1, 64, 4,  4, 4,  65536, 8192, 22, 16, 22, 22, 52, {4, 8}, {4, 8}, {4, 12}, 34, 12, 24, 1,  1, 560, 12480, false, {1.2,  8, 57, 37, 52, 168, 150, 250}},
  {"lpddr4-2400", 1205, 1, 32, 8,  2, 4,  65536, 2048, 17, 14, 15, 15, 32, {4, 6}, {8, 8}, {8, 16}, 32, 12, 30, 1,  2, 392,  8660, false, {1.1,  1, 45, 27, 30, 275, 210,  90}},
  {"lpddr5-6400", 800,  1, 32, 2,  4, 4,  32768, 2048, 17,  9, 15, 15, 34, {2, 4}, {4, 4}, {5, 10}, 16,  8, 28, 2,  2, 168,  3125, false, {1.1,  1, 45, 27, 30, 275, 210,  90}},
  {"hbm2",        1000, 8, 64, 2,  4, 4,  32768, 2048, 14,  4, 14, 14, 34, {1, 2}, {4, 6}, {6, 8},  30,  5, 16, 2,  1, 260,  3900, true,  {1.2,  1, 65, 40, 55, 390, 500, 250}},
}};
// clang-format on

/// The parts of an address, above the byte within a burst.
enum class AddressField : uint8_t { row, bank, group, column, channel };
inline constexpr std::array<std::string_view, 5> kAddressFieldNames = {"row", "bank", "group",
                                                                       "column", "channel"};

/// From the highest bits down. Only the channel may be missing.
struct AddressMapping {
  std::array<AddressField, kAddressFieldNames.size()> fields;
  size_t count;
};

}  // namespace tilesim
