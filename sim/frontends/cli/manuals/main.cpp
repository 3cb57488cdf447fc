// The build runs this to write the man page and the shells' completion into a folder.

#include "isa/base/error.h"
#include "sim/frontends/cli/log.h"
#include "sim/frontends/cli/manuals/manuals.h"
#include "sim/io/output_files.h"

int main(int argc, char** argv) {
  namespace cli = tilesim::cli;
  try {
    if (argc != 2) throw tilesim::InputError("found {} operands; accepted: a folder", argc - 1);
    const cli::Description described = cli::describe_command_line();
    tilesim::OutputFiles files({});
    const auto add = [&](std::string_view name, const std::string& text) {
      files.add(fmt::format("{}/{}", argv[1], name), tilesim::bytes_of(text),
                tilesim::result::kKnown);
    };
    add("tilesim.1", cli::man_page(described));
    add("tilesim", cli::bash_completion(described));
    add("_tilesim", cli::zsh_completion(described));
    files.commit();
    return 0;
  } catch (const std::exception& error) {
    cli::log(cli::Level::error, error.what());
    return 1;
  }
}
