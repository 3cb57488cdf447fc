#include "isa/config/setting_table.h"

#include <bit>
#include <bitset>
#include <cmath>

#include "isa/base/error.h"
#include "isa/base/limits.h"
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

struct PerCycle {
  static constexpr int64_t kMax = 1 << 16;

  static std::string accepted() { return fmt::format("0.001 to {} (three decimals)", kMax); }
  static std::string write(Rate rate) { return fmt::format("{}", rate.per_cycle()); }
  static std::optional<Rate> read(std::string_view text) {
    if (const auto whole = Integer<1, kMax>::read(text)) return Rate{*whole * Rate::kOne};
    const auto value = parse_real<double>(text);
    if (!value || std::isnan(*value) || *value <= 0 || *value > kMax) return std::nullopt;
    const Rate rate{std::llround(*value * Rate::kOne)};
    return rate.per_cycle() == *value ? std::optional(rate) : std::nullopt;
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

struct Amount {
  static std::string accepted() { return "0 to 1000000"; }
  static std::string write(double value) { return fmt::format("{}", value); }
  static std::optional<double> read(std::string_view text) {
    const auto value = parse_real<double>(text);
    return value && *value >= 0 && *value <= 1e6 ? std::optional(std::abs(*value)) : std::nullopt;
  }
};

/// The number before a unit, in any letter case.
std::optional<double> amount_in(std::string_view unit, std::string_view text) {
  if (!lower_case(text).ends_with(unit)) return std::nullopt;
  text.remove_suffix(unit.size());
  return Amount::read(text.substr(0, text.find_last_not_of(' ') + 1));
}

using Delay = Integer<0, 1'000'000, Cycles>;

struct DelayOrTime {
  static std::string accepted() { return "0ns to 1000000ns, or " + Delay::accepted(); }
  static std::string write(Latency value) {
    return value.ns ? fmt::format("{}ns", *value.ns) : Delay::write(value.cycles);
  }
  static std::optional<Latency> read(std::string_view text) {
    if (const auto ns = amount_in("ns", text)) return Latency{.ns = ns};
    const auto cycles = Delay::read(text);
    return cycles ? std::optional(Latency{*cycles}) : std::nullopt;
  }
};

struct PerCycleOrSecond {
  static std::string accepted() { return "0.001GB/s to 1000000GB/s, or " + PerCycle::accepted(); }
  static std::string write(Bandwidth value) {
    return value.gb_per_s ? fmt::format("{}GB/s", *value.gb_per_s)
                          : PerCycle::write(value.bytes_per_cycle);
  }
  static std::optional<Bandwidth> read(std::string_view text) {
    if (text.ends_with("Gb/s")) return std::nullopt;  // bits
    if (const auto giga = amount_in("gb/s", text); giga >= 0.001)
      return Bandwidth{.gb_per_s = giga};
    const auto rate = PerCycle::read(text);
    return rate ? std::optional(Bandwidth{*rate}) : std::nullopt;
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

struct Device {
  static constexpr std::string_view kSimple = "simple";

  static std::string accepted() {
    return fmt::format("{}, {}", kSimple, join(names_of(kDramDevices, &DramDevice::name)));
  }
  static std::string write(const DramDevice* device) {
    return std::string(device != nullptr ? device->name : kSimple);
  }
  static std::optional<const DramDevice*> read(std::string_view text) {
    if (lower_case(text) == kSimple) return nullptr;
    const auto* found = std::ranges::find(kDramDevices, lower_case(text), &DramDevice::name);
    return found != kDramDevices.end() ? std::optional(found) : std::nullopt;
  }
};

/// A hyphen may part the fields too, since a sweep parts its values with commas.
struct Mapping {
  using Field = Choice<AddressField, kAddressFieldNames>;

  static std::string accepted() {
    return "row, bank, group, column and perhaps channel in any order, parted by commas or hyphens";
  }
  static std::string write(const AddressMapping& mapping) {
    return join(std::span(mapping.fields).first(mapping.count), ",", Field::write);
  }
  static std::optional<AddressMapping> read(std::string_view given) {
    std::string text(given);
    std::erase(text, ' ');
    std::ranges::replace(text, '-', ',');
    AddressMapping mapping{};
    std::bitset<kAddressFieldNames.size()> seen;
    for (const std::string_view name : split(text, ',')) {
      const std::optional<AddressField> field = Field::read(name);
      if (!field || seen[static_cast<size_t>(*field)]) return std::nullopt;
      seen.set(static_cast<size_t>(*field));
      mapping.fields.at(mapping.count++) = *field;
    }
    seen.set(static_cast<size_t>(AddressField::channel));
    return seen.all() ? std::optional(mapping) : std::nullopt;
  }
};

constexpr std::array<std::string_view, 2> kSwitchNames = {"false", "true"};
using Switch = Choice<bool, kSwitchNames>;

constexpr std::string_view kSource = "source";
constexpr std::string_view kShared = "shared";
constexpr std::string_view kUnlimited = "unlimited";
constexpr std::string_view kAny = "any";
constexpr std::string_view kRow = "row";
constexpr std::string_view kNone = "none";
constexpr std::string_view kDevice = "device";

/// The word stands for the empty value.
template <const std::string_view& kWord, class Syntax>
struct WordOr {
  using Value = decltype(Syntax::read(""));

  static std::string accepted() { return fmt::format("{}, {}", kWord, Syntax::accepted()); }
  static std::string write(Value value) {
    return value ? Syntax::write(*value) : std::string(kWord);
  }
  static std::optional<Value> read(std::string_view text) {
    const Value value = Syntax::read(text);
    if (!value && lower_case(text) != kWord) return std::nullopt;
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
using Multiple = Integer<1, 256>;
using enum SettingKind;

constexpr std::array kSettings = {
    row<Frequency, &S::clock_mhz>("clock_mhz", timing, "MHz",
                                  "Turns cycles into time, and ns and GB/s into cycles."),
    row<Integer<1, kMaxCores>, &S::cores>(
        "cores", fit, "cores", "Each has its own sequencer, units, scratchpad and DMA engines."),

    row<Delay, &S::sequencer, &S::Sequencer::startup>(
        "sequencer.startup", timing, "cycles", "From the host's command to the first fetch."),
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
    row<Multiple, &S::vector, &S::Vector::rows_per_step>(
        "vector.rows_per_step", timing, "rows",
        "How many short rows can share the lanes, each on whole lines."),
    row<Delay, &S::vector, &S::Vector::startup>("vector.startup", timing, "cycles",
                                                "Pipeline start of each vector instruction."),
    row<Multiple, &S::vector, &S::Vector::simple_cycles>(
        "vector.simple_cycles", timing, "cycles",
        "Time of a step that moves, rescales, shifts or selects."),
    row<Multiple, &S::vector, &S::Vector::add_cycles>("vector.add_cycles", timing, "cycles",
                                                      "Time of a step of vadd or vsub."),
    row<Multiple, &S::vector, &S::Vector::multiply_cycles>(
        "vector.multiply_cycles", timing, "cycles", "Time of a step of vmul, vmac or vscale."),
    row<Multiple, &S::vector, &S::Vector::compare_cycles>(
        "vector.compare_cycles", timing, "cycles",
        "Time of a step that compares, or takes a maximum or a minimum."),
    row<Multiple, &S::vector, &S::Vector::function_cycles>(
        "vector.function_cycles", timing, "cycles", "Time of a step of vdiv, vsqrt, vexp or vlog."),
    row<Multiple, &S::vector, &S::Vector::sum_cycles>(
        "vector.sum_cycles", timing, "cycles",
        "Time of a step of the widening add in sums and means."),
    row<Integer<1, 4096>, &S::vector, &S::Vector::lookups_per_cycle>(
        "vector.lookups_per_cycle", timing, "elements", "Table entries read in a cycle."),
    row<Switch, &S::vector, &S::Vector::reduce_tree>(
        "vector.reduce_tree", timing, "",
        "Whether a reduction joins its lanes in a tree; if not, one after another."),
    row<Switch, &S::vector, &S::Vector::line_buffers>(
        "vector.line_buffers", timing, "",
        "Whether reductions keep the lines that they have read, so that overlapping windows cost "
        "each line once."),

    row<Integer<1, 4096>, &S::matrix, &S::Matrix::rows>(
        "matrix.rows", timing, "cells", "Input channels that the array takes in a cycle."),
    row<Integer<1, 4096>, &S::matrix, &S::Matrix::cols>(
        "matrix.cols", timing, "cells", "Output channels that the array works on at once."),
    row<Choice<Dataflow, kDataflowNames>, &S::matrix, &S::Matrix::dataflow>(
        "matrix.dataflow", timing, "",
        "What stays in a cell. With output_stationary the rows take pixels, not input channels."),
    row<Switch, &S::matrix, &S::Matrix::systolic>(
        "matrix.systolic", timing, "",
        "Whether operands move from cell to cell, so that the array fills and drains; if not, "
        "they are broadcast."),
    row<Delay, &S::matrix, &S::Matrix::startup>("matrix.startup", timing, "cycles",
                                                "Pipeline stages before and after the array."),
    row<Switch, &S::matrix, &S::Matrix::pipelined>(
        "matrix.pipelined", timing, "",
        "Whether an instruction starts up while the one before it works."),
    row<Switch, &S::matrix, &S::Matrix::preload_weights>(
        "matrix.preload_weights", timing, "",
        "Whether the next weights load while the array computes."),
    row<WordOr<kRow, PerCycle>, &S::matrix, &S::Matrix::weights_per_cycle>(
        "matrix.weights_per_cycle", timing, "weights", "How fast weights enter the array."),
    row<WordOr<kUnlimited, PerCycle>, &S::matrix, &S::Matrix::outputs_per_cycle>(
        "matrix.outputs_per_cycle", timing, "elements",
        "How fast the output stage rescales finished sums."),
    row<Switch, &S::matrix, &S::Matrix::overlap_outputs>(
        "matrix.overlap_outputs", timing, "",
        "Whether the output stage reads sums while the array adds to others."),
    row<Integer<0, 4096>, &S::matrix, &S::Matrix::narrow_output_cycles>(
        "matrix.narrow_output_cycles", timing, "cycles",
        "The output stage's least time for a pixel whose channels do not fill a line."),
    row<WordOr<kAny, Integer<1, 4096>>, &S::matrix, &S::Matrix::packed_taps>(
        "matrix.packed_taps", timing, "taps",
        "Into how many equal parts the rows can be split, each for one tap of a shallow input."),
    row<Integer<1, 16>, &S::matrix, &S::Matrix::pixel_block>(
        "matrix.pixel_block", timing, "pixels",
        "The side of the squares in which the array takes output pixels."),
    row<Multiple, &S::matrix, &S::Matrix::row_cycles>(
        "matrix.row_cycles", timing, "cycles",
        "The least time of a row of output pixels in a pass, if each row is a command of its own."),
    row<Switch, &S::matrix, &S::Matrix::depthwise>(
        "matrix.depthwise", fit, "",
        "Whether the array does depthwise convolution; if not, the vector unit does."),
    row<Integer<1, 4096>, &S::matrix, &S::Matrix::depthwise_taps>(
        "matrix.depthwise_taps", timing, "taps",
        "Taps that a column takes at once in a depthwise convolution."),
    row<Multiple, &S::matrix, &S::Matrix::int16_cycles>(
        "matrix.int16_cycles", timing, "cycles",
        "Time that a cell needs for one multiply-accumulate with a 16-bit operand."),
    row<Multiple, &S::matrix, &S::Matrix::float_cycles>(
        "matrix.float_cycles", timing, "cycles",
        "Time that a cell needs for one float multiply-accumulate. With two 8-bit operands it "
        "needs half, rounded up."),
    row<Choice<Sparsity, kSparsityNames>, &S::matrix, &S::Matrix::sparsity>(
        "matrix.sparsity", fit, "",
        "The sparsest pattern of weights whose zeros the array can skip; 1:4 includes 2:4."),

    row<Integer<16, 1 << 28>, &S::scratchpad, &S::Scratchpad::size>(
        "scratchpad.size", fit, "bytes", "A core's on-chip memory for tiles."),
    row<PowerOfTwo<1024>, &S::scratchpad, &S::Scratchpad::alignment>(
        "scratchpad.alignment", fit, "bytes",
        "The width of a bank's line; channels are padded to it."),
    row<Integer<1, 1024>, &S::scratchpad, &S::Scratchpad::banks>(
        "scratchpad.banks", timing, "banks",
        "Lines go to the banks in turn; a bank reads one and writes one for a unit in a cycle."),
    row<WordOr<kNone, Integer<16, 1 << 28>>, &S::scratchpad, &S::Scratchpad::section_size>(
        "scratchpad.section_size", timing, "bytes",
        "Each bank has a single-ported part for each section of this size, in which a read and a "
        "write collide."),

    row<WordOr<kNone, Integer<16, 1 << 28>>, &S::scratchpad, &S::Scratchpad::accumulator_size>(
        "accumulator.size", fit, "bytes",
        "A core's separate memory for the array's sums. Without one, the array holds all the sums "
        "of an instruction, and partial sums lie in the scratchpad."),

    row<Integer<1, 1'000'000, Cycles>, &S::dma, &S::Dma::startup>(
        "dma.startup", timing, "cycles", "From the start of a transfer to its first request."),
    row<Integer<1, 1 << 16>, &S::dma, &S::Dma::burst_bytes>(
        "dma.burst_bytes", timing, "bytes", "The most that one request to memory moves."),
    row<Integer<1, 4096>, &S::dma, &S::Dma::requests_in_flight>(
        "dma.requests_in_flight", timing, "requests",
        "Unanswered requests allowed to each DMA engine and to the parameter loader."),

    row<WordOr<kUnlimited, PerCycle>, &S::interconnect, &S::Interconnect::bytes_per_cycle>(
        "interconnect.bytes_per_cycle", timing, "bytes",
        "The width of the link that all cores share, in each direction."),
    row<Choice<Arbitration, kArbitrationNames>, &S::interconnect, &S::Interconnect::arbitration>(
        "interconnect.arbitration", timing, "",
        "Whether cores that wait for that link take turns, or the lowest number goes first."),
    row<Delay, &S::interconnect, &S::Interconnect::signal_latency>(
        "interconnect.signal_latency", timing, "cycles", "Time of a signal to another core."),

    row<WordOr<kNone, Integer<1024, 1 << 28>>, &S::cache, &S::Cache::size>(
        "cache.size", timing, "bytes", "A write-back cache between all cores and memory."),
    row<PowerOfTwo<1024>, &S::cache, &S::Cache::line_bytes>("cache.line_bytes", timing, "bytes",
                                                            "What a miss fetches."),
    row<Integer<1, 64>, &S::cache, &S::Cache::ways>(
        "cache.ways", timing, "lines", "The lines of a set; the least recently used is replaced."),
    row<Delay, &S::cache, &S::Cache::latency>("cache.latency", timing, "cycles",
                                              "From a request that hits to its first byte."),
    row<PerCycle, &S::cache, &S::Cache::bytes_per_cycle>(
        "cache.bytes_per_cycle", timing, "bytes", "Its bandwidth, which reads and writes share."),
    row<Integer<1, 4096>, &S::cache, &S::Cache::misses_in_flight>(
        "cache.misses_in_flight", timing, "requests", "Its unanswered requests to memory."),
    row<Switch, &S::cache, &S::Cache::warm>(
        "cache.warm", timing, "",
        "Whether the host has just passed the constants and then the inputs through it."),

    row<Device, &S::memory, &S::Memory::device>(
        "memory.device", timing, "", "A DRAM, or one latency and one bandwidth for all addresses."),
    row<WordOr<kDevice, PowerOfTwo<64>>, &S::memory, &S::Memory::channels>(
        "memory.channels", timing, "channels", "How many independent channels the DRAM has."),
    row<Mapping, &S::memory, &S::Memory::mapping>(
        "memory.mapping", timing, "", "The fields of a DRAM address, from the highest bits down."),
    row<PerCycleOrSecond, &S::memory, &S::Memory::bytes_per_cycle>(
        "memory.bytes_per_cycle", timing, "bytes",
        "Bandwidth of the simple memory. A DRAM has its own."),
    row<DelayOrTime, &S::memory, &S::Memory::latency>(
        "memory.latency", timing, "cycles",
        "From a request to its first byte. With a DRAM, what the way there and back adds."),
    row<Switch, &S::memory, &S::Memory::duplex>(
        "memory.duplex", timing, "",
        "Whether reads and writes each have the simple memory's bandwidth; if not, they share it."),
    row<Switch, &S::memory, &S::Memory::posted_writes>(
        "memory.posted_writes", timing, "",
        "Whether memory answers a write as soon as it has the bytes, without the latency."),
    row<WordOr<kShared, PerCycleOrSecond>, &S::constants, &S::Constants::bytes_per_cycle>(
        "constants.bytes_per_cycle", timing, "bytes",
        "Bandwidth of a separate memory for constants and parameter blocks."),
    row<WordOr<kShared, DelayOrTime>, &S::constants, &S::Constants::latency>(
        "constants.latency", timing, "cycles", "From a request for a constant to its first byte."),
    row<Switch, &S::constants, &S::Constants::compressed>(
        "constants.compressed", timing, "",
        "Whether constants are stored in a Golomb-Rice code and expanded as they load."),

    row<WordOr<kNone, Choice<NpuModel, kNpuModelNames>>, &S::ethosu, &S::Ethosu::npu>(
        "ethosu.npu", fit, "", "The Ethos-U that runs what Vela has compiled."),
    row<Delay, &S::ethosu, &S::Ethosu::job_cycles>("ethosu.job_cycles", timing, "cycles",
                                                   "What its MAC engine needs to start each job."),
    row<Delay, &S::ethosu, &S::Ethosu::block_cycles>(
        "ethosu.block_cycles", timing, "cycles", "What its output unit needs to start each block."),
    row<Delay, &S::ethosu, &S::Ethosu::bus_latency>(
        "ethosu.bus_latency", timing, "cycles", "What its own bus logic adds to every request."),
    row<Integer<16, 1 << 16>, &S::ethosu, &S::Ethosu::weight_read_ahead>(
        "ethosu.weight_read_ahead", timing, "bytes",
        "How far each of its cores reads compressed weights ahead of the decoder."),
    row<Multiple, &S::ethosu, &S::Ethosu::axi0_reads>(
        "ethosu.axi0_reads", timing, "requests",
        "Unanswered reads allowed on its port to `memory`, the SRAM."),
    row<Multiple, &S::ethosu, &S::Ethosu::axi0_writes>("ethosu.axi0_writes", timing, "requests",
                                                       "Unanswered writes allowed on that port."),
    row<Delay, &S::ethosu, &S::Ethosu::axi0_period>(
        "ethosu.axi0_period", timing, "cycles",
        "Unless it is 0, that memory's bandwidth is an allowance for each period of this length, "
        "as in Arm's timing adapters."),
    row<Multiple, &S::ethosu, &S::Ethosu::axi1_reads>(
        "ethosu.axi1_reads", timing, "requests",
        "Unanswered reads allowed on its port to the memory of `constants`, the flash or DRAM."),
    row<Multiple, &S::ethosu, &S::Ethosu::axi1_writes>("ethosu.axi1_writes", timing, "requests",
                                                       "Unanswered writes allowed on that port."),
    row<DelayOrTime, &S::ethosu, &S::Ethosu::axi1_write_latency>(
        "ethosu.axi1_write_latency", timing, "cycles", "From a write on that port to its answer."),
    row<Delay, &S::ethosu, &S::Ethosu::axi1_period>(
        "ethosu.axi1_period", timing, "cycles", "As `ethosu.axi0_period`, for that port's memory."),
    row<Integer<0, 99>, &S::ethosu, &S::Ethosu::axi1_pause_percent>(
        "ethosu.axi1_pause_percent", timing, "%",
        "The end of each such period in which it takes no request."),

    row<Switch, &S::schedule, &S::Schedule::keep_tensors>(
        "schedule.keep_tensors", timing, "",
        "Whether the compiler may leave an operator's result on chip for the next."),
    row<Switch, &S::schedule, &S::Schedule::overlap_loads>(
        "schedule.overlap_loads", timing, "",
        "Whether the compiler may start a convolution on part of its input or of a filter."),
    row<Switch, &S::schedule, &S::Schedule::join_rows>(
        "schedule.join_rows", timing, "",
        "Whether the compiler may take all the pixels of a 1 x 1 convolution as one row."),

    row<Amount, &S::energy, &S::Energy::scale>(
        "energy.scale", estimate, "",
        "Multiplies the energy on the chip, for another process or voltage."),
    row<Amount, &S::energy, &S::Energy::mac_pj>(
        "energy.mac_pj", estimate, "pJ",
        "An 8-bit multiply-accumulate; a 16-bit operand doubles it."),
    row<Amount, &S::energy, &S::Energy::float_mac_pj>(
        "energy.float_mac_pj", estimate, "pJ",
        "A float32 multiply-accumulate. Narrower floats take less, by their bits."),
    row<Amount, &S::energy, &S::Energy::vector_pj>("energy.vector_pj", estimate, "pJ",
                                                   "An element in the vector unit."),
    row<Amount, &S::energy, &S::Energy::scratchpad_pj>(
        "energy.scratchpad_pj", estimate, "pJ",
        "A byte of a scratchpad of 128 KiB; it grows with the square root of the size."),
    row<Amount, &S::energy, &S::Energy::memory_pj>("energy.memory_pj", estimate, "pJ",
                                                   "A byte to or from the simple memory."),
    row<Amount, &S::energy, &S::Energy::fetch_pj>("energy.fetch_pj", estimate, "pJ",
                                                  "An instruction word."),
    row<Amount, &S::energy, &S::Energy::leakage_mw_per_mm2>(
        "energy.leakage_mw_per_mm2", estimate, "mW",
        "What a mm2 of the chip takes while time passes."),
    row<Amount, &S::area, &S::Area::scale>("area.scale", estimate, "",
                                           "Multiplies all areas, for another process."),
    row<Amount, &S::area, &S::Area::cell_um2>(
        "area.cell_um2", estimate, "um2", "A cell of the array, for 8-bit data and 32-bit sums."),
    row<Amount, &S::area, &S::Area::lane_um2>(
        "area.lane_um2", estimate, "um2",
        "A lane of the vector unit whose steps all take one cycle."),
    row<Amount, &S::area, &S::Area::kib_um2>("area.kib_um2", estimate, "um2", "A KiB of SRAM."),
    row<Amount, &S::area, &S::Area::bank_um2>("area.bank_um2", estimate, "um2",
                                              "A bank's decoders and ports."),
    row<Amount, &S::area, &S::Area::register_um2>("area.register_um2", estimate, "um2",
                                                  "A bit of a register or of a pipelined wire."),
    row<Amount, &S::area, &S::Area::adder_um2>("area.adder_um2", estimate, "um2",
                                               "A 32-bit adder."),
    row<Amount, &S::area, &S::Area::multiplier_um2>("area.multiplier_um2", estimate, "um2",
                                                    "A 32-bit multiplier."),
    row<Amount, &S::area, &S::Area::float_um2>("area.float_um2", estimate, "um2",
                                               "A float32 multiplier and adder."),
    row<Amount, &S::area, &S::Area::phy_um2>("area.phy_um2", estimate, "um2",
                                             "The interface for 1 GB/s of external memory."),
    row<WordOr<kSource, Choice<Rounding, kRoundingNames>>, &S::numerics, &S::Numerics::rounding>(
        "numerics.rounding", numerics, "", "How a result is rounded to its output's scale."),
    row<WordOr<kSource, Integer<1, 31>>, &S::numerics, &S::Numerics::multiplier_bits>(
        "numerics.multiplier_bits", numerics, "bits", "Significant bits of a scale's multiplier."),
    row<WordOr<kSource, Integer<2, 64>>, &S::numerics, &S::Numerics::accumulator_bits>(
        "numerics.accumulator_bits", numerics, "bits",
        "Width of the sums in convolutions, matrix products and means."),
    row<Choice<Overflow, kOverflowNames>, &S::numerics, &S::Numerics::overflow>(
        "numerics.overflow", numerics, "", "What a sum does when it outgrows that width."),
    row<Choice<TfliteReference, kTfliteReferenceNames>, &S::numerics, &S::Numerics::reference>(
        "numerics.reference", numerics, "", "Whose kernels a TFLite model's arithmetic follows."),
    row<Choice<Sparsity, kSparsityNames>, &S::numerics, &S::Numerics::prune>(
        "numerics.prune", numerics, "",
        "Makes zeros of the smallest weights of convolutions and products, to give this pattern."),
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
