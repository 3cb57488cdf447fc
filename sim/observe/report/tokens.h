#pragma once

// A run in the terms of a language model.

#include <optional>
#include <vector>

#include "isa/program/program.h"

namespace tilesim {

/// A program with an input of this name, of a batch and its tokens, is a language model's.
inline constexpr std::string_view kTokenInput = "input_ids";

struct TokenFigures {
  struct Step {
    /// Both are of each sequence: the new tokens, and those that the cache held before.
    int64_t tokens = 0;
    int64_t context = 0;
    Cycles cycles;
  };

  int64_t batch = 1;
  std::vector<Step> steps;
  /// All the constants, scales and tables included.
  int64_t weight_bytes = 0;
  /// After the last step.
  int64_t cache_bytes = 0;
  /// Whether each step after the first gives one token, however many it reads.
  bool generated = false;

  /// That of the steps after the first, or else of the only one.
  [[nodiscard]] double tokens_per_second(const Settings& machine) const;
  /// Empty unless the first step reads a whole prompt.
  [[nodiscard]] std::optional<Cycles> time_to_first_token() const;
};

/// With one step, which has yet to take any cycles. Empty for any other program.
std::optional<TokenFigures> token_figures(const Program& program);

}  // namespace tilesim
