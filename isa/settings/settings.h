#pragma once

#include <optional>

#include "isa/base/units.h"
#include "isa/data/accumulator.h"
#include "isa/data/rescale.h"

namespace tilesim {

/// One machine. Each member's meaning and range are in `setting_table.cpp`, and its default is in
/// `configs/default.toml`: start from `default_settings()`.
struct Settings {
  double clock_mhz;
  struct Sequencer {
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
    Cycles startup;
    int64_t lookups_per_cycle;
    int64_t sum_cycles;
    bool reduce_tree;
  } vector;
  struct Matrix {
    int64_t rows;
    int64_t cols;
    bool preload_weights;
    bool depthwise;
    int64_t float_cycles;
  } matrix;
  struct Scratchpad {
    int64_t size;
    int64_t alignment;
    int64_t banks;
  } scratchpad;
  struct Dma {
    Cycles startup;
    int64_t burst_bytes;
    int64_t requests_in_flight;
  } dma;
  struct Memory {
    int64_t bytes_per_cycle;
    Cycles latency;
  } memory;
  /// An empty value keeps the rule of the model's source format.
  struct Numerics {
    std::optional<Rounding> rounding;
    std::optional<int64_t> multiplier_bits;
    std::optional<int64_t> accumulator_bits;
    Overflow overflow;

    friend bool operator==(const Numerics&, const Numerics&) = default;
  } numerics;
};

const Settings& default_settings();

}  // namespace tilesim
