#pragma once

#include <cstdint>
#include <stdexcept>

namespace tilesim {

/// The values are the command's exit statuses.
enum class Status : uint8_t {
  success = 0,
  mismatch = 1,
  bad_input = 2,
  fault = 3,
  regression = 4,
  own_bug = 70
};

struct Failure : std::runtime_error {
  Failure(Status status, const std::string& message)
      : std::runtime_error(message), status(status) {}

  Status status;
};

/// Whose fault an exception is, and what to say about it.
Failure failure_of(const std::exception& error);

}  // namespace tilesim
