#pragma once

#include <stdexcept>

namespace tilesim::api {

/// Something that was given cannot be used. The message says what was found and what is accepted.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tilesim::api
