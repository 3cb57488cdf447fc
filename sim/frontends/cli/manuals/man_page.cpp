#include "isa/base/text.h"
#include "sim/frontends/cli/manuals/manuals.h"

namespace tilesim::cli {
namespace {

/// One line that troff shows as it is, with hyphens that can be pasted into a shell.
std::string escaped(std::string_view text) {
  std::string line = "\\&";
  for (const char letter : text) {
    switch (letter) {
      case '\\': line += "\\e"; break;
      case '-': line += "\\-"; break;
      case '`': line += "\\(ga"; break;
      case '\'': line += "\\(aq"; break;
      case '\n': line += ' '; break;
      default: line += letter;
    }
  }
  return line;
}

std::string option_entry(const OptionDescription& option) {
  return fmt::format(
      ".TP\n{}\\fB{}\\fR \\fI{}\\fR\n{}\n",
      option.letter.empty() ? "" : fmt::format("\\fB{}\\fR, ", escaped(option.letter)),
      escaped(option.name), escaped(option.placeholder), escaped(option.meaning));
}

std::string command_section(const CommandDescription& command) {
  return fmt::format(".SS tilesim {0} {1}\n{2}.\n.IP\n.EX\ntilesim {0} {3}\n.EE\n{4}", command.name,
                     escaped(command.operand), escaped(command.summary), escaped(command.example),
                     join(command.options, "", option_entry));
}

}  // namespace

std::string man_page(const Description& described) {
  return fmt::format(R"(.TH TILESIM 1 "" "tilesim {}" "User Commands"
.nr HY 0
.nh
.ad l
.SH NAME
tilesim \- simulate a neural-network accelerator
.SH SYNOPSIS
.B tilesim
.I COMMAND
.RI [ options ]
.br
.B tilesim \-\-version
.SH DESCRIPTION
{}
Results go to standard output, and diagnostics to standard error.
.SH COMMANDS
{}.SH EXIT STATUS
{}
.SH ENVIRONMENT
.TP
.B NO_COLOR
If it is not empty, diagnostics have no colour.
)",
                     TILESIM_VERSION, escaped(described.purpose),
                     join(described.commands, "", command_section), escaped(described.statuses));
}

}  // namespace tilesim::cli
