#pragma once

#include <functional>

#include "compiler/backend/options.h"
#include "compiler/graph/graph.h"
#include "isa/program/program.h"
#include "sim/io/conversion.h"
#include "sim/runtime/machine_choice.h"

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

/// Gives the arrays for a model's inputs, from their names and their ids. After those it may have
/// entries for the model's `initializers`, which are given only by name.
using InputSource =
    std::function<GivenInputs(std::span<const std::string> names, std::span<const std::string> ids,
                              std::span<const std::string> initializers)>;

/// A program, the machine to run it on, and the arrays that were given for its inputs.
struct Workload {
  Program program;
  Settings machine;
  std::vector<std::optional<GivenInput>> given;
  std::vector<std::string> included;
  /// Of a model, as it was imported.
  std::optional<Graph> graph;

  /// Unless a user has `asked` otherwise, whatever was not compiled here and now is sanitized.
  [[nodiscard]] bool sanitizes(std::optional<bool> asked) const { return asked.value_or(!graph); }
  /// Tells of each open size that was taken as 1.
  void tell_assumed_sizes(const Notify& notify) const;
  /// The files besides the source itself: those that it includes, and those of the inputs.
  [[nodiscard]] std::vector<std::string> files_read() const;
};

/// Compiles, loads or assembles a file, and checks that the result fits the machine.
Workload load_workload(SourceFile source, const MachineChoice& choice,
                       std::span<const std::string> input_arguments,
                       const CompileOptions& options = {}, const ImportOptions& importing = {});
/// The same with inputs that need not be files.
Workload workload_of(SourceFile source, const MachineChoice& choice, const InputSource& inputs,
                     const CompileOptions& options = {}, const ImportOptions& importing = {});

struct PreparedInputs {
  Batch batch;
  bool random = false;
};

/// Data inputs are all given, or all random. They are converted to the inputs' types, but where
/// that changes a value, only if there is someone to `notify`.
PreparedInputs prepare_inputs(const Program& program, GivenInputs given, const Notify& notify = {});

/// Why the program would refuse each of the given arrays that it does not take.
std::vector<std::string> misfits(const Program& program, GivenInputs given);

}  // namespace tilesim
