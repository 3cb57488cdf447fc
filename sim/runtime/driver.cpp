#include "sim/runtime/driver.h"

#include "isa/base/interrupt.h"
#include "isa/program/run_in_order.h"
#include "models/ethosu/core.h"
#include "sim/observe/report/cycle_attribution.h"
#include "sim/runtime/simulate.h"
#include "sim/runtime/simulation_context.h"

namespace tilesim {

Driver::Driver(const Program& program, const Settings& machine, const simd::KernelSet* kernels)
    : program_(program),
      machine_(machine),
      kernels_(kernels),
      executor_(ethosu::npu_of(program.offload->model), kernels) {}

void Driver::run(MemoryImage& memory, const RunOptions& options, bool dump) {
  beats_ = {};
  cpu_calls_.clear();
  cycles_ = {};
  operations_ = 0;
  for (Listener* listener : options.listeners) listener->on_begin(ethosu::unit_table());
  if (dump) {
    for (const TensorDecl* tensor : dumped_declarations(program_)) {
      dump_.push_back({tensor, memory.read(*tensor)});
    }
  }

  for (const Call& call : program_.offload->calls) {
    if (const auto* npu = std::get_if<NpuCall>(&call.work)) {
      call_npu(*npu, memory, options);
    } else {
      cpu_calls_.push_back(call_cpu(call, memory, options));
    }
    // A later call may use their room.
    for (const size_t output : call.outputs) {
      const TensorDecl* tensor = &program_.tensors[output];
      const auto copy = std::ranges::find(dump_, tensor, &DumpedTensor::declared);
      if (copy != dump_.end()) copy->values = memory.read(*tensor);
    }
  }
}

void Driver::replay(MemoryImage& memory) {
  for (const Call& call : program_.offload->calls) {
    const auto* npu = std::get_if<NpuCall>(&call.work);
    if (npu == nullptr) {
      on_cpu(call, memory, [&](MemoryImage& own) {
        run_in_order(std::get<Program>(call.work), own.bytes(), kernels_);
      });
      continue;
    }
    Bytes shared_buffer(ethosu::npu_of(npu->stream.model).shared_buffer_bytes());
    const ethosu::Memory regions(memory.bytes(), npu->regions, shared_buffer);
    for (const ethosu::Operation& operation : npu->stream.operations) {
      leave_if_interrupted();
      if (operation.kernel() != nullptr) executor_.execute(*operation.kernel(), regions);
      if (operation.transfer() != nullptr) execute(*operation.transfer(), regions);
    }
  }
}

void Driver::complete(RunResult& result) {
  result.report.npu = program_.offload->model;
  result.report.beats = beats_;
  result.report.cpu_calls = std::move(cpu_calls_);
  result.dump = std::exchange(dump_, {});
}

void Driver::call_npu(const NpuCall& call, MemoryImage& memory, const RunOptions& options) {
  const SimulationContext context;
  ethosu::Run run{call,
                  ethosu::npu_of(call.stream.model),
                  machine_,
                  options,
                  ethosu::Monitor(call, operations_, options.listeners),
                  cycles_};
  const ethosu::Core core("npu", run, executor_, memory.bytes());
  SimulationContext::run();
  if (run.failure) std::rethrow_exception(run.failure);
  if (!run.ended) throw std::logic_error("the simulation stopped before the stream's end");

  cycles_ = run.now;
  operations_ += std::ssize(call.stream.operations);
  for (const ethosu::Port port : {ethosu::Port::axi0, ethosu::Port::axi1}) {
    PortBeats& sum = beats_.at(static_cast<size_t>(port));
    sum.read += core.bus().beats(port, /*is_write=*/false);
    sum.written += core.bus().beats(port, /*is_write=*/true);
  }
}

Report Driver::call_cpu(const Call& call, MemoryImage& memory, const RunOptions& options) const {
  const auto& program = std::get<Program>(call.work);
  CycleAttribution attribution(program, machine_);
  on_cpu(call, memory, [&](MemoryImage& own) {
    // The run's limit is on the NPU's cycles. Our compiler's programs always end.
    simulate(program, machine_, own,
             {.listeners = {&attribution},
              .max_instructions = INT64_MAX,
              .values = options.values,
              .kernels = options.kernels});
  });
  return attribution.report();
}

void Driver::on_cpu(const Call& call, MemoryImage& memory,
                    const std::function<void(MemoryImage&)>& run) const {
  const auto& program = std::get<Program>(call.work);
  if (program.code.empty()) return;
  std::vector<Bytes> inputs;
  inputs.reserve(call.inputs.size());
  for (const size_t input : call.inputs)
    inputs.push_back(memory.read(program_.tensors[input]).data);
  MemoryImage own(program, std::vector<ByteView>(inputs.begin(), inputs.end()));
  run(own);
  for (size_t i = 0; const TensorDecl* output : program.tensors_with(TensorRole::output)) {
    scatter(program_.tensors[call.outputs[i++]].tile(), own.read(*output).data, memory.bytes());
  }
}

}  // namespace tilesim
