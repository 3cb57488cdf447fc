#pragma once

// From a file to a graph or a program.

#include <functional>

#include "compiler/graph/graph.h"
#include "compiler/graph/input_shapes.h"
#include "sim/io/inputs.h"
#include "sim/runtime/options.h"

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

/// False for a workload that only describes them.
bool has_weights(const SourceFile& source);

/// Whether Vela has written it, and put none of it on the NPU. It then loads as a plain model.
bool vela_left_all_to_cpu(const SourceFile& source);
inline constexpr std::string_view kAllOnCpu =
    "Vela has left all of it to the CPU, as it does with a model that is not quantized";

/// Gives the arrays for a model's inputs, from their names and their ids. After those it may have
/// entries for the model's `initializers`, which are given only by name.
using InputSource =
    std::function<GivenInputs(std::span<const std::string> names, std::span<const std::string> ids,
                              std::span<const std::string> initializers)>;

/// Reads "[NAME=]PATH" arguments, which must outlive it.
InputSource inputs_from(std::span<const std::string> arguments);

/// A model's graph, and the arrays that were given for its inputs.
struct ImportedModel {
  Graph graph;
  GivenInputs given;
  std::vector<std::string> included;
};

/// What an ONNX model, a configuration or a program says of its inputs. Empty for anything else.
std::vector<Declared> declared_inputs(const SourceFile& source, const SessionOptions& options);

ImportedModel import_model(SourceFile source, const InputSource& inputs,
                           const ImportOptions& options = {});

}  // namespace tilesim
