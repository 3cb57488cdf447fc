#pragma once

#include "sim/explore/what_if.h"

namespace tilesim {

/// A run's JSON report, with the keys `quality` and `what_if` for those that are there.
std::string with_studies(std::string report, const std::optional<Quality>& quality,
                         std::span<const WhatIf> ranking);

}  // namespace tilesim
