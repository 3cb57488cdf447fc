#include "sim/frontends/c/executor.h"

#include "compiler/compile.h"
#include "sim/frontends/c/device.h"
#include "sim/frontends/c/handles.h"
#include "sim/observe/report/cycle_attribution.h"
#include "sim/runtime/simulate.h"

// The SystemC library needs this symbol. It is here because every caller links this file, and weak
// because a caller may have its own.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) { return 1; }

namespace tilesim::c_api {
namespace {

struct Executor {
  std::string_view function;
  std::vector<View> inputs;
  std::vector<View> outputs;
  /// None if the outputs are empty.
  std::optional<Program> program;

  [[nodiscard]] uint64_t workspace_size() const { return program ? program->memory_bytes : 0; }
};

Handles<tilesimOpExecutor, Executor> executors("an executor that has not run or been destroyed");

OperatorStats simulate_in_turn(const Program& program, MemoryImage& memory) {
  static std::mutex one_kernel;  // SystemC has one for the whole process
  const std::scoped_lock lock(one_kernel);
  CycleAttribution attribution(program, program.settings);
  simulate(program, program.settings, memory,
           {.listeners = {&attribution}, .max_instructions = INT64_MAX});  // compiled programs end
  return attribution.report().total();
}

/// All inputs are read before any output is written, so they may share memory.
tilesimCycles run(const Executor& executor, uint8_t* workspace) {
  if (!executor.program) return {};
  const Program& program = *executor.program;
  std::vector<Bytes> inputs(executor.inputs.size());
  std::ranges::transform(executor.inputs, inputs.begin(), &View::read);
  MemoryImage memory(program, std::vector<ByteView>(inputs.begin(), inputs.end()), workspace);
  const OperatorStats stats = simulate_in_turn(program, memory);

  const std::vector<const TensorDecl*> results = program.tensors_with(TensorRole::output);
  for (size_t i = 0; i < results.size(); ++i)
    executor.outputs[i].write(memory.read(*results[i]).data);
  const auto count = [](Cycles cycles) { return static_cast<uint64_t>(cycles.count); };
  return {count(stats.cycles()), count(stats.compute), count(stats.traffic), count(stats.setup)};
}

}  // namespace

void prepare(std::string_view function, Call call, uint64_t* workspace_size,
             tilesimOpExecutor** executor) {
  Executor made{function, std::move(call.inputs), std::move(call.outputs)};
  if (!made.outputs[0].empty()) made.program = compile(std::move(call.graph), chosen_machine());
  *workspace_size = made.workspace_size();
  *executor = executors.add(std::move(made));
}

tilesimStatus launch(const char* function, void* workspace, uint64_t workspace_size,
                     tilesimOpExecutor* executor, tilesimStream stream) noexcept {
  return guarded(function, [&] {
    executors.use("executor", executor, [&](const Executor& given) {
      const uint64_t needed = given.workspace_size();
      if (needed > 0) require_given({{"workspace", workspace}});
      if (given.function != function) {
        throw InputError("executor is for {}; accepted: one for {}", given.function, function);
      }
      if (workspace_size < needed) {
        throw InputError("workspaceSize is {}; accepted: {} or more", workspace_size, needed);
      }
    });
    check_stream(stream);
    record_cycles(stream,
                  run(executors.remove("executor", executor), static_cast<uint8_t*>(workspace)));
  });
}

extern "C" tilesimStatus tilesimDestroyAclOpExecutor(tilesimOpExecutor* executor) {
  return guarded(__func__, [&] { executors.remove("executor", executor); });
}

}  // namespace tilesim::c_api
