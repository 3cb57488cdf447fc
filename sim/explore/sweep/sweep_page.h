#pragma once

#include "sim/explore/sweep/table.h"
#include "sim/observe/html/document.h"

namespace tilesim {

std::string sweep_page(const PageHeading& heading, const SweepTable& table);

}  // namespace tilesim
