#include "isa/program/builder.h"

#include "isa/program/checks.h"
#include "isa/semantics/matrix.h"

namespace tilesim {
namespace {

template <size_t kSize>
std::array<int64_t, kSize> as_array(const Dims& dims, size_t first = 0) {
  std::array<int64_t, kSize> values{};
  std::copy_n(dims.begin() + first, kSize, values.begin());
  return values;
}

/// A filter is one padded row. Depthwise weights are a padded tile of rows, columns and channels.
std::array<int64_t, 4> default_weight_strides(const Instruction& in, int64_t alignment) {
  const auto [height, width] = in.window;
  if (in.opcode == Opcode::mdepthwise) {
    const Dims strides = padded_strides({height, width, in.shape[2]}, in.src2_type, alignment);
    return {strides[2], strides[0], strides[1], 0};
  }
  const Dims strides = MatrixOperands(in).dense_weight_strides();
  return {round_up(strides[0], alignment), strides[1], strides[2], strides[3]};
}

}  // namespace

ProgramBuilder::ProgramBuilder(const Settings& settings) : program_{.settings = settings} {}

void ProgramBuilder::set_cores(size_t cores) {
  program_.cores = cores;
  program_.settings.cores = std::max(settings().cores, static_cast<int64_t>(cores));
}

Address ProgramBuilder::reserve(Space space, int64_t bytes, std::optional<Address> at) {
  const bool on_chip = space == Space::scratchpad;
  int64_t& used = on_chip ? scratchpad_used_ : program_.memory_bytes;
  const int64_t size = on_chip ? settings().scratchpad.addressable() : kMaxMemoryBytes;
  // Whole registers apart, so that loading one from the last block stays within memory.
  const int64_t alignment = on_chip ? settings().scratchpad.alignment : kParamRegisterBytes;
  const Address address = at.value_or(Address(used));
  if (address.value < 0 || bytes < 0 || bytes > size - address.value) {
    throw InputError("{} bytes at {:#x} do not fit the {}, which has {}", bytes, address.value,
                     name_of(space), size);
  }
  used = std::max(used, round_up(address.value + bytes, alignment));
  return address;
}

Address ProgramBuilder::add_constant(std::string name, SharedBytes bytes,
                                     std::optional<Address> at) {
  const Address address = reserve(Space::memory, std::ssize(bytes), at);
  program_.constants.push_back({std::move(name), address, std::move(bytes)});
  return address;
}

Address ProgramBuilder::add_block(std::string name, ParameterBlock block, std::optional<Address> at,
                                  int64_t line) {
  block.check();
  const Address address = reserve(Space::memory, kParamRegisterBytes, at);
  program_.blocks.push_back({std::move(name), address, std::move(block), line});
  return address;
}

Address ProgramBuilder::add_buffer(std::string name, int64_t bytes, std::optional<Address> at,
                                   std::optional<size_t> owner, Space space,
                                   std::optional<size_t> core) {
  const Address address = reserve(space, bytes, at);
  program_.buffers.push_back({std::move(name), address, bytes, owner, space, core});
  return address;
}

Tile ProgramBuilder::add_tensor(TensorDecl tensor, std::optional<Address> at) {
  if (tensor.strides.empty()) {
    const int64_t alignment = tensor.space == Space::memory ? 1 : settings().scratchpad.alignment;
    const Dims shape = checked_shape(tensor.type.shape, tensor.type.element);
    tensor.strides = padded_strides(shape, tensor.type.element, alignment);
  }
  check_tensor(tensor);
  if (tensor.transient) {
    tensor.address = at.value_or(Address(0));
    return program_.tensors.emplace_back(std::move(tensor)).tile();
  }
  tensor.address = Address(0);
  const AddressRange around = tensor.tile().extent();
  if (at) *at += around.begin.value;
  tensor.address = reserve(tensor.space, around.size(), at) + -around.begin.value;
  return program_.tensors.emplace_back(std::move(tensor)).tile();
}

void ProgramBuilder::add_alias(std::string name, std::string of) {
  program_.aliases.push_back({std::move(name), std::move(of)});
}

void ProgramBuilder::name_operand(std::string operand, std::string name) {
  program_.operands.push_back({std::ssize(program_.code), std::move(operand), std::move(name)});
}

void ProgramBuilder::add_part(PartDecl part) {
  part.word = std::ssize(program_.code);
  program_.parts.push_back(part);
}

size_t ProgramBuilder::add_operator(std::string name, std::string op) {
  program_.operators.push_back({std::move(name), std::move(op)});
  return operator_ = program_.operators.size() - 1;
}

void ProgramBuilder::resume_operator(size_t index) {
  if (index >= program_.operators.size()) {
    throw InputError("there is no operator {}; {} are declared", index, program_.operators.size());
  }
  operator_ = index;
}

void ProgramBuilder::mark_next_word() {
  if (program_.operators.empty()) add_main_operator();
  program_.operator_at.set_from(std::ssize(program_.code), static_cast<int64_t>(operator_));
  program_.line_at.set_from(std::ssize(program_.code), line_);
  std::vector<std::string>& expansions = program_.expansions;
  if (!expansion_.empty() && (expansions.empty() || expansions.back() != expansion_))
    expansions.push_back(expansion_);
  program_.expansion_at.set_from(std::ssize(program_.code),
                                 expansion_.empty() ? 0 : std::ssize(expansions));
}

void ProgramBuilder::emit(const Instruction& instruction) {
  std::vector<Word> words;
  encode(instruction, words);
  check_fit(instruction, settings());
  mark_next_word();
  program_.code.insert(program_.code.end(), words.begin(), words.end());
}

void ProgramBuilder::emit_word(Word word) {
  mark_next_word();
  program_.code.push_back(word);
}

Address ProgramBuilder::enter_segment(Address address) {
  if (address.value < kSegmentBytes) return address;
  emit({.opcode = Opcode::segment, .imm = address.value / kSegmentBytes});
  return Address(address.value % kSegmentBytes);
}

ProgramBuilder::Label ProgramBuilder::new_label() {
  labels_.emplace_back();
  return static_cast<Label>(labels_.size() - 1);
}

void ProgramBuilder::bind(Label label) {
  std::optional<int64_t>& position = labels_.at(static_cast<size_t>(label));
  if (position) throw InputError("label {} is bound twice", static_cast<size_t>(label));
  position = std::ssize(program_.code);
}

void ProgramBuilder::emit(const Instruction& branch, Label target) {
  const size_t position = program_.code.size();
  emit(branch);
  branches_.emplace_back(position, target);
}

void ProgramBuilder::load_parameters(ParamRegister into, Address block, int64_t bytes, Base base,
                                     Register spare) {
  if (spare == base.name || spare == Register::zero) {
    throw InputError("the spare register is r{}; accepted: any but r0 and the base",
                     static_cast<int>(spare));
  }
  const int64_t offset = block - base.address;
  if (settings().params.is_near(offset)) {
    enter_segment(block);
    emit({.opcode = Opcode::pload_near,
          .rs = base.name,
          .imm = offset,
          .params = into,
          .bytes = bytes});
  } else {
    emit(load_immediate(spare, block.value));
    enter_segment(block);
    emit({.opcode = Opcode::pload_far, .rs = spare, .params = into, .bytes = bytes});
  }
}

Instruction ProgramBuilder::with_default_strides(Instruction instruction) const {
  Instruction& in = instruction;
  const int64_t alignment = settings().scratchpad.alignment;
  const Dims shape(in.shape);
  const auto padded = [&](const Dims& sizes, DataType type) {
    if (sizes.product() > kSegmentBytes) {
      throw InputError("a tile of shape {} is larger than any memory", bracketed(sizes));
    }
    return padded_strides(sizes, type, alignment);
  };
  const InstructionDef& row = definition_of(in.opcode);
  const bool transfer = row.unit == Unit::load || row.unit == Unit::store;
  // A row with a single `type` has it for every operand, and a comparison writes bools.
  const bool one_type = row.has(field::type);
  const DataType dst_type = row.has(field::test) ? DataType::boolean : in.dst_type;
  in.dst_strides = as_array<3>(padded(shape, one_type ? in.src_type : dst_type));
  in.src_strides = as_array<3>(padded(shape, in.src_type));
  in.src2_strides = as_array<3>(padded(shape, one_type ? in.src_type : in.src2_type));
  in.mask_strides = as_array<3>(padded(shape, DataType::boolean));
  if (transfer) {
    (row.unit == Unit::load ? in.src_strides : in.dst_strides) =
        as_array<3>(dense_strides(shape, in.src_type));
    in.src2_strides = {size_of(in.src2_type), 0, 0};  // a list of indices
  } else if (row.has(field::weights)) {
    padded(Dims{in.shape[2], in.src_shape[2]}.followed_by(Dims(in.window)), in.src2_type);
    in.src_strides = as_array<3>(padded(Dims(in.src_shape), in.src_type));
    in.weight_strides = default_weight_strides(in, alignment);
    if (row.has(field::weight_scales)) {
      const Dims blocks = MatrixOperands(in).scales.shape;
      in.scale_strides = as_array<2>(padded(blocks, in.scale_type));
      in.mask_strides = as_array<3>(padded(blocks, in.zero_type).followed_by({0}));
    }
  } else if (row.has(field::window_strides)) {
    const Dims strides = padded(shape.followed_by(Dims(in.window)), in.src_type);
    in.src_strides = as_array<3>(strides);
    in.window_strides = as_array<2>(strides, 3);
  }
  return instruction;
}

Program ProgramBuilder::finish() && {
  for (const auto& [position, label] : branches_) {
    const std::optional<int64_t> target = labels_.at(static_cast<size_t>(label));
    if (!target) throw InputError("label {} is never bound", static_cast<size_t>(label));
    Instruction branch = decode(std::span(program_.code).subspan(position));
    branch.target = *target;
    std::vector<Word> words;
    encode(branch, words);
    std::ranges::copy(words, &program_.code[position]);
  }
  check_program(program_);
  drop_needless_operands(program_);
  return std::move(program_);
}

Instruction load_immediate(Register rd, int64_t value) {
  return {.opcode = Opcode::li, .rd = rd, .imm = static_cast<int32_t>(value)};
}

}  // namespace tilesim
