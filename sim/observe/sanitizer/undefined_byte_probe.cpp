#include "sim/observe/sanitizer/undefined_byte_probe.h"

#include "isa/encoding/table.h"
#include "isa/semantics/plans/plan.h"

namespace tilesim {
namespace {

/// Near both ends of every type, zero and NaN. The last tells two undefined operands apart.
constexpr std::array<std::optional<uint8_t>, 5> kFills = {0x00, 0xFF, 0x7F, 0x80, std::nullopt};

void mark_differences(ByteView a, ByteView b, ByteSpan marks) {
  for (size_t i = 0; i < marks.size(); ++i) marks[i] |= a[i] != b[i] ? 1 : 0;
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
  compute(*definition_of(instruction.opcode).semantics,
          {instruction, inst_.params, scratchpad_, elements, simd::chosen_kernels()});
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
  strict.overflow = Overflow::fault;
  fill(0);
  try {
    (void)execute(strict, result);
  } catch (const Fault& fault) {  // the machine reports any other itself
    if (fault.kind() == Fault::Kind::overflow) return fault.what();
  }
  return std::nullopt;
}

}  // namespace tilesim
