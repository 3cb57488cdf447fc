#include "sim/verify/check/case.h"

#include <filesystem>

#include "isa/base/file.h"
#include "sim/io/collections.h"
#include "sim/verify/check/json_reading.h"
#include "sim/verify/check/oracle.h"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

ImportOptions importing_in(const json::Json& object) {
  ImportOptions importing;
  if (object.contains("signature")) importing.signature = json::text(object, "signature");
  if (object.contains("weights")) importing.weights = json::text(object, "weights");
  const auto is_names = [](const json::Json& value) {
    return value.is_array() && std::ranges::all_of(value, &json::Json::is_string);
  };
  for (const auto& [key, names] :
       {std::pair{"from", &importing.cut.from}, {"to", &importing.cut.to}}) {
    if (object.contains(key))
      json::checked(object, key, is_names, "a list of names").get_to(*names);
  }
  const auto is_table = [](const json::Json& value) {
    return value.is_null() || value.is_object();
  };
  const json::Json& dims =
      json::checked(object, "dims", is_table, "an object with a size for each name");
  for (const auto& dim : dims.items()) importing.dims[dim.key()] = json::count(dims, dim.key());
  const json::Json& defines =
      json::checked(object, "defines", is_table, "an object with a value for each name");
  for (const auto& one : defines.items()) {
    json::checked(defines, one.key(), &json::Json::is_number_integer, "an integer")
        .get_to(importing.defines[one.key()]);
  }
  return importing;
}

/// Other keys are notes, but a check would pass without what one of these was meant to say.
void refuse_slips(const json::Json& object) {
  for (const auto& [key, value] : object.items()) {
    for (const std::string_view meant : {"dims", "defines"}) {
      const std::string lower = lower_case(key);
      if (value.is_object() && key != meant && (lower == meant || lower + 's' == meant))
        throw InputError("found the key '{}'; accepted: '{}'", printable(key), meant);
    }
  }
}

void read_keys(const std::string& path, Case& result) {
  const json::Json object = json::read_object(path);
  with_context(path, [&] {
    if (object.contains("model")) result.model = path_beside(path, json::text(object, "model"));
    if (object.contains("against")) {
      result.against = path_beside(path, json::text(object, "against"));
    }
    if (object.contains("lsb")) result.tolerance.lsb = json::count(object, "lsb");
    if (object.contains("atol")) result.tolerance.atol = json::amount(object, "atol");
    if (object.contains("rtol")) result.tolerance.rtol = json::amount(object, "rtol");
    if (object.contains("input_names")) {
      const auto names_each = [&](const json::Json& value) {
        return value.is_array() && value.size() == result.inputs.size() &&
               std::ranges::all_of(value, &json::Json::is_string);
      };
      json::checked(object, "input_names", names_each, "a name for each input_N.npy")
          .get_to(result.input_names);
    }
    refuse_slips(object);
    result.importing = importing_in(object);
  });
}

}  // namespace

Case read_case(const std::string& folder) {
  const bool is_onnx = !has_case_file(folder) && is_case(folder);
  const std::string_view extension = is_onnx ? ".pb" : ".npy";
  Case result{.inputs = numbered_files(folder, "input", extension),
              .outputs = numbered_files(folder, "output", extension),
              .is_onnx_test = is_onnx};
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

bool is_checkpoint(const std::string& folder) {
  std::error_code ignored;
  return std::filesystem::exists(folder + "/config.json", ignored) && !is_case(folder) &&
         !looks_like_a_case(folder);
}

ImportOptions Case::importing_unless(ImportOptions given) const {
  given.dims.insert(importing.dims.begin(), importing.dims.end());
  given.defines.insert(importing.defines.begin(), importing.defines.end());
  if (!given.signature) given.signature = importing.signature;
  if (!given.weights) given.weights = importing.weights;
  if (given.cut.is_whole()) given.cut = importing.cut;
  return given;
}

Session Case::load(const MachineChoice& machine, const ImportOptions& options) const {
  SourceFile source = read_source(model);
  const ImportOptions own = against ? shared_with(source.kind, options) : options;
  return Session::load(std::move(source), {machine, own}, inputs_from(input_arguments()));
}

std::vector<std::string> Case::input_arguments() const {
  std::vector<std::string> arguments = inputs;
  for (size_t i = 0; i < input_names.size(); ++i) arguments[i].insert(0, input_names[i] + '=');
  return arguments;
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
