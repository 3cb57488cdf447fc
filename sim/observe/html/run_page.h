#pragma once

#include "sim/observe/html/document.h"
#include "sim/observe/html/run_recorder.h"
#include "sim/observe/report/report.h"

namespace tilesim {

std::string run_page(const PageHeading& heading, const Program& program, const Report& report,
                     const RunRecorders& recorders);

}  // namespace tilesim
