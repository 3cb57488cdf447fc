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

/// Of any type, each as the nearest float32.
std::vector<float> decode_numbers(DataType type, ByteView bytes);

// Between rows of `length` 4-bit elements that take a byte each, and the same two to a byte. Each
// packed row starts a new byte, and its first `skipped` halves are no elements.
Bytes pack_rows(ByteView elements, int64_t length);
Bytes unpack_rows(DataType type, ByteView packed, int64_t length, int64_t skipped = 0);

}  // namespace tilesim
