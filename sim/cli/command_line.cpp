#include "sim/cli/command_line.h"

#include <boost/program_options.hpp>
#include <sstream>

#include "isa/base/text.h"
#include "isa/settings/settings_file.h"
#include "sim/cli/commands.h"
#include "sim/cli/description.h"
#include "sim/cli/log.h"
#include "sim/host/dims.h"
#include "sim/op/catalogue.h"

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

auto* off(bool& target) {
  return po::bool_switch()->notifier([&target](bool given) { target = !given; });
}

void compact_option(Options& options, Arguments& to) {
  options.add_options()("no-compact", off(to.compiling.compact),
                        "go through dense tensors row by row too: the same values in more cycles");
}

void import_options(Options& options, Arguments& to) {
  const auto keep = [&to](const std::vector<std::string>& dims) {
    to.importing = with_context("--dim", [&] { return with_dims(to.importing, dims); });
  };
  options.add_options()("dim",
                        po::value<std::vector<std::string>>()->value_name("NAME=N")->notifier(keep),
                        "a size that the model leaves open, and that no input gives")(
      "signature", text("NAME", to.importing.signature),
      "the signature of a TFLite model to run, instead of its default one");
}

void compiler_options(Options& options, Arguments& to) {
  import_options(options, to);
  options.add_options()("no-fuse", off(to.compiling.fuse),
                        "store every operator's result, so that --dump has them all");
  compact_option(options, to);
}

auto* sanitizing(bool wanted, Arguments& to) {
  return po::bool_switch()->notifier([wanted, &to](bool given) {
    if (!given) return;
    if (to.sanitize) throw po::error("found --sanitize and --no-sanitize; accepted: one of them");
    to.sanitize = wanted;
  });
}

void sanitizer_options(Options& options, Arguments& to) {
  options.add_options()("no-sanitize", sanitizing(false, to),
                        "run a program or assembly text as the hardware would, with no fault on "
                        "races, unwritten bytes, stray accesses or accumulator overflow")(
      "sanitize", sanitizing(true, to), "sanitize a model too");
}

void inspection_options(Options& options, InspectionArguments& to) {
  options.add_options()("log", text("FILE", to.log),
                        "write each instruction's cycles and waits; - prints them")(
      "profile", text("FILE", to.profile), "write the cycles of each source line; - prints them")(
      "peek", po::value(&to.peeks)->value_name("WHAT@WHERE"),
      "print `registers`, a buffer or ADDRESS+BYTES of the scratchpad at a line or a word: "
      "registers@14, tile:int8@14, 0x40+32@word52")("vectors", text("DIR", to.vectors),
                                                    "write golden vectors for RTL there");
  options.add_options()("trace", text("FILE.json|FILE.vcd", to.trace),
                        "write what each unit does when, for Perfetto or a waveform viewer");
}

void labels_option(Options& options, StudyArguments& to) {
  options.add_options()("labels", text("FILE", to.labels),
                        "the right class for each input, as .npy, CSV or lines of text; gives "
                        "top-1 and top-5 accuracy");
}

void run_options(Options& options, Arguments& to) {
  options.add_options()("input,i", po::value(&to.inputs)->value_name("[NAME=]X.npy"),
                        "an input as .npy, .npz, .pb or raw .bin, in the model's order or by name; "
                        "a batch, or a folder of them, gives several runs. "
                        "Without any, inputs are seeded random data")(
      "output,o", text("DIR", to.output), "write output_0.npy, ... there")(
      "json", text("FILE", to.json), "write the report as JSON; with - it replaces the table")(
      "dump", text("DIR", to.dump), "write every operator's result there, with an index.json")(
      "max-cycles", text("N", to.max_cycles), "fault if a run has not ended by then");
  options.add_options()("accuracy", po::bool_switch(&to.accuracy),
                        "for a model, also report each operator's saturation and its error against "
                        "real arithmetic; this is much slower");
  options.add_options()("html", text("FILE", to.html),
                        "write the report as a page, with a timeline and a roofline");
  options.add_options()("timing-only", po::bool_switch(&to.timing_only),
                        "skip the arithmetic: the same report sooner, but no values");
  options.add_options()("what-if", po::bool_switch(&to.studying.what_if),
                        "rerun with each resource doubled, and rank them by cycles saved");
  options.add_options()("jobs,j", text("N", to.processes),
                        "share a batch among that many processes; by default, one");
  labels_option(options, to.studying);
  sanitizer_options(options, to);
  inspection_options(options, to.inspecting);
  compiler_options(options, to);
  machine_options(options, to);
}

