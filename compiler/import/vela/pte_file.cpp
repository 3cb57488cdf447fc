#include "compiler/import/vela/pte_file.h"

#include "compiler/graph/problems.h"
#include "compiler/import/tflite/fields.h"
#include "compiler/import/vela/bin_stream.h"
#include "compiler/import/vela/pte_kernels.h"
#include "isa/base/text.h"
#include "isa/ethosu/payload.h"

namespace tilesim::vela {
namespace {

using tflite::element;
using tflite::length;
using tflite::text_of;
using tflite::values_of;

/// The region of a delegate's state.
constexpr int kState = 5;

bool is_ethosu(const pte::Delegate& delegate) {
  const std::string backend = text_of(delegate.backend());
  return backend == "EthosUBackend" || backend == "ArmBackend";  // its name before version 0.6
}

/// The delegate keeps the flags that Vela was given.
bool names_dedicated_sram(const pte::Delegate& delegate) {
  for (size_t i = 0; i < length(delegate.specs()); ++i) {
    const Bytes flags = values_of<uint8_t>(delegate.specs()->Get(i)->value());
    if (as_text(flags).find("--memory-mode=Dedicated_Sram") != std::string_view::npos) return true;
  }
  return false;
}

/// The strides with which a stream has a tensor. ExecuTorch copies the bytes as they lie, except
/// that before version 1.0 it put an image's channels last.
std::optional<Dims> strides_in_stream(const Tensor& tensor, const BinStream::Operand& operand) {
  const TensorType& type = tensor.type;
  const Dims& shape = type.shape;
  if (operand.element_bytes != size_of(type.element) ||
      checked_shape(operand.shape, type.element).product() != shape.product()) {
    throw InputError("the stream has {} with {}-byte elements; accepted: the size of {}",
                     bracketed(operand.shape), operand.element_bytes,
                     describe(type.element, shape));
  }
  if (shape.size() == 4 && operand.shape == std::vector{shape[0], shape[2], shape[3], shape[1]}) {
    return pte::strides_for(type, std::array<int64_t, 4>{0, 2, 3, 1});
  }
  return tensor.strides;
}

class Importer {
 public:
  Importer(SharedBytes file, const std::optional<std::string>& method)
      : values_(std::move(file), method, model_.graph), method_(values_.method()) {}

  Model run() && {
    const std::vector<const pte::Instruction*> instructions = supported_instructions();
    Graph& graph = model_.graph;
    for (const int64_t value : values_of<int64_t>(method_.inputs())) {
      graph.inputs.push_back(with_context("an input", [&] { return values_.write(value); }));
      graph.tensors[graph.inputs.back()].name = fmt::format("input_{}", graph.inputs.size() - 1);
    }
    for (size_t i = 0; i < instructions.size(); ++i) {
      with_context(place_of(i), [&] { add(*instructions[i]); });
    }
    for (const int64_t value : values_of<int64_t>(method_.outputs())) {
      graph.outputs.push_back(with_context("an output", [&] { return values_.read(value); }));
    }
    check_dataflow(graph);
    model_.finish();
    return std::move(model_);
  }

 private:
  static std::string place_of(size_t instruction) {
    return fmt::format("instruction {}", instruction);
  }

  [[nodiscard]] std::string name_of(const pte::KernelCall& call) const {
    return text_of(element(method_.operators(), call.operator_index(), "operator").name());
  }
  [[nodiscard]] const pte::Delegate& delegate_of(const pte::DelegateCall& call) const {
    return element(method_.delegates(), call.delegate_index(), "delegate");
  }

  void find_problem(const pte::Instruction& instruction, size_t index, Problems& problems) const {
    const auto refuse = [&](std::string op, const std::string& reason) {
      problems.add({.name = place_of(index), .source_op = std::move(op)}, reason);
    };
    if (const pte::KernelCall* kernel = instruction.action_as_KernelCall()) {
      if (pte::is_supported_kernel(name_of(*kernel))) return;
      refuse(name_of(*kernel),
             "accepted outside a delegate: quantizing and dequantizing by tensor, "
             "copies, views and permutations");
    } else if (const pte::DelegateCall* call = instruction.action_as_DelegateCall()) {
      if (is_ethosu(delegate_of(*call))) return;
      refuse(text_of(delegate_of(*call).backend()), "accepted as a delegate: EthosUBackend");
    } else if (instruction.action_type() != pte::Action::Free) {
      refuse("control flow", "accepted: calls of kernels and delegates, in a fixed order");
    }
  }

