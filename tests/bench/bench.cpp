// Host speed: tile instructions on each kernel set, and compiling and running a whole model.
//   build/bin/tilesim_bench [--benchmark_filter=...] [MODEL.tflite]

#include <benchmark/benchmark.h>

#include "isa/assembly/assembler.h"
#include "isa/semantics/plans/plan.h"
#include "sim/runtime/random_inputs.h"
#include "sim/runtime/session.h"

namespace tilesim {
namespace {

struct Sample {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kSamples = {
    Sample{"conv3x3", "mconv 0, 0, 0, [14, 14, 96], [16, 16, 64], [3, 3], params=p1, round=twice"},
    Sample{"conv1x1", "mconv 0, 0, 0, [256, 32], [256, 32], params=p1, round=twice"},
    Sample{"depthwise",
           "mdepthwise 0, 0, 0, [28, 28, 192], [30, 30, 192], [3, 3], params=p1, round=twice"},
    Sample{"add", "vadd 0, 0, 0, [16384], params=p1, round=twice"},
};

/// Items are multiply-accumulates, or else elements.
void execute(benchmark::State& state, const Instruction& instruction, const simd::KernelSet* set) {
  const InstructionSemantics& semantics = *definition_of(instruction.opcode).semantics;
  const Array scratchpad = random_array({DataType::int8, {default_settings().scratchpad.size}}, 1);
  Bytes result(semantics.footprint(instruction).write.bytes());
  // As in a network: a scale well under 1, and for the matrix unit a ReLU.
  const Scale small = Scale::from_real(0.003);
  ParamBytes params{};
  if (instruction.opcode == Opcode::vadd) {
    const InputStage input{0, Scale::from_real(0.4)};
    store_as(params.data(), BinaryBlock{input, input, 20, {Scale::from_real(0x1p-20)}});
  } else {
    store_as(params.data(), MatrixBlock{.output = {.scale = small, .zero = -128}});
  }
  while (state.KeepRunning()) {
    compute(semantics, {instruction, params, scratchpad.data, result, set});
    benchmark::DoNotOptimize(result.data());
  }
  const int64_t macs = semantics.cost(instruction, default_settings()).macs;
  state.SetItemsProcessed(state.iterations() * std::max(macs, std::ssize(result)));
}

void compile_model(benchmark::State& state, const std::string& path) {
  const SourceFile source = read_source(path);
  while (state.KeepRunning()) benchmark::DoNotOptimize(Session::load(source));
}

void run_model(benchmark::State& state, const std::string& path) {
  Session session = Session::load(read_source(path));
  session.bind_inputs();
  int64_t macs = 0;
  while (state.KeepRunning()) {
    macs += session.run().report.total().macs;
  }
  state.SetItemsProcessed(macs);
}

void register_all(const std::string& model) {
  for (const auto& [name, text] : kSamples) {
    const Instruction instruction = decode(assemble(text).code);
    for (const simd::KernelSet& set : simd::available_kernels()) {
      benchmark::RegisterBenchmark(fmt::format("{}/{}", name, set.name).c_str(), execute,
                                   instruction, &set);
    }
  }
  benchmark::RegisterBenchmark("model/compile", compile_model, model)
      ->Unit(benchmark::kMillisecond);
  benchmark::RegisterBenchmark("model/run", run_model, model)->Unit(benchmark::kMillisecond);
}

}  // namespace
}  // namespace tilesim

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  tilesim::register_all(argc > 1 ? argv[1] : TILESIM_SOURCE_DIR "/examples/shapes/model.tflite");
  benchmark::RunSpecifiedBenchmarks();
}