void sweep_options(Options& options, Arguments& to) {
  StudyArguments& study = to.studying;
  options.add_options()(
      "vary", po::value(&study.axes)->value_name("KEY=VALUES")->required(),
      "a setting's values: 4,8,16 or 8..32:8 or 16KiB..1MiB:x2. Keys joined by + vary together. "
      "The key dim.NAME is an open size")(
      "csv", text("FILE", study.csv),
      "save rows there as they finish, and resume from it; - prints them")(
      "limit", po::value(&study.limits)->value_name("[MODEL:]FIGURE=BOUND"),
      "the worst that the best point may have in a column of the CSV: latency_ms=2")(
      "minimize", text("FIGURE", study.minimize),
      "what the best point has least of; area_mm2, or latency_ms if area is limited and time is "
      "not")("save-best", text("FILE.toml", study.save_best),
             "write the best point as a settings file")(
      "input,i", po::value(&to.inputs)->value_name("[NAME=]X.npy"),
      "an input of every model, as for `run`");
  labels_option(options, study);
  options.add_options()("html", text("FILE", to.html),
                        "write a page with a Pareto plot, each setting's effect and every row");
  options.add_options()("jobs,j", text("N", to.processes),
                        "run that many at once; by default, one for each processor")(
      "shard", text("I/N", study.shard),
      "run only part I of 1 to N; to join the parts, cat their CSVs into one and resume from it")(
      "max-cycles", text("N", to.max_cycles), "give up on a point that has not ended by then");
  sanitizer_options(options, to);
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
                        "needed only for an input that decides a shape; it also gives open sizes");
  compiler_options(options, to);
  assemble_options(options, to);
}

void disassemble_options(Options& options, Arguments& to) {
  options.add_options()("output,o", text("TEXT.s", to.output),
                        "the text to write, instead of printing it");
}

void op_options(Options& options, Arguments& to) {
  for (const auto& [name, placeholder, meaning] : op_flag_table()) {
    const auto keep = [&to, name = name](const std::string& value) { to.op_flags[name] = value; };
    options.add_options()(name, po::value<std::string>()->value_name(placeholder)->notifier(keep),
                          meaning);
  }
  options.add_options()("param-distance", text("BYTES", to.parameter_distance),
                        "put the first parameter block that far from the base register; beyond "
                        "params.near_reach, loads are far");
  compact_option(options, to);
  machine_options(options, to);
  options.add_options()("instructions", po::bool_switch(&to.instructions),
                        "show the instructions too")("output,o", text("DIR", to.output),
                                                     "write output_0.npy, ... there")(
      "json", text("FILE", to.json), "write the result as JSON; with - it replaces the text")(
      "save-kernel", text("KERNEL.s", to.kernel),
      "write the program as assembly text, to edit and `tilesim run`");
}

void check_options(Options& options, Arguments& to) {
  options.add_options()(
      "against", text("MODEL", to.against),
      "each PATH is a kernel, or a folder of tensors, that should agree with this model")(
      "input,i", po::value(&to.inputs)->value_name("[NAME=]X.npy"),
      "an input for a PATH that is not a case")(
      "output,o", text("DIR", to.output),
      "where a kernel's first mismatch is saved as a case; tilesim-failures by default")(
      "junit", text("FILE", to.junit), "write the results as JUnit XML")(
      "baseline", text("FILE", to.baseline),
      "fail if cycles have grown, or the checks or the machine differ, since this file was "
      "written")("update", po::bool_switch(&to.update), "write the cycles to the baseline instead")(
      "jobs,j", text("N", to.processes),
      "check that many at once; by default, one for each processor");
  sanitizer_options(options, to);
  import_options(options, to);
  machine_options(options, to);
}

void record_options(Options& options, Arguments& to) {
  options.add_options()("output,o", text("CASE", to.output)->required(), "the folder to write")(
      "input,i", po::value(&to.inputs)->value_name("[NAME=]X.npy"),
      "an input, as for `run`; by default, those that the case has");
  sanitizer_options(options, to);
  import_options(options, to);
  machine_options(options, to);
}

void isa_options(Options& options, Arguments& to) {
  options.add_options()("json", po::bool_switch(&to.as_json),
                        "print the encodings and block layouts as JSON instead");
}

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
    const auto line = [](const OpKind& kind) {
      return fmt::format("  {:<12}{}\n", kind.name, kind.formula);
    };
    return fmt::format(
        "Run one operator, described by flags. x is its input, w its second operand and y its "
        "result.\n{}\n\n"
        "Usage: tilesim op NAME [options]\nExample: tilesim op {} {}\n\n"
        "Operators (`tilesim op NAME --help` gives the flags of one):\n{}\n{}",
        kReading, op_catalogue()[0].name, op_catalogue()[0].example, join(op_catalogue(), "", line),
        listing(options));
  }
  const OpKind& kind = op_named(operands[0]);
  Options own("Options", kHelpWidth);
  for (const auto& option : options.options()) {
    const auto describes = [&](const OpFlag& flag) { return flag.name == option->long_name(); };
    if (kind.takes(option->long_name()) || std::ranges::none_of(op_flag_table(), describes))
      own.add(option);
  }
  return fmt::format(
      "{0}\n{1}\n\n{2}\n\nUsage: tilesim op {3} [options]\nExample: tilesim op {3} {4}\n\n{5}",
      kind.formula, kind.details, kReading, kind.name, kind.example, listing(own));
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
    Command{"run", "FILE", "Run a model, a program or assembly text, and show where the cycles go",
            "model.tflite -i image.npy -o out --set matrix.rows=32", run_options, run},
    Command{"op", "NAME", "Run one operator from flags, and check it against real arithmetic",
            "abs --x -128,1,21 --x-scale 0.25", op_options, run_op, op_help},
    Command{"sweep", "FILE...", "Try many machines, and find the best one within limits",
            "model.tflite --vary matrix.rows=4..64:x2 --limit latency_ms=2 --csv rows.csv",
            sweep_options, sweep},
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
    Command{"disasm", "PROGRAM.tsp", "Turn a program into text that assembles to the same bytes",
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
