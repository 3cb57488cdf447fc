#include "isa/settings/setting_table.h"

#include <bit>

#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

// Each syntax below reads, writes and describes one kind of value.

template <int64_t kMin, int64_t kMax, class Value = int64_t>
struct Integer {
  static std::string accepted() { return fmt::format("{} to {}", kMin, kMax); }
  static std::string write(int64_t value) { return std::to_string(value); }
  static std::string write(Cycles value) { return write(value.count); }
  static std::optional<Value> read(std::string_view text) {
    const auto value = parse_integer(text);
    if (!value || *value < kMin || *value > kMax) return std::nullopt;
    return Value(*value);
  }
};

template <int64_t kMax>
struct PowerOfTwo : Integer<1, kMax> {
  static std::string accepted() { return fmt::format("powers of two from 1 to {}", kMax); }
  static std::optional<int64_t> read(std::string_view text) {
    const auto value = Integer<1, kMax>::read(text);
    return value && std::has_single_bit<uint64_t>(*value) ? value : std::nullopt;
  }
};

struct Frequency {
  static std::string accepted() { return "0.001 to 100000"; }
  static std::string write(double value) { return fmt::format("{}", value); }
  static std::optional<double> read(std::string_view text) {
    const auto value = parse_real<double>(text);
    return value && *value >= 0.001 && *value <= 100000 ? value : std::nullopt;
  }
};

template <class Value, const auto& kNames>
struct Choice {
  static std::string accepted() { return join(kNames); }
  static std::string write(Value value) {
    return std::string(kNames.at(static_cast<size_t>(value)));
  }
  static std::optional<Value> read(std::string_view text) {
    const auto* found = std::ranges::find(kNames, lower_case(text));
    if (found == kNames.end()) return std::nullopt;
    return static_cast<Value>(found - kNames.begin());
  }
};

constexpr std::array<std::string_view, 2> kSwitchNames = {"false", "true"};
using Switch = Choice<bool, kSwitchNames>;

template <class Syntax>
struct SourceOr {
  using Value = decltype(Syntax::read(""));
  static std::string accepted() { return "source, " + Syntax::accepted(); }
  static std::string write(Value value) { return value ? Syntax::write(*value) : "source"; }
  static std::optional<Value> read(std::string_view text) {
    const Value value = Syntax::read(text);
    if (!value && lower_case(text) != "source") return std::nullopt;
    return std::make_optional(value);
  }
};

/// `kPath` is the chain of member pointers from Settings to the value.
template <class Syntax, auto... kPath>
constexpr Setting row(std::string_view key, SettingKind kind, std::string_view unit,
                      std::string_view meaning) {
  const auto get = [](const Settings& settings) { return Syntax::write((settings.*....*kPath)); };
  const auto try_set = [](Settings& settings, std::string_view text) {
    const auto value = Syntax::read(text);
    if (value) (settings.*....*kPath) = *value;
    return value.has_value();
  };
  return {key, kind, unit, meaning, Syntax::accepted, get, try_set};
}

using S = Settings;
using Delay = Integer<0, 1'000'000, Cycles>;
using enum SettingKind;

