// The part of a session that reads files. It stands apart so that the C and C++ libraries, which
// read none, do not bring Protobuf and the other readers' libraries into their users' programs.

#include "isa/assembly/assembler.h"
#include "isa/program/program_file.h"
#include "sim/runtime/session.h"

namespace tilesim {
namespace {

Program program_in(const SourceFile& source, const Settings& machine,
                   std::vector<std::string>& included) {
  if (source.kind == FileKind::program) {
    return with_context(source.path, [&] { return load_program(source.bytes); });
  }
  return assemble(as_text(source.bytes), {source.path, machine, /*own_lines=*/true, &included});
}

}  // namespace

Session Session::load(SourceFile source, const SessionOptions& options, const InputSource& inputs) {
  const std::string path = source.path;
  const Settings chosen = options.machine.applied_to();
  const auto from_files = [&](Session session, std::vector<std::string> included,
                              GivenInputs given) {
    session.path_ = path;
    session.included_ = std::move(included);
    session.given_ = std::move(given);
    return session;
  };

  if (source.kind == FileKind::model) {
    ImportedModel model = import_model(std::move(source), inputs, options.importing);
    Session session = with_context(
        path, [&] { return Session(std::move(model.graph), chosen, options.compiling); });
    return from_files(std::move(session), std::move(model.included), std::move(model.given));
  }

  if (!options.importing.dims.empty() || options.importing.signature) {
    throw InputError("{}: this is a program; accepted with --dim or --signature: a model", path);
  }
  std::vector<std::string> included;
  Program program = program_in(source, chosen, included);
  const Settings machine = options.machine.applied_to(program.settings);
  Session session = with_context(path + ": the program does not fit the machine",
                                 [&] { return Session(std::move(program), machine); });
  std::vector<std::string> names;
  for (const TensorDecl* input : session.program().tensors_with(TensorRole::input)) {
    names.push_back(input->name);
  }
  return from_files(std::move(session), std::move(included), inputs(names, names, {}));
}

void Session::bind_inputs(const Notify& notify) {
  inputs_ = std::make_shared<BoundInputs>(tilesim::bind_inputs(*program_, given_, notify));
}

}  // namespace tilesim
