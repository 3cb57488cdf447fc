#pragma once

#include <fmt/core.h>

#include <optional>
#include <stdexcept>
#include <string_view>

namespace tilesim {

/// The part of a form that a verifier is looking at. What it finds is our bug and not the user's,
/// so it throws a std::logic_error.
struct Verification {
  std::string_view part;
  std::optional<size_t> number;

  template <class... Args>
  void that(bool holds, fmt::format_string<Args...> otherwise, Args&&... args) const {
    if (holds) return;
    throw std::logic_error(fmt::format("{}{}: {}", part, number ? fmt::format(" {}", *number) : "",
                                       fmt::format(otherwise, std::forward<Args>(args)...)));
  }
};

}  // namespace tilesim
