#include "isa/base/text.h"
#include "isa/config/setting_table.h"
#include "isa/config/settings_file.h"
#include "sim/frontends/cli/manuals/manuals.h"
#include "sim/frontends/op/catalogue.h"

namespace tilesim::cli {
namespace {

/// What may stand where the help has a placeholder.
struct Offer {
  std::string words;
  bool files = false;
  /// The words are settings, which go on with '='.
  bool keys = false;
};

Offer offer_for(std::string_view placeholder) {
  const auto has = [&](std::string_view part) {
    return placeholder.find(part) != std::string_view::npos;
  };
  if (placeholder == "NAME") return {join(op_catalogue(), " ", &CatalogueEntry::name)};
  if (has("KEY=")) return {.words = join(setting_table(), " ", &Setting::key), .keys = true};
  if (has("PRESET")) return {join(preset_names(), " "), true};
  return {.files = std::ranges::any_of(std::array{"FILE", "DIR", "MODEL", "CASE", "."}, has) &&
                   !has("METRIC") && !has(",")};
}

std::string spellings(const OptionDescription& option, std::string_view separator) {
  return option.letter.empty() ? option.name
                               : fmt::format("{}{}{}", option.letter, separator, option.name);
}

std::string bash_offer(std::string_view placeholder) {
  const auto [words, files, keys] = offer_for(placeholder);
  return fmt::format("words='{}' files={:d} keys={:d}", words, files, keys);
}

std::string bash_command(const CommandDescription& command) {
  std::string text = fmt::format("    {})\n      case $previous in\n", command.name);
  for (const OptionDescription& option : command.options) {
    if (option.placeholder.empty()) continue;
    text +=
        fmt::format("        {}) {} ;;\n", spellings(option, "|"), bash_offer(option.placeholder));
  }
  const std::string flags =
      join(command.options, " ", [](const auto& option) { return spellings(option, " "); });
  return text + fmt::format(
                    "        *) if [[ $current == -* ]]; then words='{}'; else {}; fi ;;\n"
                    "      esac ;;\n",
                    flags, bash_offer(command.operand));
}

/// Within single quotes, for a part of an `_arguments` specification.
std::string zsh_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("[]:\\`$").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  }
  return escaped;
}

std::string zsh_value(std::string_view placeholder) {
  const auto [words, files, keys] = offer_for(placeholder);
  return fmt::format(":{}:{{{}{}}}", zsh_escaped(placeholder),
                     words.empty() ? "" : fmt::format("compadd {}{}; ", keys ? "-S = " : "", words),
                     files ? "_files" : "true");
}

std::string zsh_command(const CommandDescription& command) {
  std::string text = fmt::format("  {}) _arguments", command.name);
  for (const OptionDescription& option : command.options) {
    for (const std::string& spelling : {option.letter, option.name}) {
      if (spelling.empty()) continue;
      text += fmt::format(" \\\n    '*{}[{}]{}'", spelling, zsh_escaped(option.meaning),
                          option.placeholder.empty() ? "" : zsh_value(option.placeholder));
    }
  }
  if (!command.operand.empty()) text += fmt::format(" \\\n    '*{}'", zsh_value(command.operand));
  return text + " ;;\n";
}

}  // namespace

std::string bash_completion(const Description& described) {
  return fmt::format(R"(# bash completion for tilesim
_tilesim() {{
  local current=$2 previous=$3 words= files=0 keys=0
  if ((COMP_CWORD == 1)); then
    words='{} --help --version'
  else
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
  if ((keys)); then
    COMPREPLY=("${{COMPREPLY[@]/%/=}}")
    compopt -o nospace 2>/dev/null
  fi
  if ((files)); then
    mapfile -t -O ${{#COMPREPLY[@]}} COMPREPLY < <(compgen -f -- "$current")
    compopt -o filenames 2>/dev/null
  fi
  return 0
}}
complete -F _tilesim tilesim
)",
                     join(described.commands, " ", &CommandDescription::name),
                     join(described.commands, "", bash_command));
}

std::string zsh_completion(const Description& described) {
  const auto entry = [](const CommandDescription& command) {
    return fmt::format("    '{}:{}'\n", command.name, zsh_escaped(command.summary));
  };
  return fmt::format(R"(#compdef tilesim
if ((CURRENT == 2)); then
  local -a known=(
{}  )
  _describe command known
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     join(described.commands, "", entry),
                     join(described.commands, "", zsh_command));
}

}  // namespace tilesim::cli
