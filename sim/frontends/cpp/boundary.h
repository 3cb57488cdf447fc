#pragma once

// Between the public types and ours.

#include <tilesim/error.h>
#include <tilesim/machine.h>

#include "isa/base/error.h"
#include "sim/runtime/options.h"

namespace tilesim::api {

template <class Action>
decltype(auto) with_public_errors(Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const InputError& error) {
    throw Error(error.what());
  } catch (const Fault& fault) {
    throw Error(fault.what());
  }
}

inline Settings settings_of(const Machine& machine) {
  return with_public_errors(
      [&] { return MachineChoice{machine.config, machine.settings}.applied_to(); });
}

}  // namespace tilesim::api
