#include "isa/program/memory_image.h"

namespace tilesim {

MemoryImage::MemoryImage(const Program& program, std::span<const ByteView> inputs, uint8_t* room) {
  if (room != nullptr) {
    std::fill_n(room, program.memory_bytes, 0);
  } else {  // with calloc, pages that the program never touches cost nothing
    own_.reset(static_cast<uint8_t*>(std::calloc(program.memory_bytes + 1, 1)));
    if (!own_) throw std::bad_alloc();
  }
  bytes_ = ByteSpan(own_ ? own_.get() : room, program.memory_bytes);
  put_constants(program, {Address(0), Address(program.memory_bytes)});
  put_inputs(program, inputs);
}

void MemoryImage::restore(const Program& program, AddressRange range) {
  std::fill_n(bytes_.data() + range.begin.value, range.size(), 0);
  put_constants(program, range);
}

void MemoryImage::put_constants(const Program& program, AddressRange range) {
  const auto put = [&](Address address, ByteView bytes) {
    const Address begin = std::max(address, range.begin);
    const Address end = std::min(address + std::ssize(bytes), range.end);
    if (begin >= end) return;
    std::ranges::copy(bytes.subspan(begin - address, end - begin), bytes_.data() + begin.value);
  };
  for (const ConstantDecl& constant : program.constants) put(constant.address, constant.bytes);
  for (const BlockDecl& declared : program.blocks) put(declared.address, declared.block.bytes());
}

void MemoryImage::put_inputs(const Program& program, std::span<const ByteView> inputs) {
  const std::vector<const TensorDecl*> declared = program.tensors_with(TensorRole::input);
  if (inputs.size() != declared.size()) {
    throw InputError("{} inputs are given; accepted: {}", inputs.size(), declared.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorDecl& tensor = *declared[i];
    if (std::ssize(inputs[i]) != tensor.type.bytes()) {
      throw InputError("input '{}' has {} bytes; accepted: {}", printable(tensor.name),
                       inputs[i].size(), tensor.type.bytes());
    }
    if (tensor.fixed && !std::ranges::equal(inputs[i], *tensor.fixed)) {
      const auto values = [&](ByteView bytes) { return preview(tensor.type.element, bytes); };
      throw InputError("input '{}' is {}; accepted: {}, which the program was compiled with",
                       printable(tensor.name), values(inputs[i]), values(*tensor.fixed));
    }
    scatter(tensor.tile(), inputs[i], bytes_);
  }
}

Array MemoryImage::read(const TensorDecl& tensor) const {
  return {tensor.type.element, tensor.type.shape, gather(tensor.tile(), bytes())};
}

}  // namespace tilesim
