#include "sim/cli/command_line.h"

#include <boost/program_options.hpp>
#include <sstream>

#include "isa/base/text.h"
#include "isa/settings/settings_file.h"
#include "sim/cli/commands.h"
#include "sim/cli/log.h"

namespace tilesim::cli {
namespace {

namespace po = boost::program_options;
using Options = po::options_description;
constexpr unsigned kHelpWidth = 100;

auto* text(const char* placeholder, std::optional<std::string>& target) {
  return po::value<std::string>()
      ->value_name(placeholder)
      ->notifier([&target, placeholder](const std::string& value) {
        if (value.empty()) {
          throw InputError("an option's value is empty; accepted: {}", placeholder);
        }
        target = value;
      });
}

void machine_options(Options& options, Arguments& to) {
  const std::string presets =
      fmt::format("the machine: a preset ({}) or a settings file", join(preset_names()));
  options.add_options()("config,c", text("PRESET|FILE.toml", to.machine.config), presets.c_str())(
      "set", po::value(&to.machine.changes)->value_name("KEY=VALUE"),
      "change one setting; `tilesim config` lists them");
}

void compiler_options(Options& options, Arguments& to) {
  const auto off = [](bool& target) {
    return po::bool_switch()->notifier([&target](bool given) { target = !given; });
  };
  options.add_options()("no-fuse", off(to.compiling.fuse),
                        "store every operator's result, so that --dump has them all")(
      "no-compact", off(to.compiling.compact),
      "go through dense tensors row by row too: the same values in more cycles");
}

void run_options(Options& options, Arguments& to) {
  options.add_options()("input,i", po::value(&to.inputs)->value_name("[NAME=]X.npy"),
                        "an input, in the model's order or by name; a batch gives several runs. "
                        "Without any, inputs are seeded random data")(
      "output,o", text("DIR", to.output), "write output_0.npy, ... there")(
      "json", text("FILE", to.json), "write the report as JSON; with - it replaces the table")(
      "dump", text("DIR", to.dump), "write every operator's result there, with an index.json")(
      "max-cycles", text("N", to.max_cycles), "fault if a run has not ended by then");
  compiler_options(options, to);
  machine_options(options, to);
}

void assemble_options(Options& options, Arguments& to) {
  options.add_options()("output,o", text("PROGRAM.tsp", to.output)->required(),
                        "the program to write");
  machine_options(options, to);
}

void compile_options(Options& options, Arguments& to) {
  options.add_options()("input,i", po::value(&to.inputs)->value_name("[NAME=]X.npy"),
                        "needed only for an input that decides a shape or has a symbolic size");
  compiler_options(options, to);
  assemble_options(options, to);
}

void disassemble_options(Options& options, Arguments& to) {
  options.add_options()("output,o", text("TEXT.s", to.output),
                        "the text to write, instead of printing it");
}

struct Command {
  std::string_view name;
  std::string_view operand;
  std::string_view summary;
  std::string_view example;
  void (*add_options)(Options&, Arguments&);
  void (*perform)(const Arguments&);
};

constexpr std::array kCommands = {
    Command{"run", "FILE", "Run a model, a program or assembly text, and show where the cycles go",
            "model.tflite -i image.npy -o out --set matrix.rows=32", run_options, run},
    Command{"compile", "MODEL", "Compile a TFLite or ONNX model into a program",
            "model.tflite -o model.tsp --set scratchpad.size=64KiB", compile_options, compile},
    Command{"asm", "TEXT.s", "Assemble text into a program", "kernel.s -o kernel.tsp",
            assemble_options, assemble},
    Command{"disasm", "PROGRAM.tsp", "Turn a program into text that assembles to the same bytes",
            "model.tsp -o model.s", disassemble_options, disassemble},
    Command{"config", "", "Print every setting with its value, unit and meaning, as TOML",
            "--set vector.lanes=64 > mine.toml", machine_options, show_config},
    Command{"isa", "", "Print the instruction reference, as Markdown", "| less",
            [](Options&, Arguments&) {}, show_isa},
    Command{"operators", "", "Print the supported operators and their types, as Markdown", "| less",
            [](Options&, Arguments&) {}, show_operators},
};

std::string overview() {
  std::string help =
      "tilesim runs quantized models and hand-written kernels on a simulated accelerator,\n"
      "and gives the exact outputs and the cycles.\n\n"
      "Usage: tilesim COMMAND [options]\n       tilesim --version\n\nCommands:\n";
  for (const Command& command : kCommands) {
    help += fmt::format("  {:<11}{}\n", command.name, command.summary);
  }
  return help +
         "\n`tilesim COMMAND --help` gives a command's options.\n\n"
         "Exit status: 0 success, 2 bad usage or input, 3 the program faulted, 70 a bug in "
         "tilesim.\n";
}

std::string help_for(const Command& command, const Options& options) {
  std::ostringstream listing;
  listing << options;
  return fmt::format("{}.\n\nUsage: tilesim {} {}{}[options]\n\n{}\nExample: tilesim {} {}\n",
                     command.summary, command.name, command.operand,
                     command.operand.empty() ? "" : " ", listing.str(), command.name,
                     command.example);
}

void perform(const Command& command, const std::vector<std::string>& words) {
  Arguments arguments;
  Options options("Options", kHelpWidth);
  command.add_options(options, arguments);
  options.add_options()("verbose,v", "also say what takes the host's time")(
      "quiet,q", "no notes and no progress bar")("help,h", "show this help");

  // An abbreviation that works today would stop working when an option is added.
  const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  const po::parsed_options parsed =
      po::command_line_parser(words).options(options).style(style).run();
  po::variables_map given;
  po::store(parsed, given);
  if (given.contains("help")) return print(help_for(command, options));

  const std::vector<std::string> operands =
      po::collect_unrecognized(parsed.options, po::include_positional);
  if (operands.size() != (command.operand.empty() ? 0 : 1)) {
    throw po::error(fmt::format("found {} operands{}{}; accepted: {}", operands.size(),
                                operands.empty() ? "" : ": ", join(operands, " ", printable),
                                command.operand.empty() ? "none" : command.operand));
  }
  if (!operands.empty()) arguments.file = operands[0];
  po::notify(given);
  show_from(given.contains("verbose") ? Level::debug
            : given.contains("quiet") ? Level::warning
                                      : Level::note);
  command.perform(arguments);
}

}  // namespace

void dispatch(std::span<const std::string> words) {
  if (words.empty()) throw InputError("a command is missing\n\n{}", overview());
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") return print(overview());
  if (words[0] == "--version") return print("tilesim " TILESIM_VERSION "\n");
  const Command& command =
      kCommands.at(index_of(words[0], names_of(kCommands, &Command::name), "command"));
  try {
    perform(command, {words.begin() + 1, words.end()});
  } catch (const po::error& error) {
    throw InputError("{0}: {1}; see `tilesim {0} --help`", command.name, printable(error.what()));
  }
}

}  // namespace tilesim::cli
