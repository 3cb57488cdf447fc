#pragma once

// The terminal: results go to standard output, and diagnostics through spdlog to standard error.

#include <cstdint>
#include <string>
#include <string_view>

namespace tilesim::cli {

inline constexpr std::string_view kRandomInputs =
    "no -i gives any data, so the inputs are seeded random data";

enum class Level : uint8_t { debug, note, warning, error };

void show_from(Level least);
[[nodiscard]] bool shows(Level level);
void log(Level level, std::string_view message);
inline void note(const std::string& message) { log(Level::note, message); }

/// Throws an InputError if standard output cannot take it.
void print(std::string_view result);

}  // namespace tilesim::cli
