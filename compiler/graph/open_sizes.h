#pragma once

// The sizes that a model leaves open on the axes of its inputs.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "isa/program/model_cut.h"
#include "isa/program/open_size.h"

namespace tilesim {

/// What a user says of a model that its file leaves open.
struct ImportOptions {
  /// Open sizes, by name.
  std::map<std::string, int64_t> dims;
  /// For assembly text, values in place of those of its `.equ` lines.
  std::map<std::string, int64_t> defines;
  /// Which of a TFLite model's signatures to run.
  std::optional<std::string> signature;
  /// The format that a workload's weights are to have.
  std::optional<std::string> weights;
  /// Whether a language model gets a further output, with the token that it finds most likely.
  bool picks_token = false;
  /// Whether a batch is a sequence, so that its rows never run together.
  bool streams = false;
  ModelCut cut;
  /// How the user would ask for another cut. By default, the flags of the command.
  std::function<std::string(const ModelCut&)> words_for;
};

}  // namespace tilesim
