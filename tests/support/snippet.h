#pragma once

// Running a few lines of assembly.

#include "tests/support/common.h"

namespace tilesim::test {

/// For a constant that a snippet does not use.
inline constexpr std::string_view kNone = "int8, [0]";

/// Runs `code` with the constants `a` and `b` ("type, [values]") in the buffers of those names, and
/// `block` ("layout, fields") in p1. Gives `count` elements of `type` from the buffer `y`. Each
/// buffer has 128 bytes, and there is a spare one, `sums`.
Ints integers(std::string_view a, std::string_view b, std::string_view block, std::string_view code,
              std::string_view type, int64_t count, const Changes& changes = {});

/// The same as text, which tells -0 from 0. The block is "convert, src_zero=1".
std::string floats(std::string_view a, std::string_view b, std::string_view code,
                   std::string_view type, int64_t count, const Changes& changes = {});

/// Runs `code` and a halt, with 64 KiB of memory.
OperatorStats stats_of(std::string_view code, const Changes& changes = {});
int64_t cycles(std::string_view code, const Changes& changes = {});

}  // namespace tilesim::test
