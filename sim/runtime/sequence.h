#pragma once

#include "sim/runtime/session.h"

namespace tilesim {

/// Runs in which each takes over the state that the one before has left. A step whose sizes have
/// changed, as when a cache has grown, is compiled anew.
///
/// The steps of a language model get their `attention_mask`, `position_ids` and first, empty caches
/// from here, unless those are given.
class Sequence {
 public:
  struct Options {
    SessionOptions session;
    /// How many tokens a language model picks after its prompt. Without it, the inputs are a batch
    /// with an item for each step.
    std::optional<int64_t> generate;
    bool values = true;
    Notify notify;
    /// "INPUT=OUTPUT" for state that the model does not show, or "INPUT=" for an input that is
    /// none.
    std::vector<std::string> states;
  };

  struct Result {
    /// The new tokens. Or else the outputs, as a batch joins them, with only the last of a state.
    std::vector<Array> outputs;
    /// Of all the steps together.
    Report report;
    /// Its report and its dump.
    RunResult first;
  };

  /// Loads the first step. Nothing if there is only to be a stream, and none of the inputs can be
  /// state. A batch with a request that has `variables` then does the same.
  static std::optional<Sequence> load(const SourceFile& source, Options options,
                                      const InputSource& inputs);

  [[nodiscard]] const Session& first() const { return *first_; }
  [[nodiscard]] int64_t steps() const { return options_.generate.value_or(steps_); }
  [[nodiscard]] std::vector<std::string> files_read() const;

  /// The request's dump and inspectors are for the first step. It can run only once.
  Result run(RunRequest request);

 private:
  struct Input {
    Declared declared;
    /// With an item for each step, or else with the value of the first.
    std::optional<GivenInput> given;
    bool varies = false;
    /// That of the present step. Without values, a cache has only a shape.
    std::optional<GivenInput> now;
  };

  Sequence(SourceFile source, Options options)
      : source_(std::move(source)), options_(std::move(options)) {}

  void take_inputs(std::vector<Declared> declared, const InputSource& inputs);
  [[nodiscard]] int64_t size_of_axis(const Declared& input, size_t axis, int64_t usual) const;
  void begin_cache(Input& cache);
  void begin();
  void find_state();
  void check_state() const;
  void prepare(int64_t step);
  [[nodiscard]] Session load_step() const;
  [[nodiscard]] Batch batch_for(const Program& program) const;
  void collect(const Program& program, std::span<const Array> outputs, int64_t step,
               std::vector<Array>& all) const;
  void take_over(const Program& program, std::vector<Array>& outputs);

  [[nodiscard]] const Input* find(std::string_view name) const;
  Input* find(std::string_view name);
  [[nodiscard]] std::vector<Program::State> states_of(const Program& program) const;
  /// The batch and the tokens of the present step.
  [[nodiscard]] Dims token_shape() const;

  SourceFile source_;
  Options options_;
  std::vector<Input> inputs_;
  int64_t steps_ = 1;
  bool adds_axis_ = false;
  /// How many tokens the caches hold.
  int64_t context_ = 0;
  std::optional<Session> first_;
  /// Those that the program does not declare, since the host carries them.
  std::vector<Program::State> carried_;
};

}  // namespace tilesim
