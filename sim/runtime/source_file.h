#pragma once

// A file that can be run, and what kind it is.

#include <memory>
#include <optional>
#include <string>

#include "isa/base/shared_bytes.h"

namespace tilesim {

namespace workload {
class Transformer;
}

/// A `model` may also be a workload: a Hugging Face configuration or a SCALE-Sim topology.
/// `vela` is a model that Vela has compiled for an Ethos-U, in any format.
enum class FileKind : uint8_t { model, program, assembly, vela };

struct SourceFile {
  std::string path;
  SharedBytes bytes;
  FileKind kind;
  /// What a configuration describes. It keeps converted weights from one import to the next.
  std::shared_ptr<workload::Transformer> transformer;
};

/// Tells the kind by the content. A folder stands for its config.json, with its safetensors.
/// Throws an InputError if it is none, or not the one wanted.
SourceFile read_source(const std::string& path, std::optional<FileKind> wanted = {});
/// The same for a file that has been read.
SourceFile source_of(const std::string& path, SharedBytes bytes,
                     std::optional<FileKind> wanted = {});

/// Throws an InputError that says what the file is instead.
void require_kind(const std::string& path, FileKind kind, FileKind wanted);

/// The path of a folder's config.json.
std::string config_in(const std::string& folder);

/// Whether it is a configuration or a topology.
bool is_described(const SourceFile& source);
/// False for a workload that only describes them.
bool has_weights(const SourceFile& source);

/// Whether Vela has written it, and put none of it on the NPU. It then loads as a plain model.
bool vela_left_all_to_cpu(const SourceFile& source);
inline constexpr std::string_view kAllOnCpu =
    "Vela has left all of it to the CPU, as it does with a model that is not quantized";

}  // namespace tilesim
