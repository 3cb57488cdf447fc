#include "isa/semantics/semantics.h"

namespace tilesim {

void require_one_domain(const Instruction& instruction, std::initializer_list<DataType> types) {
  if (std::ranges::none_of(types, is_float)) return;
  if (!std::ranges::all_of(types, is_float)) {
    throw InputError("the types are {}; accepted: all integers or all floats",
                     join(types, ", ", [](DataType type) { return name_of(type); }));
  }
  if (instruction.params != ParamRegister::none) {
    throw InputError("params is p{}; accepted with floats: none",
                     static_cast<int>(instruction.params));
  }
}

}  // namespace tilesim