  [[nodiscard]] std::vector<const pte::Instruction*> supported_instructions() const {
    std::vector<const pte::Instruction*> all;
    Problems problems;
    for (size_t chain = 0; chain < length(method_.chains()); ++chain) {
      const auto* instructions = method_.chains()->Get(chain)->instructions();
      check_node_count(all.size() + length(instructions));
      for (size_t i = 0; i < length(instructions); ++i) {
        find_problem(*instructions->Get(i), all.size(), problems);
        all.push_back(instructions->Get(i));
      }
    }
    problems.report();
    return all;
  }

  void add(const pte::Instruction& instruction) {
    if (const pte::KernelCall* kernel = instruction.action_as_KernelCall()) {
      pte::add_kernel(name_of(*kernel), values_of<int64_t>(kernel->arguments()), values_,
                      model_.graph);
    } else if (const pte::DelegateCall* call = instruction.action_as_DelegateCall()) {
      add_delegate(delegate_of(*call), values_of<int64_t>(call->arguments()));
    }
  }

  /// Each call has a scratch region of its own, so its outputs can stay where they are.
  Part& add_part(const BinStream& data, bool dedicated_sram) {
    ethosu::Stream stream = ethosu::read_payload(data.payload).stream;
    ethosu::check_operation_count(operations_ += stream.operations.size());
    // The firmware gives the fast scratch region, whose size is not in the file.
    const int64_t fast_bytes = written_bytes(stream, kFastScratch);
    RegionSizes sizes{};
    sizes[kScratch] = data.scratch_bytes;
    sizes[kFastScratch] = fast_bytes;
    sizes[kState] = data.state_bytes;
    Part& part =
        model_.add_part(std::move(stream), data.weights, sizes, dedicated_sram || fast_bytes > 0);
    if (data.state_bytes > 0) {
      Bytes state = copy_of(data.state);
      state.resize(data.state_bytes);
      model_.add_variable({"state", part.call.regions[kState].range.begin, std::move(state)});
    }
    return part;
  }

  void add_delegate(const pte::Delegate& delegate, std::span<const int64_t> arguments) {
    const BinStream data = read_bin_stream(
        values_.data_of(delegate), [&](std::string_view key) { return values_.named_data(key); });
    Part& part = add_part(data, names_dedicated_sram(delegate));
    if (arguments.size() != data.inputs.size() + data.outputs.size()) {
      throw InputError("it has {} arguments; accepted: the stream's {} and {}", arguments.size(),
                       counted(std::ssize(data.inputs), "input"),
                       counted(std::ssize(data.outputs), "output"));
    }
    Graph& graph = model_.graph;
    Node node{.source_op = std::string(kNpuOperator)};
    std::vector<Node> after;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const bool is_input = i < data.inputs.size();
      const TensorId id = is_input ? values_.read(arguments[i]) : values_.write(arguments[i]);
      const auto& operand = is_input ? data.inputs[i] : data.outputs[i - data.inputs.size()];
      const auto [own, address] = with_context(fmt::format("argument {}", i), [&] {
        return std::pair(as_in_stream(id, operand),
                         part.address_in(kScratch, operand.offset, graph.tensors[id].type.bytes()));
      });
      if (is_input) {
        if (own != id) graph.nodes.push_back(copy_node(graph, "LAYOUT", id, own));
        node.inputs.emplace_back(own);
        part.inputs.push_back(address);
      } else {
        if (own != id) after.push_back(copy_node(graph, "LAYOUT", own, id));
        node.outputs.push_back(own);
        part.outputs.push_back(address);
      }
    }
    graph.nodes.push_back(std::move(node));
    graph.nodes.insert(graph.nodes.end(), after.begin(), after.end());
  }

  /// The tensor itself, or a new one if the stream has its axes in another order.
  TensorId as_in_stream(TensorId id, const BinStream::Operand& operand) {
    Graph& graph = model_.graph;
    const std::optional<Dims> strides = strides_in_stream(graph.tensors[id], operand);
    if (strides == graph.tensors[id].strides) return id;
    const TensorId own = add_twin(graph, id);
    graph.tensors[own].strides = strides;
    return own;
  }

  Model model_;
  pte::Values values_;
  const pte::Method& method_;
  size_t operations_ = 0;
};

}  // namespace

bool is_pte_file(ByteView file) {
  return file.size() >= 8 && pte::ProgramBufferHasIdentifier(file.data());
}

Model import_pte(SharedBytes file, const std::optional<std::string>& method) {
  return Importer(std::move(file), method).run();
}

}  // namespace tilesim::vela
