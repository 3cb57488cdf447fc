#include "sim/observe/sanitizer/undefined_byte_probe.h"

#include "isa/encoding/table.h"
#include "isa/semantics/matrix.h"

namespace tilesim {
namespace {

/// Near both ends of every type, zero and NaN. The last tells two undefined operands apart.
constexpr std::array<std::optional<uint8_t>, 5> kFills = {0x00, 0xFF, 0x7F, 0x80, std::nullopt};

void mark_differences(ByteView a, ByteView b, ByteSpan marks) {
  for (size_t i = 0; i < marks.size(); ++i) marks[i] |= a[i] != b[i] ? 1 : 0;
}

Wide farthest(Bounds values, int64_t zero) {
  return std::max(Wide{values.max} - zero, Wide{zero} - values.min);
}

Wide largest_in(const Execution& execution, const Tile& tile) {
  Bounds found{0, 0};
  for (const int64_t value : execution.integers(tile)) {
    found = {std::min(found.min, value), std::max(found.max, value)};
  }
  return farthest(found, 0);
}

/// Whether the sums of a matrix instruction fit whatever its codes are. Nearly all do, and looking
/// at each addition would take far longer than the SIMD kernels do.
bool surely_fits(const Execution& execution) {
  const Instruction& instruction = execution.instruction;
  const MatrixOperands operands(instruction);
  Wide weight = 0;
  for (const ChannelScale& channel : channel_scales(execution, operands)) {
    weight = std::max(weight, farthest(bounds_of(instruction.src2_type), channel.weight_zero));
  }
  const int64_t zero = execution.block<MatrixBlock>().src_zero;
  Wide largest = farthest(bounds_of(instruction.src_type), zero) * weight * operands.work.taps *
                 operands.work.depth;
  if (!instruction.start) largest += largest_in(execution, partial_sums(instruction));
  if (instruction.finish && instruction.add_bias) largest += largest_in(execution, operands.bias);
  return largest <= signed_bounds(instruction.acc_bits).max;
}

}  // namespace

UndefinedByteProbe::UndefinedByteProbe(const DynamicInstruction& inst, ByteSpan scratchpad,
                                       std::span<const AddressRange> undefined)
    : inst_(inst), scratchpad_(scratchpad), undefined_(undefined) {
  for (const AddressRange range : undefined) {
    const ByteView bytes = scratchpad.subspan(range.begin.value, range.size());
    saved_.insert(saved_.end(), bytes.begin(), bytes.end());
  }
}

UndefinedByteProbe::~UndefinedByteProbe() {
  const uint8_t* next = saved_.data();
  for (const AddressRange range : undefined_) {
    std::memcpy(&scratchpad_[range.begin.value], next, range.size());
    next += range.size();
  }
}

void UndefinedByteProbe::fill(std::optional<uint8_t> byte) {
  constexpr uint32_t kGoldenRatio = 0x9E3779B1;  // scatters neighbouring addresses
  for (const auto [begin, end] : undefined_) {
    for (int64_t at = begin.value; at < end.value; ++at) {
      scratchpad_[at] = byte.value_or(static_cast<uint32_t>(at) * kGoldenRatio >> 24);
    }
  }
}

Bytes UndefinedByteProbe::execute(const Instruction& instruction, const Tile& result) const {
  Bytes elements(result.bytes());
  definition_of(instruction.opcode)
      .semantics->execute(
          {instruction, inst_.params, scratchpad_, elements, &simd::fastest_kernels()});
  return elements;
}

UndefinedByteProbe::Influence UndefinedByteProbe::influence(const Tile& result) {
  Influence found{Bytes(result.bytes())};
  Bytes& differs = found.on_result;
  Bytes first;
  for (const std::optional<uint8_t> byte : kFills) {
    fill(byte);
    try {
      const Bytes elements = execute(inst_.decoded, result);
      if (first.empty()) first = elements;
      mark_differences(first, elements, differs);
    } catch (const Fault& fault) {
      found.fault = fault.what();
    }
  }
  const int64_t size = size_of(result.type);
  for (auto element = differs.begin(); size > 1 && element != differs.end(); element += size) {
    std::fill_n(element, size, *std::max_element(element, element + size));
  }
  return found;
}

std::optional<std::string> UndefinedByteProbe::overflow(const Tile& result) {
  Instruction strict = inst_.decoded;
  if (!definition_of(strict.opcode).has(field::overflow) || is_float(strict.src_type) ||
      std::exchange(strict.overflow, Overflow::fault) != Overflow::wrap) {
    return std::nullopt;
  }
  fill(0);
  const bool is_product = strict.opcode == Opcode::mconv || strict.opcode == Opcode::mdepthwise;
  if (is_product && surely_fits({strict, inst_.params, scratchpad_})) {
    return std::nullopt;
  }
  try {
    (void)execute(strict, result);
  } catch (const Fault& fault) {  // the machine reports any other itself
    if (fault.kind() == Fault::Kind::overflow) return fault.what();
  }
  return std::nullopt;
}

}  // namespace tilesim
