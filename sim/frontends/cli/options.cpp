#include "sim/frontends/cli/options.h"

#include "isa/base/text.h"
#include "isa/config/settings_file.h"
#include "sim/frontends/op/catalogue.h"
#include "sim/runtime/options.h"

namespace tilesim::cli {
namespace {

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
      "the signature of a TFLite model to run, instead of its default one")(
      "from", po::value(&to.importing.cut.from)->value_name("TENSOR"),
      "take only the part of the model after this tensor, which becomes an input; may be repeated")(
      "to", po::value(&to.importing.cut.to)->value_name("TENSOR"),
      "take only the part of the model that makes this tensor, which becomes an output; may be "
      "repeated")(
      "weights", text("TYPE", to.importing.weights),
      "for a config.json, its folder or a topology, the format of the weights: float32, float16, "
      "bfloat16, float8e4m3fn, float8e5m2, int8, int4, uint4 or mxfp4");
}

void define_option(Options& options, Arguments& to) {
  const auto keep = [&to](const std::vector<std::string>& defines) {
    to.importing = with_context("-D", [&] { return with_defines(to.importing, defines); });
  };
  options.add_options()(
      "define,D", po::value<std::vector<std::string>>()->value_name("NAME=VALUE")->notifier(keep),
      "for assembly text, a value in place of that of an .equ");
}

void compiler_options(Options& options, Arguments& to) {
  import_options(options, to);
  options.add_options()("no-fuse", off(to.compiling.fuse),
                        "run each operator alone, and fold none into another");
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

}  // namespace

void machine_options(Options& options, Arguments& to) {
  const std::string presets =
      fmt::format("the machine: a preset ({}) or a settings file", join(preset_names()));
  options.add_options()("config,c", text("PRESET|FILE.toml", to.machine.config), presets.c_str())(
      "set", po::value(&to.machine.changes)->value_name("KEY=VALUE"),
      "change one setting; `tilesim config` lists them");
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
  options.add_options()(
      "against", text("MODEL", to.against),
      "end a kernel's --profile with the cycles of the compiler's code for this model");
  options.add_options()("timing-only", po::bool_switch(&to.timing_only),
                        "skip the arithmetic: the same report sooner, but no values");
  options.add_options()("stream", po::bool_switch(&to.stream),
                        "run a batch as a sequence, in which state carries over")(
      "state", po::value(&to.states)->value_name("INPUT=OUTPUT"),
      "with --stream, the output that is this input of the next step; with none after =, it is no "
      "state")("generate", text("N", to.generate),
               "let a language model pick N tokens greedily after the prompt that -i gives")(
      "group", text("op|layer", to.group), "sum the table's rows by kind of operator, or by layer");
  options.add_options()("what-if", po::bool_switch(&to.studying.what_if),
                        "rerun with each resource doubled, and rank them by cycles saved");
  options.add_options()("jobs,j", text("N", to.processes),
                        "share a batch among that many processes; by default, one");
  options.add_options()("debug-db", text("FILE.xml", to.debug_db),
                        "for a model that Vela has compiled, name the rows from the database that "
                        "its --enable-debug-db wrote");
  labels_option(options, to.studying);
  sanitizer_options(options, to);
  define_option(options, to);
  inspection_options(options, to.inspecting);
  compiler_options(options, to);
  machine_options(options, to);
}

void sweep_options(Options& options, Arguments& to) {
  StudyArguments& study = to.studying;
  options.add_options()(
      "vary", po::value(&study.axes)->value_name("KEY=VALUES")->required(),
      "a setting's values: 4,8,16 or 8..32:8 or 16KiB..1MiB:x2. Keys joined by + vary together. "
      "The key dim.NAME is an open size, define.NAME a kernel's .equ, and weights is that of "
      "--weights")("against", text("MODEL", to.against),
                   "count only the points at which a kernel agrees with this model")(
      "csv", text("FILE", study.csv),
      "save rows there as they finish, and resume from it; - prints them")(
      "limit", po::value(&study.limits)->value_name("[MODEL:]METRIC=BOUND"),
      "the worst that the best point may have in a column of the CSV: latency_ms=2")(
      "minimize", text("METRIC", study.minimize),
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
  define_option(options, to);
  compiler_options(options, to);
  machine_options(options, to);
}

void calibrate_options(Options& options, Arguments& to) {
  options.add_options()(
      "vary", po::value(&to.studying.axes)->value_name("KEY=LOW..HIGH:STEP"),
      "a setting to fit, with its values as for `sweep`. Without any, the machine is "
      "only compared with the table")("output,o", text("FITTED.toml", to.output),
                                      "write the fitted machine as a settings file")(
      "json", text("FILE", to.json), "write the result as JSON; with - it replaces the table")(
      "folds", text("N", to.studying.folds),
      "leave each of N parts of the models out of a fit of its own; 3 by default, and 1 skips "
      "that")("jobs,j", text("N", to.processes),
              "run that many at once; by default, one for each processor");
  compiler_options(options, to);
  machine_options(options, to);
}

void traffic_options(Options& options, Arguments& to) {
  options.add_options()(
      "stream", po::value(&to.streams)->value_name("STREAM")->required(),
      "R or W, then :BASE:RUN_BYTES:STRIDE:RUNS:IN_FLIGHT. Run i begins at BASE + i * "
      "STRIDE, and up to IN_FLIGHT bursts are unanswered")(
      "json", text("FILE", to.json), "write the result as JSON; with - it replaces the table");
  machine_options(options, to);
}

void assemble_options(Options& options, Arguments& to) {
  options.add_options()("output,o", text("PROGRAM.tsp", to.output)->required(),
                        "the program to write");
  define_option(options, to);
  machine_options(options, to);
}

void compile_options(Options& options, Arguments& to) {
  options.add_options()("input,i", po::value(&to.inputs)->value_name("[NAME=]X.npy"),
                        "needed only for an input that decides a shape; it also gives open sizes");
  compiler_options(options, to);
  options.add_options()("output,o", text("PROGRAM.tsp", to.output), "the program to write")(
      "emit", text("FORM", to.emit),
      "instead, print the model as one stage of the compiler leaves it: graph, kernels, schedule, "
      "addresses or code");
  machine_options(options, to);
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
      "runs", text("N", to.runs),
      "how many inputs to try on a kernel with --against, or on a model")(
      "seed", text("N", to.seed), "try other random inputs")(
      "json", text("FILE", to.json), "write the results as JSON; with - it replaces the text")(
      "junit", text("FILE", to.junit), "write the results as JUnit XML")(
      "baseline", text("FILE", to.baseline),
      "fail if cycles have grown, or the checks or the machine differ, since this file was "
      "written")("update", po::bool_switch(&to.update), "write the cycles to the baseline instead")(
      "jobs,j", text("N", to.processes),
      "check that many at once; by default, one for each processor");
  sanitizer_options(options, to);
  define_option(options, to);
  import_options(options, to);
  machine_options(options, to);
}

void record_options(Options& options, Arguments& to) {
  options.add_options()("output,o", text("CASE", to.output)->required(), "the folder to write")(
      "input,i", po::value(&to.inputs)->value_name("[NAME=]X.npy"),
      "an input, as for `run`; by default, those that the case has");
  sanitizer_options(options, to);
  define_option(options, to);
  import_options(options, to);
  machine_options(options, to);
}

void isa_options(Options& options, Arguments& to) {
  options.add_options()("json", po::bool_switch(&to.as_json),
                        "print the encodings and block layouts as JSON instead");
}

}  // namespace tilesim::cli
