#pragma once

// Executes a program of Vela's in the orders that are furthest from the stream's own and that its
// waits still allow. It shares nothing with the sanitizer, and so can judge it.

#include <deque>
#include <functional>

#include "isa/ethosu/dense.h"
#include "isa/ethosu/execute.h"
#include "isa/program/memory_image.h"
#include "isa/program/offload.h"
#include "isa/program/run_in_order.h"
#include "tests/support/common.h"

namespace tilesim::test {

/// What is put off for as long as possible. All else is done as soon as it is issued.
enum class Late : uint8_t { nothing, kernels, transfers, writes_of_transfers };

/// A hash of each kernel's result, in order, and then of the whole memory after each call.
using Digests = std::vector<size_t>;

class HostileCall {
 public:
  HostileCall(const NpuCall& call, ByteSpan external, ethosu::KernelExecutor& executor, Late late)
      : npu_(ethosu::npu_of(call.stream.model)),
        shared_buffer_(npu_.shared_buffer_bytes(), 0xA5),
        memory_(external, call.regions, shared_buffer_),
        executor_(executor),
        late_(late) {
    for (const ethosu::Operation& operation : call.stream.operations) {
      if (const ethosu::Kernel* kernel = operation.kernel()) issue(*kernel);
      if (const ethosu::Transfer* transfer = operation.transfer()) issue(*transfer);
      if (const ethosu::Wait* wait = operation.wait()) {
        finish(wait->for_transfers ? transfers_ : kernels_, wait->unfinished);
      }
    }
    finish(kernels_, 0);
    finish(transfers_, 0);
    digests.push_back(digest(external));
  }

  Digests digests;

 private:
  using Queue = std::deque<std::function<void()>>;

  static size_t digest(ByteView bytes) { return std::hash<std::string_view>()(as_text(bytes)); }

  static void finish(Queue& queue, int64_t unfinished) {
    for (; std::ssize(queue) > unfinished; queue.pop_front()) queue.front()();
  }

  void issue(const ethosu::Kernel& kernel) {
    finish(kernels_, ethosu::kKernelsInFlight - 1);
    kernels_.emplace_back([&] {
      if (npu_.shares_table_banks() && kernel.activation != ethosu::Activation::table) {
        std::fill(shared_buffer_.begin() + npu_.table_address(), shared_buffer_.end(), 0x5A);
      }
      executor_.execute(kernel, memory_);
      Bytes result(kernel.ofm.shape.elements() * kernel.ofm.precision.bytes);
      gather(kernel.ofm, memory_, result.data());
      digests.push_back(digest(result));
    });
    if (late_ != Late::kernels) finish(kernels_, 0);
  }

  void issue(const ethosu::Transfer& transfer) {
    finish(transfers_, npu_.transfers_in_flight - 1);
    if (late_ == Late::writes_of_transfers && transfer.bytes() == transfer.run_bytes) {
      const auto& [source, destination, bytes, counts] = transfer;
      const ByteSpan to = memory_.write({destination.region, destination.offset, bytes});
      transfers_.emplace_back(
          [to, read = copy_of(memory_.read({source.region, source.offset, bytes}))] {
            std::ranges::copy(read, to.begin());
          });
    } else {
      transfers_.emplace_back([&] { execute(transfer, memory_); });
    }
    if (late_ == Late::nothing || late_ == Late::kernels) finish(transfers_, 0);
  }

  const ethosu::Npu& npu_;
  Bytes shared_buffer_;
  ethosu::Memory memory_;
  ethosu::KernelExecutor& executor_;
  Late late_;
  Queue kernels_;
  Queue transfers_;
};

/// Runs a program on given inputs, with noise in the bytes that it gives no value.
class HostileOrders {
 public:
  HostileOrders(const Program& program, std::span<const ByteView> inputs)
      : executor_(ethosu::npu_of(program.offload->model), simd::chosen_kernels()) {
    MemoryImage image(program, inputs);
    Random random(1);
    std::ranges::generate(image.bytes(), [&] { return random.between(0, 255); });
    for (const ConstantDecl& constant : program.constants) {
      std::ranges::copy(constant.bytes, image.bytes().begin() + constant.address.value);
    }
    image.put_inputs(program, inputs);
    start_ = copy_of(image.bytes());
    expected_ = run(program, Late::nothing);
  }

  /// Whether every order of `program`, which may have lost waits, gives the same bytes.
  bool agree(const Program& program) {
    try {
      return std::ranges::all_of(
          std::array{Late::transfers, Late::kernels, Late::writes_of_transfers},
          [&](Late late) { return run(program, late) == expected_; });
    } catch (const Fault&) {  // such as weights that do not decode
      return false;
    }
  }

 private:
  Digests run(const Program& program, Late late) {
    Bytes memory = start_;
    Digests all;
    for (const Call& call : program.offload->calls) {
      if (const auto* npu = std::get_if<NpuCall>(&call.work)) {
        std::ranges::copy(HostileCall(*npu, memory, executor_, late).digests,
                          std::back_inserter(all));
      } else {
        call_cpu(program, call, memory);
      }
    }
    return all;
  }

  static void call_cpu(const Program& program, const Call& call, Bytes& memory) {
    const auto& own = std::get<Program>(call.work);
    std::vector<Bytes> inputs;
    inputs.reserve(call.inputs.size());
    for (const size_t input : call.inputs) {
      inputs.push_back(gather(program.tensors[input].tile(), memory));
    }
    const MemoryImage image(own, std::vector<ByteView>(inputs.begin(), inputs.end()));
    run_in_order(own, image.bytes(), simd::chosen_kernels());
    for (size_t i = 0; const TensorDecl* output : own.tensors_with(TensorRole::output)) {
      scatter(program.tensors[call.outputs[i++]].tile(), image.read(*output).data, memory);
    }
  }

  ethosu::KernelExecutor executor_;
  Bytes start_;
  Digests expected_;
};

/// Calls `visit(program, wait)` with a copy of the program that lacks each wait in turn.
template <class Visit>
void without_each_wait(Program program, Visit visit) {
  const auto offload = std::make_shared<Offload>(*program.offload);
  program.offload = offload;
  for (Call& call : offload->calls) {
    auto* npu = std::get_if<NpuCall>(&call.work);
    if (npu == nullptr) continue;
    for (ethosu::Operation& operation : npu->stream.operations) {
      if (operation.wait() == nullptr) continue;
      const ethosu::Operation wait = operation;
      operation.action = std::monostate();
      visit(std::as_const(program), wait);
      operation = wait;
    }
  }
}

}  // namespace tilesim::test
