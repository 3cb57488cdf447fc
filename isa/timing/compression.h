#pragma once

#include "isa/base/bytes.h"

namespace tilesim {

/// The size of the bytes in a Golomb-Rice code, and never more than their own. Each block of 1 KiB
/// codes the distances from its commonest byte, with the parameter that suits it best. A block
/// that has many of that byte may instead mark them with a bit each, and code only the others.
int64_t compressed_size(ByteView bytes);

}  // namespace tilesim