constexpr std::array kSettings = {
    row<Frequency, &S::clock_mhz>("clock_mhz", timing, "MHz",
                                  "Turns cycles into time; changes no count of cycles."),

    row<Integer<1, 64>, &S::sequencer, &S::Sequencer::words_per_cycle>(
        "sequencer.words_per_cycle", timing, "words", "Instruction words fetched in a cycle."),
    row<Delay, &S::sequencer, &S::Sequencer::branch_penalty>(
        "sequencer.branch_penalty", timing, "cycles", "Extra cost of a branch that is taken."),
    row<Integer<1, 4096>, &S::sequencer, &S::Sequencer::queue_depth>(
        "sequencer.queue_depth", timing, "instructions", "Room in each unit's queue."),

    row<Integer<0, 1 << 23>, &S::params, &S::Params::near_reach>(
        "params.near_reach", fit, "bytes",
        "A near load's offset runs from -reach to reach - 1; 0 makes every load far."),

    row<Integer<1, 4096>, &S::vector, &S::Vector::lanes>(
        "vector.lanes", timing, "bytes", "8-bit elements a cycle; wider types go fewer at a time."),
    row<Delay, &S::vector, &S::Vector::startup>("vector.startup", timing, "cycles",
                                                "Pipeline start of each vector instruction."),
    row<Integer<1, 4096>, &S::vector, &S::Vector::lookups_per_cycle>(
        "vector.lookups_per_cycle", timing, "elements", "Table entries read in a cycle."),
    row<Integer<1, 256>, &S::vector, &S::Vector::sum_cycles>(
        "vector.sum_cycles", timing, "cycles",
        "Time of the widening add in sums and means; a step of max or min takes 1."),
    row<Switch, &S::vector, &S::Vector::reduce_tree>(
        "vector.reduce_tree", timing, "",
        "Whether a reduction joins its lanes in a tree; if not, one after another."),

    row<Integer<1, 4096>, &S::matrix, &S::Matrix::rows>(
        "matrix.rows", timing, "cells", "Input channels that the array takes in a cycle."),
    row<Integer<1, 4096>, &S::matrix, &S::Matrix::cols>(
        "matrix.cols", timing, "cells", "Output channels that the array works on at once."),
    row<Switch, &S::matrix, &S::Matrix::preload_weights>(
        "matrix.preload_weights", timing, "",
        "Whether the next weights load while the array computes."),
    row<Switch, &S::matrix, &S::Matrix::depthwise>(
        "matrix.depthwise", fit, "",
        "Whether the array does depthwise convolution; if not, the vector unit does."),
    row<Integer<1, 256>, &S::matrix, &S::Matrix::float_cycles>(
        "matrix.float_cycles", timing, "cycles",
        "Time that a cell needs for one float multiply-accumulate."),

    row<Integer<16, 1 << 28>, &S::scratchpad, &S::Scratchpad::size>(
        "scratchpad.size", fit, "bytes", "On-chip memory for tiles and accumulators."),
    row<PowerOfTwo<1024>, &S::scratchpad, &S::Scratchpad::alignment>(
        "scratchpad.alignment", fit, "bytes",
        "The width of a bank's line; channels are padded to it."),
    row<Integer<1, 1024>, &S::scratchpad, &S::Scratchpad::banks>(
        "scratchpad.banks", timing, "banks",
        "Lines go to the banks in turn; a bank reads one and writes one for a unit in a cycle."),

    row<Integer<1, 1'000'000, Cycles>, &S::dma, &S::Dma::startup>(
        "dma.startup", timing, "cycles", "From the start of a transfer to its first request."),
    row<Integer<1, 1 << 16>, &S::dma, &S::Dma::burst_bytes>(
        "dma.burst_bytes", timing, "bytes", "The most that one request to memory moves."),
    row<Integer<1, 4096>, &S::dma, &S::Dma::requests_in_flight>(
        "dma.requests_in_flight", timing, "requests",
        "Unanswered requests allowed to each DMA engine and to the parameter loader."),

    row<Integer<1, 1 << 16>, &S::memory, &S::Memory::bytes_per_cycle>(
        "memory.bytes_per_cycle", timing, "bytes",
        "Bandwidth of external memory, shared by reads and writes."),
    row<Delay, &S::memory, &S::Memory::latency>("memory.latency", timing, "cycles",
                                                "From a request to its first byte."),

    row<SourceOr<Choice<Rounding, kRoundingNames>>, &S::numerics, &S::Numerics::rounding>(
        "numerics.rounding", numerics, "", "How a result is rounded to its output's scale."),
    row<SourceOr<Integer<1, 31>>, &S::numerics, &S::Numerics::multiplier_bits>(
        "numerics.multiplier_bits", numerics, "bits", "Significant bits of a scale's multiplier."),
    row<SourceOr<Integer<2, 64>>, &S::numerics, &S::Numerics::accumulator_bits>(
        "numerics.accumulator_bits", numerics, "bits",
        "Width of the sums in convolutions, matrix products and means."),
    row<Choice<Overflow, kOverflowNames>, &S::numerics, &S::Numerics::overflow>(
        "numerics.overflow", numerics, "", "What a sum does when it outgrows that width."),
};

}  // namespace

std::span<const Setting> setting_table() { return kSettings; }

void set_setting(Settings& settings, std::string_view key, std::string_view value) {
  static const auto keys = names_of(kSettings, &Setting::key);
  const Setting& setting = kSettings.at(index_of(key, keys, "setting"));
  if (!setting.try_set(settings, value)) {
    throw InputError("{} is '{}'; accepted: {}{}", key, printable(value), setting.accepted(),
                     setting.unit == "bytes" ? ", which may be written in KiB or MiB" : "");
  }
}

}  // namespace tilesim
