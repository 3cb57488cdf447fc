#include "compiler/kernel/printer.h"

#include <bit>

#include "isa/assembly/instruction_text.h"
#include "isa/base/text.h"
#include "isa/encoding/table.h"

namespace tilesim {
namespace {

/// The fields that differ from their defaults.
std::string block_text(const ParameterBlock& block) {
  const BlockLayout& layout = block.layout();
  std::vector<std::string> fields;
  for (size_t i = 0; i < layout.fields.size(); ++i) {
    if (block.values()[i] == layout.defaults[i]) continue;
    fields.push_back(fmt::format("{}={}", layout.fields[i].name, block.values()[i]));
  }
  return fields.empty() ? "" : fmt::format(" {{{}}}", join(fields));
}

std::string primitive_text(const Primitive& primitive, std::string_view sources) {
  const InstructionDef& definition = definition_of(primitive.instruction.opcode);
  std::string text = fmt::format("{}({})", definition.mnemonic, sources);
  for (const Field* field : definition.fields) {
    const std::string value = assembly::format_value(*field, primitive.instruction);
    if (value != assembly::format_value(*field, {}))
      text += fmt::format(" {}={}", field->name, value);
  }
  return primitive.block ? text + block_text(*primitive.block) : text;
}

class KernelPrinter {
 public:
  KernelPrinter(const KernelModule& module, const Kernel& kernel)
      : module_(module), kernel_(kernel), nest_(kernel.nest) {}

  std::string text() && {
    for (const Dims& band : nest_.parallel) print_band("parallel", band);
    print_band("reduce", nest_.reduction);
    print_operands("in", nest_.inputs);
    print_operands("out", nest_.outputs);
    for (size_t i = 0; const auto& [name, type, loops, only_if_split, place] : nest_.locals) {
      line("local{} {}: {}[{}]{}", i++, name, name_of(type),
           join(loops, ", ", [&](int64_t loop) { return loop_name(kernel_, loop); }),
           only_if_split ? " if split" : "");
    }
    std::visit([&](const auto& body) { print_body(body); }, kernel_.body);
    return std::move(text_);
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_ += "  " + fmt::format(format, std::forward<Args>(args)...) + '\n';
  }

  void print_band(std::string_view kind, const Dims& band) {
    if (band.empty()) return;
    line("{} {}", kind, join(band, ", ", [&](int64_t loop) {
           return fmt::format("{} < {}", loop_name(kernel_, loop), nest_.extents[loop]);
         }));
  }

  [[nodiscard]] std::string index_text(const AffineIndex& index) const {
    if (index.terms.empty()) return ":";
    std::string sum = join(index.terms, " + ", [&](AffineIndex::Term term) {
      const std::string_view name = loop_name(kernel_, term.loop);
      return term.factor == 1 ? std::string(name) : fmt::format("{}*{}", term.factor, name);
    });
    if (index.divisor > 1) return fmt::format("{}/{}", sum, index.divisor);
    if (index.offset == 0) return sum;
    return fmt::format("{} {} {}", sum, index.offset < 0 ? '-' : '+', std::abs(index.offset));
  }

  void print_operands(std::string_view prefix, std::span<const KernelOperand> operands) {
    for (size_t i = 0; const KernelOperand& operand : operands) {
      const BufferView& view = operand.view;
      line("{}{} {}[{}]: {} at %{}{}, strides {}{}", prefix, i++, operand.name,
           join(operand.map, ", ", [&](const AffineIndex& index) { return index_text(index); }),
           describe(view.type, view.shape), view.buffer,
           view.offset == 0 ? "" : fmt::format(" + {}", view.offset), bracketed(view.strides),
           operand.direct ? ", direct" : "");
    }
  }

  [[nodiscard]] std::string number_text(const ExpressionBody& body,
                                        const ExpressionBody::Reference& number) const {
    const ByteView all = module_.buffers[nest_.inputs[body.numbers].view.buffer].data;
    const auto value = load_as<int64_t>(&all[number.position * sizeof(int64_t)]);
    if (number.type != DataType::float32) return std::to_string(value);
    return fmt::format("{}", std::bit_cast<float>(static_cast<int32_t>(value)));
  }

  void print_operation(const ExpressionBody& body, const ExpressionBody::Operation& operation) {
    const auto name = [&](const ExpressionBody::Reference& value) {
      using enum ExpressionBody::Place;
      if (value.place == number) return number_text(body, value);
      const char* list = value.place == input ? "in" : value.place == local ? "local" : "out";
      return fmt::format("{}{}", list, value.position);
    };
    std::string sources = join(operation.sources, ", ", name);
    if (operation.table) sources += fmt::format(", in{}", *operation.table);
    line("{}: {} = {}", name(operation.result), name_of(operation.result.type),
         primitive_text(operation.primitive, sources));
  }

