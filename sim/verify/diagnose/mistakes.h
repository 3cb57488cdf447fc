#pragma once

#include "sim/verify/diagnose/fault_models.h"

namespace tilesim::diagnosis {

struct Mistake {
  std::string description;
  /// It may come about in several ways.
  std::vector<FaultModel> fault_models;
};

std::span<const Mistake> known_mistakes();

}  // namespace tilesim::diagnosis
