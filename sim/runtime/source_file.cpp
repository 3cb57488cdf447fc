#include "sim/runtime/source_file.h"

#include "compiler/import/onnx/import.h"
#include "compiler/import/tflite/import.h"
#include "isa/base/file.h"
#include "isa/base/foreign_files.h"
#include "isa/program/program_file.h"

namespace tilesim {
namespace {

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

}  // namespace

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

}  // namespace tilesim
