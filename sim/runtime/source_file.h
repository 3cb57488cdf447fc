#pragma once

#include <optional>
#include <string>

#include "isa/base/bytes.h"

namespace tilesim {

enum class FileKind : uint8_t { model, program, assembly };

struct SourceFile {
  std::string path;
  Bytes bytes;
  FileKind kind;
};

/// Tells the kind by the content. Throws an InputError if it is none, or not the one wanted.
SourceFile read_source(const std::string& path, std::optional<FileKind> wanted = {});
/// The same for a file that has been read.
SourceFile source_of(const std::string& path, Bytes bytes, std::optional<FileKind> wanted = {});

}  // namespace tilesim
