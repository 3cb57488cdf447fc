#include "sim/runtime/session.h"

#include <tilesim/session.h>

#include <systemc>

#include "isa/base/text.h"
#include "isa/program/program_file.h"
#include "sim/frontends/cpp/boundary.h"

namespace tilesim::api {
namespace {

tilesim::Session session_of(ByteView file, const std::optional<Machine>& machine) {
  Program program = load_program(copy_of(file));
  const Settings settings =
      machine ? MachineChoice{machine->config, machine->settings}.applied_to(program.settings)
              : program.settings;
  return {std::move(program), settings};
}

Batch batch_of(const Program& program, const std::vector<Bytes>& inputs) {
  const std::vector<const TensorDecl*> declared = program.tensors_with(TensorRole::input);
  if (inputs.size() != declared.size()) {
    throw InputError("found {}; accepted: {}, as the program has",
                     counted(std::ssize(inputs), "input"), declared.size());
  }
  Batch batch;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorType& type = declared[i]->type;
    if (std::ssize(inputs[i]) != type.bytes()) {
      throw InputError("input '{}' has {} bytes; accepted: {}, for {}",
                       printable(declared[i]->name), inputs[i].size(), type.bytes(),
                       describe(type.element, type.shape));
    }
    batch.add(type, {type.element, type.shape, inputs[i]});
  }
  return batch;
}

}  // namespace

struct Session::State {
  tilesim::Session session;
};

Session::Session(const std::vector<uint8_t>& program, const std::optional<Machine>& machine)
    : state_(with_public_errors(
          [&] { return std::make_shared<State>(State{session_of(program, machine)}); })) {}

RunResult Session::run(const std::vector<std::vector<uint8_t>>& inputs, Sanitize sanitize) const {
  if (sc_core::sc_is_running()) {
    throw Error("a SystemC simulation is running; accepted inside one: tilesim::api::Accelerator");
  }
  const tilesim::Session& session = state_->session;
  tilesim::RunResult ran = with_public_errors([&] {
    return session.run(batch_of(session.program(), inputs), {.sanitize = sanitize == Sanitize::on});
  });
  RunResult result{.cycles = ran.report.cycles().count, .report = to_json(ran.report)};
  for (Array& output : ran.outputs) result.outputs.push_back(std::move(output.data));
  return result;
}

}  // namespace tilesim::api
