#pragma once

#include "sim/explore/calibration/calibration.h"

namespace tilesim {

std::string calibration_text(const Calibration& found, std::span<const Measurement> rows);
std::string calibration_json(const Calibration& found, std::span<const Measurement> rows);

}  // namespace tilesim
