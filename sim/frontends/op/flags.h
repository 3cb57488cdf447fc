#pragma once

// The flags that describe one operator, as they were typed.

#include <map>

#include "isa/base/text.h"
#include "isa/types/data_type.h"

namespace tilesim {

struct OpFlag {
  const char* name;
  const char* placeholder;
  const char* meaning;
};

std::span<const OpFlag> op_flag_table();

/// Each reader throws an InputError that names the flag. A list has commas between its items.
struct OpFlags {
  std::map<std::string, std::string> given;

  [[nodiscard]] bool has(const std::string& name) const { return given.contains(name); }
  [[nodiscard]] std::string text(const std::string& name, std::string_view otherwise = "") const;
  [[nodiscard]] size_t choice(const std::string& name, Names names, size_t otherwise = 0) const;
  [[nodiscard]] std::vector<int64_t> integers(const std::string& name, std::string_view otherwise,
                                              Bounds bounds = kInt32Bounds) const;
  [[nodiscard]] int64_t integer(const std::string& name, std::string_view otherwise,
                                Bounds bounds = kInt32Bounds) const;
  /// Each as the nearest value of `type`, which a finite number must not outgrow.
  [[nodiscard]] std::vector<float> floats(const std::string& name, std::string_view otherwise,
                                          DataType type = DataType::float32) const;
  [[noreturn]] void refuse(const std::string& name, std::string_view accepted) const;
};

}  // namespace tilesim
