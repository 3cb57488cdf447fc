#include "sim/frontends/c/executor.h"

#include "sim/frontends/c/device.h"
#include "sim/frontends/c/handles.h"
#include "sim/runtime/session.h"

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
  std::optional<Session> session;

  [[nodiscard]] uint64_t workspace_size() const {
    return session ? session->program().memory_bytes : 0;
  }
};

Handles<tilesimOpExecutor, Executor> executors("an executor that has not run or been destroyed");

/// All inputs are read before any output is written, so they may share memory.
tilesimCycles run(const Executor& executor, uint8_t* workspace) {
  if (!executor.session) return {};
  Batch batch;
  for (size_t i = 0;
       const TensorDecl* input : executor.session->program().tensors_with(TensorRole::input)) {
    batch.add(input->type, {input->type.element, input->type.shape, executor.inputs[i++].read()});
  }

  static std::mutex one_kernel;  // SystemC has one for the whole process
  const std::scoped_lock lock(one_kernel);
  const RunResult result = executor.session->run(
      batch, {.options = {.max_instructions = INT64_MAX},  // compiled programs end
              .workspace = workspace});
  for (size_t i = 0; i < result.outputs.size(); ++i)
    executor.outputs[i].write(result.outputs[i].data);
  const OperatorStats stats = result.report.total();
  const auto count = [](Cycles cycles) { return static_cast<uint64_t>(cycles.count); };
  return {count(stats.cycles()), count(stats.compute), count(stats.traffic), count(stats.setup)};
}

}  // namespace

void prepare(std::string_view function, Call call, uint64_t* workspace_size,
             tilesimOpExecutor** executor) {
  Executor made{function, std::move(call.inputs), std::move(call.outputs)};
  if (!made.outputs[0].empty()) made.session.emplace(std::move(call.graph), chosen_machine());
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
