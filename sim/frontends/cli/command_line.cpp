#include "sim/frontends/cli/command_line.h"

#include <filesystem>
#include <sstream>

#include "compiler/graph/wiring.h"
#include "isa/base/text.h"
#include "sim/frontends/cli/description.h"
#include "sim/frontends/cli/log.h"
#include "sim/frontends/cli/options.h"
#include "sim/frontends/op/catalogue.h"

namespace tilesim::cli {
namespace {

constexpr unsigned kHelpWidth = 100;

std::string listing(const Options& options) {
  std::ostringstream stream;
  stream << options;
  return stream.str();
}

/// For all operators, or for one with only the flags that it takes.
std::string op_help(const Options& options, std::span<const std::string> operands) {
  constexpr std::string_view kReading =
      "It shows each element beside the exact result of real arithmetic, with the error and its\n"
      "derived bound; then the parameter blocks and the cycles. The exit status is 1 if an error\n"
      "exceeds its bound.";
  if (operands.empty()) {
    const auto line = [](const CatalogueEntry& entry) {
      return fmt::format("  {:<12}{}\n", entry.name, entry.formula);
    };
    return fmt::format(
        "Run one operator, described by flags. x is its input, w its second operand and y its "
        "result.\n{}\n\n"
        "Usage: tilesim op NAME [options]\nExample: tilesim op {} {}\n\n"
        "Operators (`tilesim op NAME --help` gives the flags of one):\n{}\n{}",
        kReading, op_catalogue()[0].name, op_catalogue()[0].example, join(op_catalogue(), "", line),
        listing(options));
  }
  const CatalogueEntry& entry = op_named(operands[0]);
  Options own("Options", kHelpWidth);
  for (const auto& option : options.options()) {
    const auto describes = [&](const OpFlag& flag) { return flag.name == option->long_name(); };
    if (entry.takes(option->long_name()) || std::ranges::none_of(op_flag_table(), describes))
      own.add(option);
  }
  return fmt::format(
      "{0}\n{1}\n\n{2}\n\nUsage: tilesim op {3} [options]\nExample: tilesim op {3} {4}\n\n{5}",
      entry.formula, entry.details, kReading, entry.name, entry.example, listing(own));
}

struct Command {
  std::string_view name;
  std::string_view operand;
  std::string_view summary;
  std::string_view example;
  void (*add_options)(Options&, Arguments&);
  void (*perform)(const Arguments&);
  /// In place of the usual help.
  std::string (*help)(const Options&, std::span<const std::string> operands) = nullptr;
};

constexpr std::array kCommands = {
    Command{"run", "FILE",
            "Run a model, a program, assembly or Vela's output, and show where the cycles go",
            "model.tflite -i image.npy -o out --set matrix.rows=32", run_options, run},
    Command{"op", "NAME", "Run one operator from flags, and check it against real arithmetic",
            "abs --x -128,1,21 --x-scale 0.25", op_options, run_op, op_help},
    Command{"sweep", "FILE...", "Try many machines, and find the best one within limits",
            "model.tflite --vary matrix.rows=4..64:x2 --limit latency_ms=2 --csv rows.csv",
            sweep_options, sweep},
    Command{"calibrate", "CYCLES.csv", "Fit settings to cycles that you have measured",
            "cycles.csv --vary memory.latency=10..100:2 -o fitted.toml", calibrate_options,
            calibrate},
    Command{"traffic", "", "Send strided streams to the machine's memory, without a core",
            "--stream R:0:256:4096:1000:16 --set memory.device=ddr4-3200", traffic_options,
            traffic},
    Command{"check", "PATH...",
            "Check cases, models, kernels or tensors, and say what the mistake was",
            "cases --junit results.xml --baseline cycles.json", check_options, check},
    Command{"record", "FILE", "Keep a run's inputs and outputs as a case for `check`",
            "model.tflite -i image.npy -o cases/image", record_options, record},
    Command{"diff", "OLD.json NEW.json",
            "Say which operators and causes moved between two reports or baselines",
            "before.json after.json", [](Options&, Arguments&) {}, diff},
    Command{"compile", "MODEL", "Compile a TFLite or ONNX model into a program",
            "model.tflite -o model.tsp --set scratchpad.size=64KiB", compile_options, compile},
    Command{"asm", "TEXT.s", "Assemble text into a program", "kernel.s -o kernel.tsp",
            assemble_options, assemble},
    Command{"disasm", "FILE", "Turn a program into assembly text, or list an Ethos-U's commands",
            "model.tsp -o model.s", disassemble_options, disassemble},
    Command{"config", "", "Print every setting with its value, unit and meaning, as TOML",
            "--set vector.lanes=64 > mine.toml", machine_options, show_config},
    Command{"isa", "", "Print the instruction reference, as Markdown", "| less", isa_options,
            show_isa},
    Command{"operators", "", "Print the supported operators and their types, as Markdown", "| less",
            [](Options&, Arguments&) {}, show_operators},
};

constexpr std::string_view kPurpose =
    "tilesim runs quantized models and hand-written kernels on a simulated accelerator,\n"
    "and gives the exact outputs and the cycles.";
constexpr std::string_view kStatuses =
    "0 success, 1 values are wrong, 2 bad usage or input, 3 the program faulted,\n"
    "4 cycles regressed, 70 a bug in tilesim.";

std::string overview() {
  const auto line = [](const Command& command) {
    return fmt::format("  {:<11}{}\n", command.name, command.summary);
  };
  return fmt::format(
      "{}\n\nUsage: tilesim COMMAND [options]\n       tilesim --version\n\nCommands:\n{}\n"
      "`tilesim COMMAND --help` gives a command's options.\n\nExit status: {}\n",
      kPurpose, join(kCommands, "", line), kStatuses);
}

std::string help_for(const Command& command, const Options& options) {
  return fmt::format("{}.\n\nUsage: tilesim {} {}{}[options]\n\n{}\nExample: tilesim {} {}\n",
                     command.summary, command.name, command.operand,
                     command.operand.empty() ? "" : " ", listing(options), command.name,
                     command.example);
}

Options options_of(const Command& command, Arguments& arguments) {
  Options options("Options", kHelpWidth);
  command.add_options(options, arguments);
  options.add_options()("verbose,v", "also say what takes the host's time")(
      "quiet,q", "no notes and no progress bar")("help,h", "show this help");
  return options;
}

/// The user's own command, for another cut. Inputs that it gives do not suit another beginning.
std::string command_for(const Command& command, const std::vector<po::option>& given,
                        const ModelCut& made, const ModelCut& cut) {
  std::string text = fmt::format("tilesim {}", command.name);
  for (const po::option& option : given) {
    const std::string& key = option.string_key;
    if (key == "from" || key == "to" || (key == "input" && cut.from != made.from)) continue;
    for (const std::string& word : option.original_tokens)
      text += ' ' + shell_word(printable(word));
  }
  return text + ' ' + flags_of(cut);
}

void perform(const Command& command, const std::vector<std::string>& words) {
  Arguments arguments;
  const Options options = options_of(command, arguments);

  // An abbreviation that works today would stop working when an option is added.
  const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  const po::parsed_options parsed =
      po::command_line_parser(words).options(options).style(style).run();
  po::variables_map given;
  po::store(parsed, given);

  const std::vector<std::string> operands =
      po::collect_unrecognized(parsed.options, po::include_positional);
  if (given.contains("help")) {
    return print(command.help != nullptr ? command.help(options, operands)
                                         : help_for(command, options));
  }

  const size_t named = command.operand.empty() ? 0 : 1 + std::ranges::count(command.operand, ' ');
  if (command.operand.ends_with("...") ? operands.size() < named : operands.size() != named) {
    throw po::error(fmt::format("found {} operands{}{}; accepted: {}", operands.size(),
                                operands.empty() ? "" : ": ", join(operands, " ", printable),
                                command.operand.empty() ? "none" : command.operand));
  }
  arguments.operands = operands;
  if (!operands.empty()) arguments.file = operands[0];
  po::notify(given);
  if (std::error_code ignored;
      operands.size() == 1 && !std::filesystem::is_directory(operands[0], ignored)) {
    arguments.importing.words_for = [&](const ModelCut& cut) {
      return command_for(command, parsed.options, arguments.importing.cut, cut);
    };
  }
  show_from(given.contains("verbose") ? Level::debug
            : given.contains("quiet") ? Level::warning
                                      : Level::note);
  command.perform(arguments);
}

}  // namespace

Description describe_command_line() {
  Description described{std::string(kPurpose), std::string(kStatuses)};
  for (const Command& command : kCommands) {
    CommandDescription& entry = described.commands.emplace_back(
        CommandDescription{std::string(command.name), std::string(command.operand),
                           std::string(command.summary), std::string(command.example)});
    Arguments unused;
    const Options options = options_of(command, unused);
    for (const auto& option : options.options()) {
      const std::string letter =
          option->canonical_display_name(po::command_line_style::allow_dash_for_short);
      entry.options.push_back({"--" + option->long_name(), letter.starts_with('-') ? letter : "",
                               option->format_parameter(), option->description()});
    }
  }
  return described;
}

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
