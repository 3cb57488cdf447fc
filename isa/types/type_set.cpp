#include "isa/types/type_set.h"

#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim {

void require_type(std::string_view field, DataType type, TypeSet accepted) {
  if (accepted.contains(type)) return;
  std::vector<std::string_view> names;
  for (const TypeDef& def : kTypes) {
    if (accepted.contains(def.type)) names.push_back(def.name);
  }
  throw InputError("{} is {}; accepted: {}", field, name_of(type), join(names));
}

void require_integer(std::string_view field, DataType type) {
  if (is_float(type)) throw InputError("{} is {}; accepted: integer types", field, name_of(type));
}

}  // namespace tilesim
