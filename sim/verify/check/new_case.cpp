#include "sim/verify/check/new_case.h"

#include <filesystem>

#include "isa/base/file.h"
#include "sim/io/collections.h"
#include "sim/io/npy.h"
#include "sim/runtime/run_list.h"
#include "sim/runtime/runner.h"
#include "sim/verify/check/case.h"
#include "sim/verify/check/json_reading.h"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOtherNumerics =
    "Recorded with other numerics than the source format's. Check it with the same.";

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

std::vector<std::string> arrays_in(const fs::path& folder, const std::string& stem) {
  if (std::error_code ignored; !fs::is_directory(folder, ignored)) return {};
  return entries_of(folder,
                    [&](const std::string& name) { return is_numbered(name, stem, ".npy"); });
}

class CaseWriter {
 public:
  CaseWriter(fs::path folder, const NewCase& made)
      : folder_(std::move(folder)), made_(made), files_(files_read(made)) {
    if (!is_case(folder_)) return;
    if (read_case(folder_).is_onnx_test) {
      throw InputError("{}: this is ONNX's test data; accepted: another folder", folder_.string());
    }
    earlier_ = json::read_object(folder_ / kCaseFile);
    from_same_oracle_ = json::member(earlier_, "oracle") == made.oracle;
    if (made.against && !from_same_oracle_) refuse("is no saved failure");
    if (!made.against && earlier_.contains("against") && arrays_in(folder_, "output").empty()) {
      refuse("checks a kernel against a model, which stored outputs would end");
    }
  }

  void write() {
    // A user's tolerances and notes outlast the arrays. A failure has only those that it failed.
    json::Json object = made_.against ? json::Json::object() : earlier_;
    if (json::member(object, "note") == kOtherNumerics) object.erase("note");
    object["schema"] = 1;
    object["model"] = add_file(made_.model, "model");
    if (made_.against) object["against"] = add_file(*made_.against, "against");
    // Answers from elsewhere stay that, even if they are equal to these.
    if (from_same_oracle_ || arrays_in(folder_, "output").empty()) {
      object["oracle"] = made_.oracle;
    }
    if (!made_.note.empty()) object["note"] = made_.note;
    if (!object.contains("against")) {  // or else they are that model's
      for (const char* key : {"dims", "defines", "signature", "weights", "from", "to"})
        object.erase(key);
    }
    if (!made_.importing.dims.empty()) object["dims"] = made_.importing.dims;
    if (!made_.importing.defines.empty()) object["defines"] = made_.importing.defines;
    if (made_.importing.signature) object["signature"] = *made_.importing.signature;
    if (made_.importing.weights) object["weights"] = *made_.importing.weights;
    if (!made_.importing.cut.from.empty()) object["from"] = made_.importing.cut.from;
    if (!made_.importing.cut.to.empty()) object["to"] = made_.importing.cut.to;
    if (made_.tolerance.lsb > 0) object["lsb"] = made_.tolerance.lsb;
    if (made_.tolerance.atol > 0) object["atol"] = made_.tolerance.atol;
    if (made_.tolerance.rtol > 0) object["rtol"] = made_.tolerance.rtol;

    if (!made_.inputs.empty()) {
      object.erase("input_names");
      if (!made_.input_names.empty()) object["input_names"] = made_.input_names;
      add_arrays("input", made_.inputs);
      add_run_list(files_, folder_, made_.run_list);
    }
    add_arrays("output", made_.outputs);
    if (from_same_oracle_ || !earlier_.contains("oracle")) {
      files_.add(folder_ / kCaseFile, bytes_of(json::text_of(object, 2) + '\n'), result::kKnown);
    } else if (object["model"] != json::member(earlier_, "model") ||
               arrays_in(folder_, "output").empty()) {
      refuse("has another oracle");
    }
    files_.commit();
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    throw InputError("{}: this case {}; it is left as it is, so name another folder",
                     folder_.string(), why);
  }

  static std::vector<std::string> files_read(const NewCase& made) {
    std::vector<std::string> paths = made.sources;
    paths.insert(paths.end(), {made.model.path, made.against.value_or(made.model).path});
    return paths;
  }

  [[nodiscard]] ResultKind part_of_earlier_case(bool listed = true) const {
    return result::known_as("part of a case that this command made", listed && from_same_oracle_);
  }

  void add_arrays(const std::string& stem, std::span<const Array> arrays) {
    std::vector<std::string> left = arrays_in(folder_, stem);
    for (size_t i = 0; i < arrays.size(); ++i) {
      const std::string path = folder_ / fmt::format("{}_{}.npy", stem, i);
      files_.add(path, format_npy(arrays[i]), part_of_earlier_case());
      std::erase(left, path);
    }
    for (const std::string& path : left) files_.retire(path, part_of_earlier_case());
  }

  /// Returns what the case calls it under `key`.
  std::string add_file(const CaseFile& file, std::string_view key) {
    std::string relative = relative_path(file.path, folder_);
    if (!file.copied || !relative.starts_with("../")) return relative;
    std::string name = fs::path(file.path).filename();
    files_.add(folder_ / name, read_file(file.path),
               part_of_earlier_case(json::member(earlier_, key) == name));
    return name;
  }

  fs::path folder_;
  const NewCase& made_;
  OutputFiles files_;
  json::Json earlier_ = json::Json::object();
  bool from_same_oracle_ = false;
};

}  // namespace

void write_case(const std::string& folder, const NewCase& made) {
  CaseWriter(folder, made).write();
}

bool record_case(const std::string& folder, const std::string& file, CheckOptions options) {
  const bool keeps_inputs = options.inputs.empty() && !arrays_in(folder, "input").empty();
  if (keeps_inputs) {
    const Case earlier = read_case(folder);
    options.inputs = earlier.input_arguments();
    if (!earlier.against) options.importing = earlier.importing_unless(options.importing);
  }
  size_t ordered = 0;  // any further inputs take the place of initializers
  const InputSource source = [&](auto names, auto /*ids*/, auto initializers) {
    ordered = names.size();
    return read_inputs(options.inputs, names, initializers);
  };
  Session session = Session::load(read_source(file), {options.machine, options.importing}, source);
  tell_assumed_sizes(session.program().open_sizes, options.notify);
  const GivenInputs given = session.given();
  session.bind_inputs(options.notify);

  NewCase made{.model = {file, session.graph() != nullptr && session.included().empty()},
               .oracle = "tilesim",
               .importing = options.importing,
               .sources = session.files_read(),
               .run_list = run_list(session)};
  const bool compiles = session.graph() != nullptr || session.program().offload;
  if (compiles && session.machine().numerics != default_settings().numerics) {
    made.note = kOtherNumerics;
  }
  const std::vector<const TensorDecl*> declared = session.program().tensors_with(TensorRole::input);
  for (size_t i = 0; !keeps_inputs && i < declared.size(); ++i) {
    made.inputs.push_back(as_run(session.batch(), i, declared[i]->type, given[i]));
    if (declared.size() > ordered) made.input_names.push_back(declared[i]->name);
  }
  made.outputs = session.run({.sanitize = options.sanitize}).outputs;
  if (made.outputs.empty()) throw InputError("{}: it has no outputs to record", file);
  write_case(folder, made);
  return session.has_random_inputs();
}

}  // namespace tilesim
