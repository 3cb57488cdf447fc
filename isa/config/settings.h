#pragma once

#include <optional>

#include "isa/base/units.h"
#include "isa/config/dram_devices.h"
#include "isa/types/accumulator.h"
#include "isa/types/rescale.h"
#include "isa/types/sparsity.h"

namespace tilesim {

enum class Dataflow : uint8_t { weight_stationary, output_stationary };
inline constexpr std::array<std::string_view, 2> kDataflowNames = {"weight_stationary",
                                                                   "output_stationary"};

enum class Arbitration : uint8_t { round_robin, priority };
inline constexpr std::array<std::string_view, 2> kArbitrationNames = {"round_robin", "priority"};

/// Whose kernels define the integer arithmetic of a TFLite model.
enum class TfliteReference : uint8_t { tflite_2_19, litert, tflite_micro };
inline constexpr std::array<std::string_view, 3> kTfliteReferenceNames = {"tflite-2.19", "litert",
                                                                          "tflite-micro"};

/// The configurations of Arm's Ethos-U.
enum class NpuModel : uint8_t { u55_32, u55_64, u55_128, u55_256, u65_256, u65_512 };
inline constexpr std::array<std::string_view, 6> kNpuModelNames = {"u55-32",  "u55-64",  "u55-128",
                                                                   "u55-256", "u65-256", "u65-512"};

/// In cycles, or in nanoseconds, which a faster clock does not shorten.
struct Latency {
  Cycles cycles;
  std::optional<double> ns;
};

/// In bytes a cycle, or in GB/s, which a faster clock does not raise.
struct Bandwidth {
  Rate bytes_per_cycle;
  std::optional<double> gb_per_s;
};

/// One machine. Each member's meaning and range are in `setting_table.cpp`, and its default is in
/// `configs/default.toml`: start from `default_settings()`.
struct Settings {
  double clock_mhz;
  int64_t cores;
  struct Sequencer {
    Cycles startup;
    int64_t words_per_cycle;
    Cycles branch_penalty;
    int64_t queue_depth;
  } sequencer;
  struct Params {
    int64_t near_reach;

    [[nodiscard]] bool is_near(int64_t offset) const {
      return -near_reach <= offset && offset < near_reach;
    }
  } params;
  struct Vector {
    int64_t lanes;
    int64_t rows_per_step;
    Cycles startup;
    int64_t simple_cycles;
    int64_t add_cycles;
    int64_t multiply_cycles;
    int64_t compare_cycles;
    int64_t function_cycles;
    int64_t sum_cycles;
    int64_t lookups_per_cycle;
    bool reduce_tree;
    bool line_buffers;
  } vector;
  struct Matrix {
    int64_t rows;
    int64_t cols;
    Dataflow dataflow;
    bool systolic;
    Cycles startup;
    bool pipelined;
    bool preload_weights;
    std::optional<Rate> weights_per_cycle;
    std::optional<Rate> outputs_per_cycle;
    bool overlap_outputs;
    int64_t narrow_output_cycles;
    std::optional<int64_t> packed_taps;
    int64_t pixel_block;
    int64_t row_cycles;
    bool depthwise;
    int64_t depthwise_taps;
    int64_t int16_cycles;
    int64_t float_cycles;
    Sparsity sparsity;
  } matrix;
  struct Scratchpad {
    int64_t size;
    int64_t alignment;
    int64_t banks;
    std::optional<int64_t> section_size;
    std::optional<int64_t> accumulator_size;

    /// The accumulator memory has the addresses after the scratchpad's.
    [[nodiscard]] AddressRange accumulators() const {
      const Address first(accumulator_size ? round_up(size, alignment) : size);
      return {first, first + accumulator_size.value_or(0)};
    }
    [[nodiscard]] int64_t addressable() const { return accumulators().end.value; }
  } scratchpad;
  struct Dma {
    Cycles startup;
    int64_t burst_bytes;
    int64_t requests_in_flight;
  } dma;
  struct Interconnect {
    std::optional<Rate> bytes_per_cycle;
    Arbitration arbitration;
    Cycles signal_latency;
  } interconnect;
  struct Cache {
    std::optional<int64_t> size;
    int64_t line_bytes;
    int64_t ways;
    Cycles latency;
    Rate bytes_per_cycle;
    int64_t misses_in_flight;
    bool warm;
  } cache;
  struct Memory {
    /// Null for the simple memory.
    const DramDevice* device;
    std::optional<int64_t> channels;
    AddressMapping mapping;
    Bandwidth bytes_per_cycle;
    Latency latency;
    bool duplex;
    bool posted_writes;
  } memory;

  /// An empty value is that of `memory`.
  struct Constants {
    std::optional<Bandwidth> bytes_per_cycle;
    std::optional<Latency> latency;
    bool compressed;
  } constants;

  /// The second kind of core. Its port AXI0 leads to `memory`, and AXI1 to that of `constants`.
  struct Ethosu {
    std::optional<NpuModel> npu;
    Cycles job_cycles;
    Cycles block_cycles;
    Cycles bus_latency;
    int64_t weight_read_ahead;
    int64_t axi0_reads;
    int64_t axi0_writes;
    Cycles axi0_period;
    int64_t axi1_reads;
    int64_t axi1_writes;
    Latency axi1_write_latency;
    Cycles axi1_period;
    int64_t axi1_pause_percent;
  } ethosu;

  /// Limits of a machine's control logic that the instruction set does not have. The compiler keeps
  /// to them.
  struct Schedule {
    bool keep_tensors;
    bool overlap_loads;
    bool join_rows;
  } schedule;
  struct Energy {
    double scale;
    double mac_pj;
    double float_mac_pj;
    double vector_pj;
    double scratchpad_pj;
    double memory_pj;
    double fetch_pj;
    double leakage_mw_per_mm2;
  } energy;

  struct Area {
    double scale;
    double cell_um2;
    double lane_um2;
    double kib_um2;
    double bank_um2;
    double register_um2;
    double adder_um2;
    double multiplier_um2;
    double float_um2;
    double phy_um2;
  } area;

  /// An empty value keeps the rule of the model's source format.
  struct Numerics {
    std::optional<Rounding> rounding;
    std::optional<int64_t> multiplier_bits;
    std::optional<int64_t> accumulator_bits;
    Overflow overflow;
    TfliteReference reference;
    Sparsity prune;

    friend bool operator==(const Numerics&, const Numerics&) = default;
  } numerics;
};

const Settings& default_settings();

}  // namespace tilesim
