#pragma once

#include <initializer_list>

#include "isa/types/data_type.h"

namespace tilesim {

class TypeSet {
 public:
  constexpr TypeSet(std::initializer_list<DataType> types) {
    for (const DataType type : types) members_ |= uint64_t{1} << static_cast<int>(type);
  }

  static constexpr TypeSet of(NumberClass number_class) {
    TypeSet set{};
    for (const TypeDef& def : kTypes) {
      if (def.number_class == number_class) set = set | TypeSet{def.type};
    }
    return set;
  }

  [[nodiscard]] constexpr bool contains(DataType type) const {
    return (members_ & TypeSet{type}.members_) != 0;
  }

  friend constexpr TypeSet operator|(TypeSet a, TypeSet b) {
    a.members_ |= b.members_;
    return a;
  }

 private:
  uint64_t members_ = 0;
};

inline constexpr TypeSet kFloatTypes = TypeSet::of(NumberClass::floating);

/// Those that models compute in. Narrower floats are codes, which come with a scale.
inline constexpr TypeSet kWideFloatTypes = {DataType::float16, DataType::bfloat16,
                                            DataType::float32};

// Each throws an InputError that names the field.
void require_type(std::string_view field, DataType type, TypeSet accepted);
void require_integer(std::string_view field, DataType type);

}  // namespace tilesim
