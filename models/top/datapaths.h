#pragma once

// What reports need to know of the units that compute. `docs/design/studies.md` explains the energy
// and the area.

#include "models/interfaces/unit_table.h"

namespace tilesim {

Datapath array_datapath();
Datapath lanes_datapath();

}  // namespace tilesim
