#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tilesim {

/// How many weights may differ from zero in each group of four adjacent input channels. Each
/// pattern includes those after it.
enum class Sparsity : uint8_t { none, two_of_four, one_of_four };
inline constexpr std::array<std::string_view, 3> kSparsityNames = {"none", "2:4", "1:4"};

inline constexpr int64_t kSparseGroup = 4;
constexpr int64_t kept_of_four(Sparsity pattern) {
  return kSparseGroup >> static_cast<int>(pattern);
}

}  // namespace tilesim
