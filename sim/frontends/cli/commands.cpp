#include "sim/frontends/cli/commands.h"

#include "compiler/manual.h"
#include "isa/assembly/assembler.h"
#include "isa/assembly/disassembler.h"
#include "isa/assembly/listing.h"
#include "isa/assembly/manual.h"
#include "isa/config/settings_file.h"
#include "isa/program/program_file.h"
#include "sim/frontends/cli/log.h"
#include "sim/frontends/cli/options.h"
#include "sim/io/output_files.h"
#include "sim/observe/report/isa_json.h"

namespace tilesim::cli {
namespace {

/// To the -o file, or else to standard output.
void deliver(const Arguments& arguments, std::vector<std::string> inputs, ByteView bytes,
             const ResultKind& kind) {
  if (arguments.output.value_or("-") == "-") return print(as_text(bytes));
  OutputFiles files(std::move(inputs));
  files.add(*arguments.output, bytes, kind);
  files.commit();
}

}  // namespace

std::vector<std::string> files_read(const Arguments& arguments, std::vector<std::string> paths) {
  paths.push_back(arguments.file);
  if (arguments.against) paths.push_back(*arguments.against);
  if (arguments.studying.labels) paths.push_back(*arguments.studying.labels);
  std::ranges::copy(arguments.machine.files(), std::back_inserter(paths));
  return paths;
}

SessionOptions session_options(const Arguments& arguments) {
  SessionOptions options{arguments.machine, arguments.importing, arguments.compiling,
                         arguments.debug_db};
  options.importing.streams = arguments.stream;
  return options;
}

RunOptions run_options(const Arguments& arguments) {
  return with_cycle_limit({.values = !arguments.timing_only}, arguments.max_cycles);
}

void compile(const Arguments& arguments) {
  if (arguments.emit && arguments.output)
    throw po::error("found --emit and --output; accepted: one of them");
  if (arguments.emit) return emit(arguments);
  if (!arguments.output) throw po::required_option("--output");

  const Session session = Session::load(read_source(arguments.file, FileKind::model),
                                        session_options(arguments), inputs_from(arguments.inputs));
  tell_assumed_sizes(session.program().open_sizes, note);
  for (const std::string& reason : misfits(session.program(), session.given())) {
    log(Level::warning, "the program will not take " + reason);
  }
  deliver(arguments, files_read(arguments, session.files_read()), save_program(session.program()),
          result::kProgram);
}

void assemble(const Arguments& arguments) {
  const SharedBytes text = read_source(arguments.file, FileKind::assembly).bytes;
  std::vector<std::string> included;
  const Program program =
      tilesim::assemble(as_text(text), {.path = arguments.file,
                                        .settings = arguments.machine.applied_to(),
                                        .included = &included,
                                        .defines = arguments.importing.defines});
  deliver(arguments, files_read(arguments, included), save_program(program), result::kProgram);
}

void disassemble(const Arguments& arguments) {
  SourceFile source = read_source(arguments.file);
  if (source.kind == FileKind::vela) {
    const Session session = Session::load(std::move(source), session_options(arguments));
    return deliver(arguments, files_read(arguments), bytes_of(list_calls(session.program())),
                   result::kListing);
  }
  const SharedBytes file =
      source_of(arguments.file, std::move(source.bytes), FileKind::program).bytes;
  const Program program = with_context(arguments.file, [&] { return load_program(file); });
  deliver(arguments, files_read(arguments), bytes_of(tilesim::disassemble(program)),
          result::kDisassembly);
}

void show_config(const Arguments& arguments) { print(to_toml(arguments.machine.applied_to())); }

void show_isa(const Arguments& arguments) {
  print(arguments.as_json ? isa_json() : instruction_manual());
}

void show_operators(const Arguments& /*arguments*/) { print(operator_manual()); }

}  // namespace tilesim::cli
