#pragma once

// The machine that calls are compiled for, and the streams that they run on.

#include "isa/config/settings.h"
#include "sim/frontends/c/include/tilesim.h"

namespace tilesim::c_api {

Settings chosen_machine();

void check_stream(tilesimStream stream);
void record_cycles(tilesimStream stream, const tilesimCycles& cycles);

}  // namespace tilesim::c_api
