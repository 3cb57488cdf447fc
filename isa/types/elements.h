#pragma once

// Conversions between stored elements and the types that arithmetic is done in.

#include <span>
#include <vector>

#include "isa/base/bytes.h"
#include "isa/types/data_type.h"

namespace tilesim {

std::vector<int64_t> decode_integers(DataType type, ByteView bytes);
std::vector<float> decode_floats(DataType type, ByteView bytes);

/// The values must lie within the type's bounds.
void encode_integers(DataType type, std::span<const int64_t> values, ByteSpan bytes);

/// Rounds to the nearest value of `type`, ties to even. Every NaN is stored as the positive quiet
/// NaN, so that results do not depend on the host.
void encode_floats(DataType type, std::span<const float> values, ByteSpan bytes);

}  // namespace tilesim