  void print_body(const ExpressionBody& body) {
    for (const auto& operation : body.operations) print_operation(body, operation);
    if (body.reduction) print_operation(body, *body.reduction);
  }

  void print_body(const ContractionBody& body) {
    std::string weights = fmt::format("in{}", ContractionBody::kWeights);
    if (body.packed) weights = fmt::format("{} as {}", weights, name_of(*body.packed));
    if (body.sparsity != Sparsity::none) {
      weights += fmt::format(" {}", kSparsityNames.at(static_cast<size_t>(body.sparsity)));
    }
    if (const auto& widening = body.widening) {
      weights = fmt::format(
          "(({} - {}) * in{})", weights,
          widening->zeros ? fmt::format("in{}", *widening->zeros) : std::to_string(widening->zero),
          widening->scales);
    }
    std::string sum = fmt::format("sum(in{} * {})", body.input, weights);
    if (body.bias) sum += fmt::format(" + in{}", *body.bias);
    if (!is_float(nest_.inputs[body.input].view.type)) {
      sum = fmt::format("rescale({}{}) round={}{}", sum,
                        body.scales ? fmt::format(", in{}", *body.scales) : "",
                        kRoundingNames.at(static_cast<size_t>(body.rounding)),
                        block_text(ParameterBlock::from(body.block)));
    }
    line("out0 = {} on the {} unit", sum, name_of(body.unit));
  }

  void print_body(const WindowBody& body) {
    const std::string_view padding = body.padding_end ? ", counting the padding" : "";
    if (body.kind == WindowBody::Kind::reduce) {
      line("out0 = {}{}", primitive_text(body.reduction, "in0"), padding);
    } else if (body.kind == WindowBody::Kind::average) {
      line("out0 = sum(in0) / taps{}", padding);
    } else {
      line("out0 = {}*ky + {}*kx at the first maximum of in0", body.pitch[0], body.pitch[1]);
    }
  }

  void print_body(const IndexedBody& /*body*/) {
    line("{}", IndexedBody::stores(nest_) ? "out0[in0] = in1" : "out0 = in1[in0]");
  }
  void print_body(const CopyBody& /*body*/) { line("out0 = in0"); }

  const KernelModule& module_;
  const Kernel& kernel_;
  const LoopNest& nest_;
  std::string text_;
};

}  // namespace

std::string_view name_of(Storage storage) {
  constexpr std::array<std::string_view, 3> kNames = {"constant", "memory", "scratchpad"};
  return kNames.at(static_cast<size_t>(storage));
}

std::string_view loop_name(const Kernel& kernel, size_t loop) {
  using LoopNames = std::array<std::string_view, Dims::kCapacity>;
  constexpr LoopNames kContraction = {"n", "y", "x", "g", "f", "ky", "kx", "c"};
  constexpr LoopNames kWindow = {"n", "y", "x", "c", "ky", "kx"};
  constexpr LoopNames kOthers = {"i0", "i1", "i2", "i3", "i4", "i5", "i6", "i7"};
  if (std::holds_alternative<ContractionBody>(kernel.body)) return kContraction.at(loop);
  return (std::holds_alternative<WindowBody>(kernel.body) ? kWindow : kOthers).at(loop);
}

std::string kernel_heading(const KernelModule& module, size_t index) {
  constexpr std::array kBodyNames = {"expression", "contraction", "window", "gather", "copy"};
  static_assert(kBodyNames.size() == std::variant_size_v<KernelBody>);
  const Kernel& kernel = module.kernels[index];
  const OperatorDecl& owner = module.operators[kernel.origin.owner];
  return fmt::format("kernel {}: {}, of op{} {} '{}'", index, kBodyNames.at(kernel.body.index()),
                     kernel.origin.owner, printable(owner.op), printable(owner.name));
}

std::string to_text(const KernelModule& module) {
  std::string text;
  std::vector<bool> shown(module.buffers.size());
  for (size_t index = 0; const Kernel& kernel : module.kernels) {
    for (size_t operand = 0; operand < kernel.nest.operands(); ++operand) {
      const BufferId id = kernel.nest.operand(operand).view.buffer;
      if (shown[id]) continue;
      shown[id] = true;
      const VirtualBuffer& buffer = module.buffers[id];
      text += fmt::format("%{} = {} '{}', {}\n", id,
                          buffer.storage == Storage::constant ? "constant" : "buffer",
                          printable(buffer.name), counted(buffer.bytes, "byte"));
    }
    text += kernel_heading(module, index++) + '\n' + KernelPrinter(module, kernel).text();
  }
  for (const auto& [tensor, view] : module.tensor_symbols) {
    if (tensor.role == TensorRole::internal) continue;
    text +=
        fmt::format("{} '{}': {} at %{}\n", kTensorRoleNames.at(static_cast<size_t>(tensor.role)),
                    printable(tensor.name), describe(view.type, view.shape), view.buffer);
  }
  return text;
}

}  // namespace tilesim
