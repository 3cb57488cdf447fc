#include "isa/config/settings_file.h"

#include <toml++/toml.h>

#include <filesystem>

#include "isa/base/error.h"
#include "isa/base/file.h"
#include "isa/base/foreign_files.h"
#include "isa/base/limits.h"
#include "isa/base/text.h"
#include "isa/config/setting_table.h"

namespace tilesim {
namespace {

constexpr int64_t kFormat = 1;
constexpr int64_t kMaxDotsOnALine = 256;

struct Preset {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kPresets = {
#include "presets.inc"
};

std::string place(const std::string& file, const toml::source_region& region) {
  return fmt::format("{}:{}:{}", file, region.begin.line, region.begin.column);
}

std::string as_setting_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  throw InputError("found a list or a date; accepted: a number, a string, true or false");
}

void apply_table(Settings& settings, const toml::table& table, const std::string& prefix,
                 const std::string& file) {
  for (const auto& entry : table) {
    const std::string key = prefix + std::string(entry.first.str());
    const toml::node& node = entry.second;
    if (const auto* inner = node.as_table()) {
      apply_table(settings, *inner, key + ".", file);
    } else if (key != "format" && key != "extends") {
      with_context(place(file, node.source()),
                   [&] { set_setting(settings, key, as_setting_text(node)); });
    }
  }
}

std::string config_text(const std::string& name) {
  const auto* preset = std::ranges::find(kPresets, name, &Preset::name);
  if (preset != kPresets.end()) return std::string(preset->text);
  std::error_code ignored;
  if (name.find_first_of("./") != std::string::npos || std::filesystem::exists(name, ignored)) {
    const Bytes file = read_file(name);
    with_context(name, [&] { refuse_foreign(file, "TOML in UTF-8"); });
    return std::string(as_text(file));
  }
  return std::string(kPresets.at(index_of(name, preset_names(), "preset")).text);
}

/// Each part of a dotted key is a table, which toml++ goes through by recursion. A key lies on one
/// line, which starts with # only if a long string ends there.
void refuse_deep_keys(const std::string& name, std::string_view text) {
  for (size_t number = 1; const std::string_view line : split(text, '\n')) {
    const bool comment = line.starts_with('#') && line.find(R"(""")") == std::string_view::npos &&
                         line.find("'''") == std::string_view::npos;
    const int64_t dots = comment ? 0 : std::ranges::count(line, '.');
    if (dots > kMaxDotsOnALine) {
      throw InputError("{}:{}: the line has {} dots; accepted: up to {}", name, number,
                       with_commas(dots), kMaxDotsOnALine);
    }
    ++number;
  }
}

toml::table parse_config(const std::string& name) {
  const std::string text = config_text(name);
  refuse_deep_keys(name, text);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError("{}: not valid TOML: {}", place(name, error.source()),
                     printable(error.description()));
  }
}

void apply_chain(Settings& settings, const std::string& name, std::vector<std::string>& chain) {
  if (std::ranges::count(chain, name) > 0 || chain.size() == kMaxNesting) {
    throw InputError("{}: 'extends' goes round in a circle, or through over {} files", name,
                     kMaxNesting);
  }
  chain.push_back(name);
  const toml::table table = parse_config(name);
  if (const auto* format = table.get("format")) {
    with_context(place(name, format->source()), [&] {
      const std::string found = as_setting_text(*format);
      if (parse_integer(found) == kFormat) return;
      throw InputError("the settings format is '{}'; accepted: {}", printable(found), kFormat);
    });
  }
  if (const auto* extends = table.get("extends")) {
    with_context(place(name, extends->source()), [&] {
      const std::string base = as_setting_text(*extends);
      apply_chain(settings, base.ends_with(".toml") ? path_beside(name, base) : base, chain);
    });
  }
  apply_table(settings, table, "", name);
}

}  // namespace

const Settings& default_settings() {
  static const Settings defaults = [] {
    Settings settings{};
    apply_config(settings, "default");
    return settings;
  }();
  return defaults;
}

std::vector<std::string_view> preset_names() { return names_of(kPresets, &Preset::name); }

std::vector<std::string> apply_config(Settings& settings, const std::string& preset_or_path) {
  std::vector<std::string> chain;
  apply_chain(settings, preset_or_path, chain);
  return chain;
}

std::string to_toml(const Settings& settings) {
  constexpr std::array<std::string_view, 4> kKinds = {"fit", "timing", "numerics", "estimate"};
  std::string text = fmt::format("format = {}\n", kFormat);
  std::string_view open_section;
  for (const Setting& setting : setting_table()) {
    const size_t dot = setting.key.find('.');
    const std::string_view section = dot == std::string::npos ? "" : setting.key.substr(0, dot);
    if (section != open_section) text += fmt::format("\n[{}]", section);
    open_section = section;

    const std::string value = setting.get(settings);
    const bool bare = parse_real<double>(value) || value == "true" || value == "false";
    text += fmt::format("\n# {}\n# {}; {}{}{}\n{} = {}\n", setting.meaning,
                        kKinds.at(static_cast<size_t>(setting.kind)), setting.accepted(),
                        setting.unit.empty() ? "" : " ", setting.unit, setting.key.substr(dot + 1),
                        bare ? value : '"' + value + '"');
  }
  return text;
}

}  // namespace tilesim
