#include "sim/runtime/machine_choice.h"

#include "isa/base/text.h"
#include "isa/config/setting_table.h"
#include "isa/config/settings_file.h"

namespace tilesim {

Settings MachineChoice::applied_to(const Settings& base) const {
  Settings settings = config ? default_settings() : base;
  settings.numerics = base.numerics;
  if (config) apply_config(settings, *config);
  for (const std::string_view change : changes) {
    const size_t equals = change.find('=');
    if (equals == std::string_view::npos) {
      throw InputError("--set has '{}'; accepted: KEY=VALUE", printable(change));
    }
    with_context("--set", [&] {
      set_setting(settings, change.substr(0, equals), change.substr(equals + 1));
    });
  }
  return settings;
}

std::vector<std::string> MachineChoice::files() const {
  Settings unused = default_settings();
  return config ? apply_config(unused, *config) : std::vector<std::string>();
}

}  // namespace tilesim
