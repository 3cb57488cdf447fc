#pragma once

#include <span>
#include <string>
#include <string_view>

#include "isa/config/settings.h"

namespace tilesim {

/// `fit` decides which programs a machine can run, `timing` changes only cycles, `numerics` changes
/// values, and `estimate` changes only the estimates of energy and area.
enum class SettingKind : uint8_t { fit, timing, numerics, estimate };

struct Setting {
  std::string_view key;
  SettingKind kind;
  std::string_view unit;
  std::string_view meaning;
  std::string (*accepted)();
  std::string (*get)(const Settings&);
  /// Returns false, and changes nothing, if the text is not an accepted value.
  bool (*try_set)(Settings&, std::string_view);
};

std::span<const Setting> setting_table();

/// Throws an InputError for an unknown key or a value that is not accepted.
void set_setting(Settings& settings, std::string_view key, std::string_view value);

}  // namespace tilesim
