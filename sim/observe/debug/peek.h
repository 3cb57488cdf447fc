#pragma once

#include "isa/program/program.h"

namespace tilesim {

/// Something to show whenever certain instructions are executed.
struct Peek {
  /// Reads WHAT@WHERE, as `docs/kernels/debugging.md` describes it. Throws an InputError.
  Peek(std::string_view text, const Program& program, int64_t scratchpad_size);

  /// The position of each instruction.
  std::vector<int64_t> words;
  /// A range of the scratchpad. Without one, the registers are shown.
  std::optional<AddressRange> range;
  /// Without one, bytes are shown in hexadecimal.
  std::optional<DataType> type;
  std::string name;
};

}  // namespace tilesim
