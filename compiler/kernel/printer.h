#pragma once

#include "compiler/kernel/module.h"

namespace tilesim {

/// Each kernel's loops, operands and body, after the buffers that it is the first to use.
std::string to_text(const KernelModule& module);

// The printers of later forms name things in the same way.

/// "kernel 3: contraction, of op2 CONV_2D 'conv1'"
std::string kernel_heading(const KernelModule& module, size_t index);
std::string_view loop_name(const Kernel& kernel, size_t loop);
std::string_view name_of(Storage storage);

}  // namespace tilesim
