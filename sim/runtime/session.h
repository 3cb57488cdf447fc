#pragma once

// The way into tilesim for every front end: load, compile, run, results.
//
//   Session session = Session::load(read_source("model.tflite"), {}, inputs_from(paths));
//   session.bind_inputs();
//   const RunResult result = session.run();

#include <memory>

#include "sim/runtime/bound_inputs.h"
#include "sim/runtime/load.h"
#include "sim/runtime/options.h"
#include "sim/runtime/runner.h"

namespace tilesim {

namespace vela {
struct Model;
}  // namespace vela

/// A program, the machine to run it on, and its inputs. Copies share the program and the data.
class Session {
 public:
  /// Imports and compiles a model, assembles text or reads a program, and checks that the result
  /// fits the machine. The inputs are asked for now, since they may settle a model's sizes.
  static Session load(SourceFile source, const SessionOptions& options = {},
                      const InputSource& inputs = inputs_from({}));

  /// Compiles a graph.
  Session(Graph graph, const Settings& machine, const CompileOptions& options = {});
  /// Throws an InputError if the program does not fit the machine.
  Session(Program program, const Settings& machine);

  /// The same work and inputs on another machine. A model is compiled again, and so are the
  /// operators that Vela left to the CPU.
  [[nodiscard]] Session on(const Settings& machine) const;

  /// Makes a batch of the arrays that `load` was given; see `tilesim::bind_inputs`.
  void bind_inputs(const Notify& notify = {}, bool values = true);
  void bind_inputs(Batch batch);

  /// Runs the program once for each item of the bound batch, or of another. Unless the request
  /// says otherwise, a program that was not compiled here is sanitized.
  RunResult run(RunRequest request = {}) const { return run(batch(), std::move(request)); }
  RunResult run(const Batch& batch, RunRequest request = {}) const;

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Of a model, as it was imported. Null for anything else.
  [[nodiscard]] const Graph* graph() const { return graph_.get(); }
  [[nodiscard]] const CompileOptions& compile_options() const { return compiling_; }
  [[nodiscard]] const Program& program() const { return *program_; }
  [[nodiscard]] const Settings& machine() const { return machine_; }
  [[nodiscard]] bool sanitizes(std::optional<bool> asked) const { return asked.value_or(!graph_); }

  /// Once they are bound, these only say where each input came from.
  [[nodiscard]] const GivenInputs& given() const { return given_; }
  [[nodiscard]] const Batch& batch() const { return inputs().batch; }
  [[nodiscard]] bool has_random_inputs() const { return inputs().random; }

  /// The files that the source refers to, such as external weights.
  [[nodiscard]] const std::vector<std::string>& included() const { return included_; }
  /// Those, and the files of the inputs.
  [[nodiscard]] std::vector<std::string> files_read() const;

 private:
  void require_values() const;

  Session(std::shared_ptr<const vela::Model> model, const Settings& machine,
          const CompileOptions& options);

  void compile();
  [[nodiscard]] const BoundInputs& inputs() const;

  std::string path_;
  std::vector<std::string> included_;
  std::shared_ptr<const Graph> graph_;
  std::shared_ptr<const vela::Model> vela_;
  CompileOptions compiling_;
  Settings machine_;
  std::shared_ptr<const Program> program_;
  GivenInputs given_;
  std::shared_ptr<const BoundInputs> inputs_;
};

/// Tells of each open size that was taken as 1.
void tell_assumed_sizes(std::span<const OpenSize> sizes, const Notify& notify);

}  // namespace tilesim
