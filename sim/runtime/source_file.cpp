#include "sim/runtime/source_file.h"

#include <filesystem>

#include "compiler/import/onnx/import.h"
#include "compiler/import/tflite/import.h"
#include "compiler/import/vela/pte_file.h"
#include "compiler/import/vela/tflite_file.h"
#include "compiler/import/workload/transformer.h"
#include "isa/base/file.h"
#include "isa/base/foreign_files.h"
#include "isa/program/program_file.h"
#include "sim/io/csv.h"
#include "sim/io/topology.h"
#include "sim/io/vela_raw.h"

namespace tilesim {
namespace {

/// No line of assembly begins with a brace.
bool is_json(ByteView file) {
  return trimmed(lines_of(trimmed(as_text(file).substr(0, 4096)))[0]).starts_with('{');
}

bool is_workload(ByteView file) { return is_json(file) || is_topology(as_text(file)); }

FileKind kind_of(ByteView file) {
  if (is_tflite_file(file))
    return tflite::has_npu_operator(file) ? FileKind::vela : FileKind::model;
  if (vela::is_pte_file(file) || is_vela_raw_file(file)) return FileKind::vela;
  if (is_program_file(file)) return FileKind::program;
  if (onnx::is_onnx_file(file)) return FileKind::model;
  if (is_workload(file)) return FileKind::model;
  constexpr std::string_view kAccepted =
      "a TFLite or ONNX model, what Vela has compiled, a compiled program, or in UTF-8 assembly "
      "text, a Hugging Face config.json or a SCALE-Sim topology";
  refuse_foreign(file, kAccepted);
  const ByteView start = file.first(std::min<size_t>(file.size(), 4096));
  const auto is_binary = [](uint8_t byte) { return byte < ' ' && (byte < '\t' || byte > '\r'); };
  if (!file.empty() && std::ranges::none_of(start, is_binary)) return FileKind::assembly;
  throw InputError("the file is {}; accepted: {}",
                   file.empty() ? "empty" : "damaged or of another kind", kAccepted);
}

/// Any other text passes for assembly, whose errors would mean nothing to the author of these.
void refuse_by_extension(const std::string& path) {
  const std::string extension = lower_case(std::filesystem::path(path).extension().string());
  if (extension == ".json")
    throw InputError("{}:1: it does not start with '{{'; accepted: a Hugging Face config.json",
                     path);
  if (extension != ".csv") return;
  throw InputError(
      "{}:1: this is no heading of a topology; accepted: 'Layer, M, N, K', or 'Layer name, IFMAP "
      "Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, Strides'",
      path);
}

}  // namespace

void require_kind(const std::string& path, FileKind kind, FileKind wanted) {
  constexpr std::array<std::string_view, 4> kKinds = {"a model", "a compiled program", "text",
                                                      "a model that Vela has compiled"};
  if (kind == wanted) return;
  throw InputError(
      "{}: this is {}; accepted by this command: {}", path, kKinds.at(static_cast<size_t>(kind)),
      kind == FileKind::vela && wanted == FileKind::model ? "the source model that Vela was given"
                                                          : kKinds.at(static_cast<size_t>(wanted)));
}

std::string config_in(const std::string& folder) {
  return std::filesystem::path(folder) / "config.json";
}

SourceFile read_source(const std::string& path, std::optional<FileKind> wanted) {
  constexpr size_t kWorthMapping = 256 << 20;
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) return source_of(path, {}, wanted);
  if (const size_t size = std::filesystem::file_size(path, error);
      !error && size >= kWorthMapping) {
    if (SharedBytes file = map_file(path); is_program_file(file))
      return source_of(path, std::move(file), wanted);
  }
  return source_of(path, read_file(path), wanted);
}

SourceFile source_of(const std::string& path, SharedBytes bytes, std::optional<FileKind> wanted) {
  std::error_code ignored;
  std::optional<std::string> folder;
  if (bytes.empty() && std::filesystem::is_directory(path, ignored)) {
    if (!std::filesystem::exists(config_in(path), ignored)) {
      throw InputError("{}: this is a folder; accepted: a file, or a folder with a config.json",
                       path);
    }
    bytes = read_file(config_in(folder.emplace(path)));
  }
  const FileKind kind = with_context(path, [&] { return kind_of(bytes); });
  if (kind == FileKind::assembly) refuse_by_extension(path);
  if (wanted) require_kind(path, kind, *wanted);
  SourceFile source{path, std::move(bytes), kind};
  if (folder || (kind == FileKind::model && is_json(source.bytes))) {
    source.transformer = with_context(path, [&] {
      return std::make_shared<workload::Transformer>(as_text(source.bytes), folder);
    });
  }
  return source;
}

bool is_described(const SourceFile& source) {
  return source.kind == FileKind::model && is_workload(source.bytes);
}

bool has_weights(const SourceFile& source) {
  return source.transformer ? !source.transformer->files().empty() : !is_described(source);
}

bool vela_left_all_to_cpu(const SourceFile& source) {
  return source.kind == FileKind::model && is_tflite_file(source.bytes) &&
         tflite::is_by_vela(source.bytes);
}

}  // namespace tilesim
