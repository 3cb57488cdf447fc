#pragma once

// The results of studies, for a terminal.

#include "sim/explore/sweep/choice.h"
#include "sim/explore/what_if.h"

namespace tilesim {

/// For each model: its rows, or only the front if they are many; the points that cannot run; and
/// the narrowest accumulator that changes no output, if that width is varied.
std::string sweep_text(const SweepTable& table, std::span<const Metric> metrics);

std::string choice_text(const SweepTable& table, std::span<const Metric> metrics, const Goal& goal,
                        const std::optional<Choice>& choice);

std::string quality_text(const Quality& quality, int64_t runs);

std::string what_if_text(std::span<const WhatIf> ranking, int64_t cycles);

}  // namespace tilesim
