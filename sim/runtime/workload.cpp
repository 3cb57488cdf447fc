#include "sim/runtime/workload.h"

#include "compiler/compile.h"
#include "compiler/import/onnx/import.h"
#include "compiler/import/tflite/import.h"
#include "isa/assembly/assembler.h"
#include "isa/base/file.h"
#include "isa/base/foreign_files.h"
#include "isa/program/checks.h"
#include "isa/program/program_file.h"
#include "sim/runtime/import.h"
#include "sim/runtime/random_inputs.h"

namespace tilesim {
namespace {

Workload from_model(SourceFile source, const Settings& machine, const InputSource& inputs,
                    const CompileOptions& options, const ImportOptions& importing) {
  const std::string path = source.path;
  ImportedModel model = import_model(std::move(source), inputs, importing);
  return {with_context(path, [&] { return compile(model.graph, machine, options); }), machine,
          std::move(model.given), std::move(model.included), std::move(model.graph)};
}

FileKind kind_of(ByteView file) {
  if (is_tflite_file(file)) return FileKind::model;
  if (is_program_file(file)) return FileKind::program;
  if (onnx::is_onnx_file(file)) return FileKind::model;
  constexpr std::string_view kAccepted =
      "a TFLite or ONNX model, a compiled program or assembly text in UTF-8";
  refuse_foreign(file, kAccepted);
  const ByteView start = file.first(std::min<size_t>(file.size(), 4096));
  const auto is_binary = [](uint8_t byte) { return byte < ' ' && (byte < '\t' || byte > '\r'); };
  if (!file.empty() && std::ranges::none_of(start, is_binary)) return FileKind::assembly;
  throw InputError("the file is {}; accepted: {}",
                   file.empty() ? "empty" : "damaged or of another kind", kAccepted);
}

void add_given(Batch& batch, const TensorDecl& tensor, GivenInput& given, const Notify& notify) {
  const TensorType& type = tensor.type;
  const std::string place = input_place(given, tensor.name);
  with_context(place, [&] {
    // A wrong shape is the first thing to say.
    if (given.raw || Batch::accepts(type.shape, given.array.shape)) {
      convert_exactly(given, type);
      const std::string found = given.description();
      if (const std::optional<std::string> change = convert_reals(given, type)) {
        if (!notify) {
          throw InputError("found {}; accepted: {}, since converting would round the values", found,
                           describe(type.element, type.shape));
        }
        notify(fmt::format("{}: {}", place, *change));
      }
    }
    batch.add(type, std::move(given.array), given.reader);
  });
}

}  // namespace

void Workload::tell_assumed_sizes(const Notify& notify) const {
  for (const OpenSize& size : program.open_sizes) {
    if (!size.assumed) continue;
    notify(fmt::format("the open batch size is taken as {1}; --dim {0}=N gives another",
                       printable(size.name), size.value));
  }
}

std::vector<std::string> Workload::files_read() const {
  std::vector<std::string> paths = included;
  for (const std::optional<GivenInput>& input : given) {
    if (!input) continue;
    paths.push_back(input->path);
    paths.insert(paths.end(), input->files.begin(), input->files.end());
  }
  return paths;
}

SourceFile read_source(const std::string& path, std::optional<FileKind> wanted) {
  return source_of(path, read_file(path), wanted);
}

SourceFile source_of(const std::string& path, Bytes bytes, std::optional<FileKind> wanted) {
  constexpr std::array<std::string_view, 3> kKinds = {"a model", "a compiled program", "text"};
  const FileKind kind = with_context(path, [&] { return kind_of(bytes); });
  if (wanted && kind != *wanted) {
    throw InputError("{}: this is {}; accepted by this command: {}", path,
                     kKinds.at(static_cast<size_t>(kind)), kKinds.at(static_cast<size_t>(*wanted)));
  }
  return {path, std::move(bytes), kind};
}

Workload load_workload(SourceFile source, const MachineChoice& choice,
                       std::span<const std::string> input_arguments, const CompileOptions& options,
                       const ImportOptions& importing) {
  return workload_of(std::move(source), choice, inputs_from(input_arguments), options, importing);
}

Workload workload_of(SourceFile source, const MachineChoice& choice, const InputSource& inputs,
                     const CompileOptions& options, const ImportOptions& importing) {
  const Settings chosen = choice.applied_to();
  const std::string& path = source.path;
  const FileKind kind = source.kind;
  const Bytes& file = source.bytes;
  if (kind == FileKind::model) {
    return from_model(std::move(source), chosen, inputs, options, importing);
  }
  if (!importing.dims.empty() || importing.signature) {
    throw InputError("{}: this is a program; accepted with --dim or --signature: a model", path);
  }

  std::vector<std::string> included;
  Program program = kind == FileKind::program
                        ? with_context(path, [&] { return load_program(file); })
                        : assemble(as_text(file), {path, chosen, /*own_lines=*/true, &included});
  const Settings machine = choice.applied_to(program.settings);
  with_context(path + ": the program does not fit the machine",
               [&] { check_fit(program, machine); });
  std::vector<std::string> names;
  for (const TensorDecl* input : program.tensors_with(TensorRole::input)) {
    names.push_back(input->name);
  }
  return {std::move(program), machine, inputs(names, names, {}), included};
}

PreparedInputs prepare_inputs(const Program& program, GivenInputs given, const Notify& notify) {
  const std::vector<const TensorDecl*> inputs = program.tensors_with(TensorRole::input);
  bool any_data = false;
  for (size_t i = 0; i < inputs.size(); ++i) any_data = any_data || (given[i] && !inputs[i]->fixed);

  PreparedInputs prepared;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorDecl& tensor = *inputs[i];
    const TensorType& type = tensor.type;
    if (std::optional<GivenInput>& input = given[i]) {
      add_given(prepared.batch, tensor, *input, notify);
    } else if (tensor.fixed) {
      prepared.batch.add(type, {type.element, type.shape, *tensor.fixed});
    } else if (any_data) {
      throw InputError("input '{}' ({}) is missing; accepted: all inputs, or none for random data",
                       printable(tensor.name), describe(type.element, type.shape));
    } else {
      prepared.batch.add(type, random_input(tensor, i));
      prepared.random = true;
    }
  }
  return prepared;
}

std::vector<std::string> misfits(const Program& program, GivenInputs given) {
  const std::vector<const TensorDecl*> inputs = program.tensors_with(TensorRole::input);
  std::vector<std::string> reasons;
  Batch batch;
  for (size_t i = 0; i < inputs.size(); ++i) {
    try {
      if (std::optional<GivenInput>& input = given[i])
        add_given(batch, *inputs[i], *input, [](const std::string&) {});
    } catch (const InputError& error) {
      reasons.emplace_back(error.what());
    }
  }
  return reasons;
}

}  // namespace tilesim
