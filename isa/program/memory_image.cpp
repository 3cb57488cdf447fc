#include "isa/program/memory_image.h"

namespace tilesim {

MemoryImage::MemoryImage(const Program& program, std::span<const ByteView> inputs, uint8_t* room) {
  constexpr size_t kWorthLending = 128 << 10;
  if (!program.has_values()) {
    throw InputError("the weights have no values; accepted: a run that only times them");
  }
  if (room != nullptr) {
    std::fill_n(room, program.memory_bytes, 0);
  } else {  // with calloc, pages that the program never touches cost nothing
    own_.reset(static_cast<uint8_t*>(std::calloc(program.memory_bytes + 1, 1)));
    if (!own_) throw std::bad_alloc();
  }
  bytes_ = ByteSpan(own_ ? own_.get() : room, program.memory_bytes);
  lent_ = LentConstants(bytes_);
  const AddressRange all{Address(0), Address(program.memory_bytes)};
  for (const auto& [name, address, bytes] : program.constants) {
    bytes.size() >= kWorthLending ? lent_.add(address, bytes) : put(address, bytes, all);
  }
  for (const auto& [name, address, block, line] : program.blocks) put(address, block.bytes(), all);
  put_inputs(program, inputs);
}

MemoryImage MemoryImage::for_timing(const Program& program) {
  MemoryImage image;
  image.bytes_ = {static_cast<uint8_t*>(nullptr), static_cast<size_t>(program.memory_bytes)};
  return image;
}

ByteSpan MemoryImage::bytes() const {
  lent_.copy_in({Address(0), Address(std::ssize(bytes_))});
  return bytes_;
}

void MemoryImage::restore(const Program& program, AddressRange range) {
  std::fill_n(bytes_.data() + range.begin.value, range.size(), 0);
  for (const auto& [name, address, bytes] : program.constants) put(address, bytes, range);
  for (const auto& [name, address, block, line] : program.blocks)
    put(address, block.bytes(), range);
}

void MemoryImage::put(Address address, ByteView bytes, AddressRange within) {
  const Address begin = std::max(address, within.begin);
  const Address end = std::min(address + std::ssize(bytes), within.end);
  if (begin >= end) return;
  std::ranges::copy(bytes.subspan(begin - address, end - begin), bytes_.data() + begin.value);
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
    lent_.copy_in(tensor.tile().extent());
    scatter(tensor.tile(), inputs[i], bytes_);
  }
}

std::vector<Bytes> MemoryImage::variables(const Program& program) const {
  std::vector<Bytes> values;
  for (const size_t constant : program.variables) {
    const auto& [name, address, bytes] = program.constants[constant];
    lent_.copy_in({address, address + std::ssize(bytes)});
    values.push_back(copy_of(bytes_.subspan(address.value, bytes.size())));
  }
  return values;
}

void MemoryImage::put_variables(const Program& program, std::span<const Bytes> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const auto& [name, address, bytes] = program.constants[program.variables.at(i)];
    const AddressRange range{address, address + std::ssize(bytes)};
    lent_.copy_in(range);
    put(address, values[i], range);
  }
}

Array MemoryImage::read(const TensorDecl& tensor) const {
  lent_.copy_in(tensor.tile().extent());
  return {tensor.type.element, tensor.type.shape, gather(tensor.tile(), bytes_)};
}

}  // namespace tilesim
