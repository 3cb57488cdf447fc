#pragma once

// The command line as plain data, from which the man page and the shells' completion are made.

#include <string>
#include <vector>

namespace tilesim::cli {

struct OptionDescription {
  /// "--output"
  std::string name;
  /// "-o", or empty.
  std::string letter;
  /// Empty for a switch.
  std::string placeholder;
  std::string meaning;
};

struct CommandDescription {
  std::string name;
  std::string operand;
  std::string summary;
  std::string example;
  std::vector<OptionDescription> options;
};

struct Description {
  std::string purpose;
  std::string statuses;
  std::vector<CommandDescription> commands;
};

Description describe_command_line();

}  // namespace tilesim::cli
