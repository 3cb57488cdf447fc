#pragma once

#include "models/interfaces/events.h"

namespace tilesim {

/// Executes an arithmetic instruction again, off the machine, to learn what its result depends on.
/// So the sanitizer needs no rule for each instruction, and knows that a weight of zero or a
/// `vselect` keeps padding out.
class UndefinedByteProbe {
 public:
  /// It changes the `undefined` bytes of the scratchpad, and puts them back in the end.
  UndefinedByteProbe(const DynamicInstruction& inst, ByteSpan scratchpad,
                     std::span<const AddressRange> undefined);
  UndefinedByteProbe(const UndefinedByteProbe&) = delete;
  UndefinedByteProbe& operator=(const UndefinedByteProbe&) = delete;
  ~UndefinedByteProbe();

  struct Influence {
    /// For each byte of the result, 1 if its element changes with the undefined bytes.
    Bytes on_result;
    /// The message of a fault that they can cause.
    std::optional<std::string> fault;
  };

  Influence influence(const Tile& result);

  /// The first addition that wraps, in words. Undefined bytes count as zeros.
  std::optional<std::string> overflow(const Tile& result);

 private:
  /// Without a byte, each address gets another.
  void fill(std::optional<uint8_t> byte);
  [[nodiscard]] Bytes execute(const Instruction& instruction, const Tile& result) const;

  const DynamicInstruction& inst_;
  ByteSpan scratchpad_;
  std::span<const AddressRange> undefined_;
  Bytes saved_;
};

}  // namespace tilesim
