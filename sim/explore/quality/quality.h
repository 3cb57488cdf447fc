#pragma once

#include "isa/program/program.h"
#include "sim/explore/sweep/table.h"

namespace tilesim {

/// The first output holds the scores, and its last axis of more than one element is the classes.
/// So a run may make several predictions.
struct Scores {
  int64_t classes = 1;
  int64_t per_run = 0;
};

Scores scores_of(const Program& program);

/// Both lists hold the program's outputs of all runs. `labels` has a class for each prediction, or
/// is empty. Of equal scores, the first class wins.
Quality quality_of(const Program& program, std::span<const Array> outputs,
                   std::span<const Array> reference, std::span<const int64_t> labels);

}  // namespace tilesim
