#pragma once

// Inside the C API, failures are exceptions. Here they become a status and a message.

#include <initializer_list>
#include <string_view>

#include "isa/base/error.h"
#include "sim/frontends/c/include/tilesim.h"

namespace tilesim::c_api {

struct Argument {
  std::string_view name;
  const void* pointer;
};

/// Fails with the status for a null pointer at the first that is one.
void require_given(std::initializer_list<Argument> arguments);

/// Keeps the message of the exception that is being handled, and returns its status.
tilesimStatus record_failure(const char* function) noexcept;

/// Runs the body of `function`, and lets no exception out.
template <class Body>
tilesimStatus guarded(const char* function, Body body) noexcept {
  try {
    body();
    return TILESIM_SUCCESS;
  } catch (...) {
    return record_failure(function);
  }
}

}  // namespace tilesim::c_api
