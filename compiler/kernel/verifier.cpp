#include "compiler/kernel/module.h"
#include "compiler/kernel/verification.h"

namespace tilesim {
namespace {

void verify_loops(const LoopNest& nest, const Verification& check) {
  check.that(std::ranges::all_of(nest.extents, [](int64_t extent) { return extent > 0; }),
             "a loop is empty");
  std::vector<int64_t> banded(nest.reduction.begin(), nest.reduction.end());
  for (const Dims& band : nest.parallel) banded.insert(banded.end(), band.begin(), band.end());
  check.that(std::ranges::is_permutation(banded, plain_order(nest.extents.size())),
             "its bands do not hold each loop once");
  for (const LocalBuffer& local : nest.locals) {
    for (const int64_t loop : local.loops) {
      check.that(loop >= 0 && loop < std::ssize(nest.extents), "{} follows no loop", local.name);
    }
  }
}

void verify_map(const KernelOperand& operand, const Dims& extents, const Verification& check) {
  check.that(operand.map.size() == operand.view.rank(), "{} lacks an index for each axis",
             operand.name);
  for (size_t axis = 0; axis < operand.map.size(); ++axis) {
    const AffineIndex& index = operand.map[axis];
    for (const auto& [loop, factor] : index.terms) {
      check.that(loop < extents.size() && factor > 0, "{} follows no loop forwards", operand.name);
    }
    if (index.padded || index.terms.empty()) continue;
    check.that(index.offset >= 0 &&
                   index.offset + index.span(extents) <= operand.view.shape[axis] * index.divisor,
               "the map of {} leaves axis {}", operand.name, axis);
  }
}

/// Whether a body names only what its nest has, and reads a local only after writing it.
struct BodyFits {
  const LoopNest& nest;

  bool operator()(const ExpressionBody& body) const {
    using enum ExpressionBody::Place;
    std::vector<bool> locals(nest.locals.size());
    std::vector<bool> outputs(nest.outputs.size());
    const auto is_ready = [&](const ExpressionBody::Reference& source) {
      if (source.place == input) return has_input(source.position);
      if (source.place == number) {
        return has_input(body.numbers) &&
               std::cmp_less(source.position, nest.inputs[body.numbers].view.elements());
      }
      const std::vector<bool>& written = source.place == local ? locals : outputs;
      return source.position < written.size() && written[source.position];
    };
    const auto fits = [&](const ExpressionBody::Operation& operation) {
      const auto& [place, position, type] = operation.result;
      std::vector<bool>& written = place == local ? locals : outputs;
      if (!std::ranges::all_of(operation.sources, is_ready) || !has_input(operation.table) ||
          (place != local && place != output) || position >= written.size()) {
        return false;
      }
      written[position] = true;
      return true;
    };
    return std::ranges::all_of(body.operations, fits) &&
           (!body.reduction || (fits(*body.reduction) && !locals.empty())) &&
           std::ranges::count(outputs, false) == 0;
  }
  bool operator()(const ContractionBody& body) const {
    const size_t locals = body.unit == Unit::matrix ? 1 : 2;
    return nest.extents.size() == ContractionBody::kDepth + 1 && nest.locals.size() == locals &&
           has_input(body.input) && has_input(body.bias) && has_input(body.scales) &&
           (!body.widening ||
            (has_input(body.widening->scales) && has_input(body.widening->zeros)));
  }
  bool operator()(const WindowBody& /*body*/) const {
    return nest.extents.size() == WindowBody::kTapColumn + 1 && nest.inputs.size() == 1 &&
           !nest.locals.empty();
  }
  bool operator()(const IndexedBody& /*body*/) const { return nest.inputs.size() == 2; }
  bool operator()(const CopyBody& /*body*/) const { return nest.inputs.size() == 1; }

  [[nodiscard]] bool has_input(std::optional<size_t> position) const {
    return !position || *position < nest.inputs.size();
  }
};

class ModuleVerifier {
 public:
  explicit ModuleVerifier(const KernelModule& module)
      : module_(module), written_(module.buffers.size()) {}

  void run() {
    const Verification check{"the kernels"};
    for (const auto& [declaration, view] : module_.tensor_symbols) {
      check.that(view.buffer < written_.size(), "'{}' is in no buffer", declaration.name);
      if (declaration.role == TensorRole::input) written_[view.buffer] = true;
    }
    for (BufferId id = 0; id < written_.size(); ++id) {
      if (module_.buffers[id].is_variable()) written_[id] = true;
    }
    for (BufferId id = 0; module_.part && id < written_.size(); ++id) {
      written_[id] = module_.part->buffers[id].sharing != Sharing::own;
    }
    for (size_t i = 0; const Kernel& kernel : module_.kernels)
      verify_kernel(kernel, {"kernel", i++});
  }

 private:
  void verify_kernel(const Kernel& kernel, const Verification& check) {
    const LoopNest& nest = kernel.nest;
    check.that(kernel.origin.owner < module_.operators.size(), "it belongs to no operator");
    verify_loops(nest, check);
    check.that(!nest.outputs.empty() && std::visit(BodyFits{nest}, kernel.body),
               "its body does not fit its operands");
    for (const KernelOperand& input : nest.inputs) {
      verify_operand(input, nest, check);
      check.that(input.view.storage == Storage::constant || written_[input.view.buffer],
                 "{} reads %{} before it is written", input.name, input.view.buffer);
    }
    for (const KernelOperand& output : nest.outputs) {
      verify_operand(output, nest, check);
      check.that(output.view.storage != Storage::constant, "it writes a constant");
      for (const int64_t loop : nest.reduction) {
        check.that(!output.follows(loop), "an output follows a loop of the reduction");
      }
      written_[output.view.buffer] = true;
    }
  }

  void verify_operand(const KernelOperand& operand, const LoopNest& nest,
                      const Verification& check) const {
    const BufferView& view = operand.view;
    verify_map(operand, nest.extents, check);
    check.that(view.buffer < module_.buffers.size(), "{} is in no buffer", operand.name);
    const VirtualBuffer& buffer = module_.buffers[view.buffer];
    check.that(view.storage == buffer.storage && view.relative().extent().within(buffer.bytes),
               "{} does not lie within %{}", operand.name, view.buffer);
  }

  const KernelModule& module_;
  std::vector<bool> written_;  // in some part at least
};

}  // namespace

void verify(const KernelModule& module) { ModuleVerifier(module).run(); }

}  // namespace tilesim
