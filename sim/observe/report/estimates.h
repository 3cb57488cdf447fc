#pragma once

// Energy and area to first order, for ranking designs. `docs/design/studies.md` has the formulas.

#include "isa/config/settings.h"

namespace tilesim {

/// What costs energy.
struct Events {
  /// Of 8 by 8 bits; one with 16-bit operands counts as two or four.
  int64_t integer_macs = 0;
  int64_t float_macs = 0;
  int64_t vector_elements = 0;
  int64_t scratchpad_bytes = 0;
  /// As they are stored, so after compression.
  int64_t memory_bytes = 0;
  int64_t words_fetched = 0;

  Events& operator+=(const Events& other);
};

/// In uJ or in mm2.
struct Estimate {
  double matrix = 0;
  double vector = 0;
  double scratchpad = 0;
  /// The energy of external memory, or the area of the DMA's buffers.
  double memory = 0;
  double sequencer = 0;

  [[nodiscard]] double total() const { return matrix + vector + scratchpad + memory + sequencer; }
};

Estimate energy_of(const Events& events, const Settings& machine);
Estimate area_of(const Settings& machine);

}  // namespace tilesim
