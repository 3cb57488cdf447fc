#include "sim/runtime/options.h"

#include "isa/base/limits.h"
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

ImportOptions with_dims(ImportOptions options, std::span<const std::string> arguments) {
  for (const std::string& argument : arguments) {
    const size_t equals = argument.rfind('=');
    const std::optional<int64_t> size = parse_integer(argument.substr(equals + 1));
    if (equals == std::string::npos || equals == 0 || !size || *size < 0 ||
        *size > kMaxTensorBytes) {
      throw InputError("a size is given as '{}'; accepted: NAME=N, with N from 0 to {}",
                       printable(argument), kMaxTensorBytes);
    }
    const std::string name = argument.substr(0, equals);
    if (!options.dims.emplace(name, *size).second) {
      throw InputError("the size '{}' is given twice", printable(name));
    }
  }
  return options;
}

std::optional<int64_t> tokens_to_generate(const std::optional<std::string>& count) {
  constexpr Bounds kAccepted{1, 1 << 20};
  if (!count) return std::nullopt;
  if (const int64_t value = parse_integer(*count).value_or(0); kAccepted.contains(value))
    return value;
  throw InputError("the number of tokens to generate is '{}'; accepted: {} to {}",
                   printable(*count), kAccepted.min, kAccepted.max);
}

RunOptions with_cycle_limit(RunOptions options, const std::optional<std::string>& cycles) {
  if (!cycles) return options;
  const std::optional<int64_t> limit = parse_integer(*cycles);
  if (!limit || *limit < 1 || *limit > kMaxCycleLimit) {
    throw InputError("--max-cycles is '{}'; accepted: 1 to {}", printable(*cycles), kMaxCycleLimit);
  }
  options.max_cycles = Cycles(*limit);
  options.max_instructions = INT64_MAX;
  return options;
}

}  // namespace tilesim
