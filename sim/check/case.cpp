#include "sim/check/case.h"

#include <filesystem>

#include "isa/base/file.h"
#include "sim/check/json_reading.h"
#include "sim/files/npy.h"
#include "sim/files/output_files.h"
#include "sim/host/run.h"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

std::string numbered(const fs::path& folder, std::string_view stem, size_t number) {
  return folder / fmt::format("{}_{}.npy", stem, number);
}

/// From 0, as many as there are such files, so that a gap shows as a file that cannot be read.
std::vector<std::string> all_numbered(const fs::path& folder, const std::string& stem) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().stem();
    const bool is_numbered =
        name.starts_with(stem + '_') && name.size() > stem.size() + 1 &&
        name.find_first_not_of("0123456789", stem.size() + 1) == std::string::npos;
    if (is_numbered && entry.path().extension() == ".npy") {
      paths.push_back(numbered(folder, stem, paths.size()));
    }
  }
  if (error) throw InputError("{}: cannot read it: {}", folder.string(), error.message());
  return paths;
}

void add_arrays(OutputFiles& files, const fs::path& folder, std::string_view stem,
                std::span<const Array> arrays) {
  std::error_code ignored;
  if (const std::string next = numbered(folder, stem, arrays.size()); fs::exists(next, ignored)) {
    throw InputError("{}: this is left from another case, and would become part of the new one",
                     next);
  }
  for (size_t i = 0; i < arrays.size(); ++i) {
    files.add(numbered(folder, stem, i), format_npy(arrays[i]));
  }
}

/// Returns what the case calls it.
std::string add_file(OutputFiles& files, const fs::path& folder, const CaseFile& file) {
  std::string relative = relative_path(file.path, folder);
  if (!file.copied || !relative.starts_with("../")) return relative;
  std::string name = fs::path(file.path).filename();
  files.add(folder / name, read_file(file.path));
  return name;
}

}  // namespace

Case read_case(const std::string& folder) {
  Case result{.inputs = all_numbered(folder, "input"), .outputs = all_numbered(folder, "output")};
  const std::string path = fs::path(folder) / kCaseFile;
  if (std::error_code ignored; !fs::exists(fs::symlink_status(path, ignored))) return result;
  const Bytes file = read_file(path);
  with_context(path, [&] {
    const json::Json object = json::parse(as_text(file));
    if (object.contains("model")) result.model = path_beside(path, json::text(object, "model"));
    if (object.contains("against")) {
      result.against = path_beside(path, json::text(object, "against"));
    }
    if (object.contains("lsb")) result.tolerance.lsb = json::count(object, "lsb");
    if (object.contains("atol")) result.tolerance.atol = json::amount(object, "atol");
    if (object.contains("rtol")) result.tolerance.rtol = json::amount(object, "rtol");
  });
  return result;
}

void write_case(const std::string& folder, const NewCase& made) {
  OutputFiles files({made.model.path, made.against.value_or(made.model).path});
  json::Json object = {{"schema", 1}, {"model", add_file(files, folder, made.model)}};
  if (made.against) object["against"] = add_file(files, folder, *made.against);
  object["oracle"] = made.oracle;
  if (!made.note.empty()) object["note"] = made.note;
  add_arrays(files, folder, "input", made.inputs);
  add_arrays(files, folder, "output", made.outputs);
  files.add(fs::path(folder) / kCaseFile, bytes_of(json::text_of(object, 2) + '\n'));
  files.commit();
}

bool record_case(const std::string& folder, const std::string& file, const MachineChoice& machine,
                 std::span<const std::string> input_arguments) {
  SourceFile source = read_source(file);
  const bool is_model = source.kind == FileKind::model;
  const Workload workload = load_workload(std::move(source), machine, input_arguments);
  const PreparedInputs inputs = prepare_inputs(workload.program, workload.given);

  const CaseFile model{file, is_model && workload.included.empty()};
  NewCase made{.model = model, .oracle = "tilesim"};
  if (is_model && workload.machine.numerics != default_settings().numerics) {
    made.note = "Recorded with other numerics than the source format's. Check it with the same.";
  }
  for (const TensorDecl* input : workload.program.tensors_with(TensorRole::input)) {
    const size_t i = made.inputs.size();
    made.inputs.push_back(workload.given[i] ? workload.given[i]->whole()
                                            : Array{input->type.element, input->type.shape,
                                                    copy_of(inputs.batch.inputs_of(0)[i])});
  }
  made.outputs = run_batch(workload.program, workload.machine, inputs.batch).outputs;
  if (made.outputs.empty()) throw InputError("{}: it has no outputs to record", file);
  write_case(folder, made);
  return inputs.random;
}

std::string relative_path(const std::string& path, const std::string& folder) {
  std::error_code error;
  const fs::path here = fs::current_path(error);
  const fs::path relative = fs::relative(here / path, here / folder, error);
  if (error) {
    throw InputError("{}: cannot find the way there from {}: {}", path, folder, error.message());
  }
  return relative;
}

}  // namespace tilesim
