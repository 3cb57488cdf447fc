#pragma once

#include "sim/verify/diagnose/imitations.h"

namespace tilesim::diagnosis {

struct Mistake {
  std::string description;
  /// It may come about in several ways.
  std::vector<Imitation> imitations;
};

std::span<const Mistake> known_mistakes();

}  // namespace tilesim::diagnosis
