#pragma once

// Many streaming models take their state as inputs and give it back as outputs, and nothing in the
// file says which belong together.

#include "isa/program/program.h"
#include "sim/runtime/bound_inputs.h"

namespace tilesim {

/// How often the user gives an input of a sequence.
enum class Supply : uint8_t { each_step, once, never };

/// The state that the program does not declare itself. `given` has "INPUT=OUTPUT", or "INPUT=" for
/// what is no state. Another input pairs with an output of its type: the one that is named after
/// it, or else the only one, if the input is never given. With `must_decide`, it throws an
/// InputError wherever the user could mean something else.
std::vector<Program::State> pair_states(const Program& program, std::span<const Supply> supplies,
                                        std::span<const std::string> given, bool must_decide,
                                        const Notify& notify);

}  // namespace tilesim
