#pragma once

// Which operator of a model's file reads and writes which tensor. That is all that cutting a model
// takes, so it needs no operator to be supported.

#include <span>

#include "isa/program/model_cut.h"

namespace tilesim {

struct Wiring {
  /// Tensors are positions among the `names`.
  using Tensors = std::vector<size_t>;
  struct Operator {
    Tensors inputs;
    Tensors outputs;
  };

  /// A tensor with an empty name only ties operators together, as a variable does, and may have
  /// several writers.
  std::vector<std::string> names;
  /// In the order in which they run.
  std::vector<Operator> operators;
  Tensors inputs;
  Tensors outputs;
  /// Whether users may also call a tensor "#N", by its position.
  bool is_numbered = false;
};

/// The same tensors, where the operators that the outputs do not need have lost theirs. Without
/// `cut.from` all inputs stay. Throws an InputError for a name that makes no such part.
Wiring part_of(Wiring whole, const ModelCut& cut);

/// Whether `part_of` has left the operator in.
inline bool takes_part(const Wiring::Operator& op) { return !op.outputs.empty(); }

struct SupportedPart {
  ModelCut cut;
  /// Those that depend on the inputs, and not on constants alone.
  int64_t operators = 0;
  int64_t of = 0;
};

/// The stretch with the most operators that lies before, between or after the `refused` ones.
/// `made` is the cut that gave the wiring.
SupportedPart largest_part(const Wiring& wiring, const ModelCut& made,
                           std::span<const size_t> refused);

/// As words for a shell: "--from a --to 'b c'".
std::string flags_of(const ModelCut& cut);
std::string shell_word(std::string_view word);

}  // namespace tilesim
