#include "sim/check/case.h"

#include <filesystem>

#include "isa/base/file.h"
#include "sim/check/json_reading.h"
#include "sim/files/collections.h"
#include "sim/files/npy.h"
#include "sim/files/output_files.h"
#include "sim/host/run.h"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOtherNumerics =
    "Recorded with other numerics than the source format's. Check it with the same.";

std::string numbered(const fs::path& folder, std::string_view stem, size_t number) {
  return folder / fmt::format("{}_{}.npy", stem, number);
}

/// The one model in the folder above, if this one has ONNX's test data.
std::optional<std::string> onnx_test_model(const fs::path& folder) {
  std::error_code error;
  if (!fs::exists(folder / "output_0.pb", error)) return std::nullopt;
  std::vector<std::string> models;
  for (const fs::path& path : fs::directory_iterator(folder / "..", error)) {
    if (path.extension() == ".onnx") models.push_back(path);
  }
  return models.size() == 1 ? std::optional(models[0]) : std::nullopt;
}

bool has_case_file(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(folder / kCaseFile, ignored));
}

json::Json object_in(const std::string& path) {
  const Bytes file = read_file(path);
  return with_context(path, [&] { return json::parse(as_text(file)); });
}

void read_keys(const std::string& path, Case& result) {
  const json::Json object = object_in(path);
  with_context(path, [&] {
    if (object.contains("model")) result.model = path_beside(path, json::text(object, "model"));
    if (object.contains("against")) {
      result.against = path_beside(path, json::text(object, "against"));
    }
    if (object.contains("lsb")) result.tolerance.lsb = json::count(object, "lsb");
    if (object.contains("atol")) result.tolerance.atol = json::amount(object, "atol");
    if (object.contains("rtol")) result.tolerance.rtol = json::amount(object, "rtol");
  });
}

/// A given array in its input's type: the batch's bytes, in the shape that makes the same batch.
Array as_run(const Batch& batch, size_t index, const TensorType& type,
             const std::optional<GivenInput>& given) {
  Array array{type.element, type.shape};
  if (given && !given->raw) array.shape = given->array.shape;
  if (given && given->raw && !given->files.empty())
    array.shape = Dims{batch.runs()}.followed_by(type.shape);
  for (int64_t run = 0; std::ssize(array.data) < array.shape.product() * size_of(type.element);
       ++run) {
    const ByteView part = batch.inputs_of(run)[index];
    array.data.insert(array.data.end(), part.begin(), part.end());
  }
  return array;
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

bool is_case(const std::string& folder) { return has_case_file(folder) || onnx_test_model(folder); }

Case read_case(const std::string& folder) {
  const bool is_onnx = !has_case_file(folder) && is_case(folder);
  const std::string_view extension = is_onnx ? ".pb" : ".npy";
  Case result{.inputs = numbered_files(folder, "input", extension),
              .outputs = numbered_files(folder, "output", extension)};
  if (has_case_file(folder)) read_keys(fs::path(folder) / kCaseFile, result);
  if (!is_onnx) return result;

  // As ONNX's own test runner has them.
  result.tolerance.atol = 1e-7;
  result.tolerance.rtol = 1e-3;
  const fs::path notes = fs::path(folder) / ".." / "data.json";
  if (std::error_code ignored; fs::exists(notes, ignored)) read_keys(notes, result);
  result.model = onnx_test_model(folder).value();
  return result;
}

void write_case(const std::string& folder, const NewCase& made) {
  std::vector<std::string> read = made.sources;
  read.insert(read.end(), {made.model.path, made.against.value_or(made.model).path});
  OutputFiles files(read);
  // A user's tolerances and notes outlast the arrays.
  json::Json object =
      has_case_file(folder) ? object_in(fs::path(folder) / kCaseFile) : json::Json();
  if (json::member(object, "note") == kOtherNumerics) object.erase("note");
  object["schema"] = 1;
  object["model"] = add_file(files, folder, made.model);
  if (made.against) object["against"] = add_file(files, folder, *made.against);
  object["oracle"] = made.oracle;
  if (!made.note.empty()) object["note"] = made.note;
  add_arrays(files, folder, "input", made.inputs);
  add_arrays(files, folder, "output", made.outputs);
  files.add(fs::path(folder) / kCaseFile, bytes_of(json::text_of(object, 2) + '\n'));
  files.commit();
}

bool record_case(const std::string& folder, const std::string& file, const MachineChoice& machine,
                 std::span<const std::string> input_arguments, const Notify& notify) {
  SourceFile source = read_source(file);
  const bool is_model = source.kind == FileKind::model;
  const Workload workload = load_workload(std::move(source), machine, input_arguments);
  const PreparedInputs inputs = prepare_inputs(workload.program, workload.given, notify);

  const CaseFile model{file, is_model && workload.included.empty()};
  NewCase made{.model = model, .oracle = "tilesim", .sources = workload.included};
  if (is_model && workload.machine.numerics != default_settings().numerics) {
    made.note = kOtherNumerics;
  }
  for (const TensorDecl* input : workload.program.tensors_with(TensorRole::input)) {
    const size_t i = made.inputs.size();
    const std::optional<GivenInput>& given = workload.given[i];
    made.inputs.push_back(as_run(inputs.batch, i, input->type, given));
    if (!given) continue;
    made.sources.push_back(given->path);
    made.sources.insert(made.sources.end(), given->files.begin(), given->files.end());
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
