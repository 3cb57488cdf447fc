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

ImportOptions with_defines(ImportOptions options, std::span<const std::string> arguments) {
  for (const std::string& argument : arguments) {
    const size_t equals = argument.find('=');
    const std::optional<int64_t> value = parse_integer(argument.substr(equals + 1));
    if (equals == std::string::npos || equals == 0 || !value) {
      throw InputError("a constant is given as '{}'; accepted: NAME=INTEGER", printable(argument));
    }
    const std::string name = argument.substr(0, equals);
    if (!options.defines.emplace(name, *value).second) {
      throw InputError("the constant '{}' is given twice", printable(name));
    }
  }
  return options;
}

int64_t integer_option(std::string_view what, std::string_view text, Bounds accepted) {
  const std::optional<int64_t> value = parse_integer(text);
  if (value && accepted.contains(*value)) return *value;
  throw InputError("{} is '{}'; accepted: {} to {}", what, printable(text), accepted.min,
                   accepted.max);
}

std::optional<int64_t> tokens_to_generate(const std::optional<std::string>& count) {
  if (!count) return std::nullopt;
  return integer_option("the number of tokens to generate", *count, {1, 1 << 20});
}

RunOptions with_cycle_limit(RunOptions options, const std::optional<std::string>& cycles) {
  if (!cycles) return options;
  options.max_cycles = Cycles(integer_option("--max-cycles", *cycles, {1, kMaxCycleLimit}));
  options.max_instructions = INT64_MAX;
  return options;
}

}  // namespace tilesim
