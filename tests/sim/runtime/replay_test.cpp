// The later runs of a batch replay the first. Each must give what it gives as a run of its own.

#include "isa/assembly/assembler.h"
#include "sim/runtime/random_inputs.h"
#include "sim/runtime/session.h"
#include "tests/support/random_network.h"
#include "tests/support/small_network.h"

namespace tilesim::test {
namespace {

using Runs = std::vector<std::vector<Array>>;

Batch batch_of_runs(const Program& program, const Runs& runs) {
  Batch batch;
  for (size_t i = 0; const TensorDecl* input : program.tensors_with(TensorRole::input)) {
    Array all{input->type.element, Dims{std::ssize(runs)}.followed_by(input->type.shape)};
    for (const auto& run : runs)
      all.data.insert(all.data.end(), run[i].data.begin(), run[i].data.end());
    batch.add(input->type, std::move(all));
    ++i;
  }
  return batch;
}

/// The single runs are simulated, and take the general path.
void expect_as_single_runs(const Session& session, std::optional<bool> sanitize = {}) {
  Runs runs(4);
  for (uint64_t seed = 0; std::vector<Array> & run : runs) {
    for (const TensorDecl* input : session.program().tensors_with(TensorRole::input)) {
      run.push_back(random_array(input->type, ++seed));
    }
  }
  const RunResult all = session.run(batch_of_runs(session.program(), runs), {.sanitize = sanitize});
  std::vector<Bytes> expected(all.outputs.size());
  for (const std::vector<Array>& run : runs) {
    const RunResult one = session.run(batch_of_runs(session.program(), {run}),
                                      {.options = {.kernels = nullptr}, .sanitize = false});
    for (size_t i = 0; const Array& output : one.outputs) {
      std::ranges::copy(output.data, std::back_inserter(expected[i++]));
    }
  }
  for (size_t i = 0; i < expected.size(); ++i) EXPECT_TRUE(all.outputs[i].data == expected[i]) << i;
}

Session kernel_session(std::string_view text) { return {assemble(text), machine()}; }

std::string fault_of_batch(std::string_view text, DataType type, const std::vector<Ints>& inputs) {
  const Session session = kernel_session(text);
  Runs runs;
  for (const Ints& values : inputs) runs.push_back({array_of(type, {std::ssize(values)}, values)});
  return error_of<Fault>([&] { return session.run(batch_of_runs(session.program(), runs)); });
}

TEST(Replay, GivesTheBytesOfSingleRunsOnAnyMachine) {
  const std::vector<Changes> machines = {
      {},
      {"scratchpad.size=4KiB"},
      {"cores=3", "scratchpad.size=16KiB"},
      {"scratchpad.alignment=64", "matrix.depthwise=false"},
      {"numerics.accumulator_bits=16", "numerics.overflow=saturate", "scratchpad.size=4KiB"}};
  std::vector<Model> models = {small_network(), float_layers(), wide_layers()};
  for (uint64_t seed = 0; seed < 30; ++seed) models.push_back(random_network(seed));
  for (size_t i = 0; i < models.size(); ++i) {
    for (const Changes& changes : machines) {
      SCOPED_TRACE(fmt::format("model {} with {}", i, join(changes, " ")));
      const Session session(models[i].graph, machine(changes));
      expect_as_single_runs(session);
      if (changes.empty()) expect_as_single_runs(session, /*sanitize=*/true);
    }
  }
}

TEST(Replay, DoesNotKeepWeightsThatComeFromAnInput) {
  expect_as_single_runs(kernel_session(R"(
    .input x, int8, [4, 16]
    .output y, int32, [4, 4]
    .buffer a, int8, [4, 16]
    .buffer copy, int8, [4, 16]
    .buffer c, int32, [4, 4]
    load dst=a, src=x
    sync from=load, to=vector
    vconvert dst=copy, src=a
    sync from=vector, to=matrix
    mconv dst=c, src=a, weights=copy
    sync from=matrix, to=store
    store dst=y, src=c
    halt)"));
}

TEST(Replay, DoesNotKeepParametersThatComeFromAnInput) {
  expect_as_single_runs(kernel_session(R"(
    .input x, int32, [16]
    .output y, int8, [16]
    .buffer a, int32, [16]
    .buffer b, int8, [16]
    .block middle, sign
    load dst=a, src=x
    sync from=load, to=store
    store dst=middle, src=a, shape=[1], type=int32
    sync from=store, to=sequencer
    li r1, middle
    pload.near p1, r1, 0, bytes=4
    sync from=load, to=vector
    vsign dst=b, src=a, params=p1
    sync from=vector, to=store
    store dst=y, src=b
    halt)"));
}

TEST(Replay, LeavesARaceToTheSimulation) {
  expect_as_single_runs(kernel_session(R"(
    .input x, int8, [64]
    .output y, int8, [64]
    .buffer a, int8, [64]
    load dst=a, src=x
    store dst=y, src=a
    halt)"),
                        /*sanitize=*/false);
}

TEST(Replay, TheSanitizerStillFindsASumThatWrapsInALaterRun) {
  const std::string_view kernel = R"(
    .input x, int8, [4]
    .output y, int8, [1]
    .buffer a, int8, [4]
    .buffer b, int8, [1]
    load dst=a, src=x
    sync from=load, to=vector
    vreduce kind=sum, dst=b, src=a, shape=[1], window=[1, 4], acc_bits=8
    sync from=vector, to=store
    store dst=y, src=b
    halt)";
  const Ints small = {1, 2, 3, 4};
  EXPECT_THAT(fault_of_batch(kernel, DataType::int8, {small, small, small, {100, 100, 0, 0}}),
              AllOf(HasSubstr("run 4 of 4"), HasSubstr("100 + 100 does not fit")));
}

TEST(Replay, AFaultInALaterRunSaysWhereAndWhen) {
  const std::string_view kernel = R"(
    .input x, int8, [2]
    .output y, int8, [2]
    .buffer a, int8, [2]
    load dst=a, src=x
    sync from=load, to=vector
    vdiv dst=a, src=a, src2=a
    sync from=vector, to=store
    store dst=y, src=a
    halt)";
  const std::string alone = fault_of_batch(kernel, DataType::int8, {{1, 0}});
  EXPECT_THAT(alone, HasSubstr("by zero"));
  EXPECT_EQ(fault_of_batch(kernel, DataType::int8, {{1, 2}, {3, 4}, {1, 0}}),
            "in run 3 of 3, " + alone);
}

}  // namespace
}  // namespace tilesim::test
