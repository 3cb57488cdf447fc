#include "sim/runtime/status.h"

#include "isa/base/error.h"

namespace tilesim {

Failure failure_of(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const Failure*>(&error)) return *failure;
  if (dynamic_cast<const InputError*>(&error) != nullptr) return {Status::bad_input, error.what()};
  if (dynamic_cast<const Fault*>(&error) != nullptr) return {Status::fault, error.what()};
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return {Status::bad_input, "this input needs more memory than the host has"};
  }
  return {Status::own_bug, fmt::format("this is a bug in tilesim: {}", error.what())};
}

}  // namespace tilesim
