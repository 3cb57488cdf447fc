#include "sim/observe/report/dump.h"

#include "isa/base/limits.h"

namespace tilesim {

std::string dump_file_name(std::string_view id) {
  constexpr std::string_view kPlain =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-";
  std::string name = "tensor_";
  for (const char letter : id) {
    name += kPlain.find(letter) != std::string_view::npos
                ? std::string(1, letter)
                : fmt::format("%{:02X}", static_cast<uint8_t>(letter));
  }
  // File systems take 255 bytes, of which a temporary name needs some. FNV-1a keeps them apart.
  constexpr size_t kLongest = 220;
  if (name.size() <= kLongest) return name + ".npy";
  uint64_t hash = 0xCBF29CE484222325;
  for (const uint8_t letter : name) hash = (hash ^ letter) * 0x100000001B3;
  return fmt::format("{}~{:016x}.npy", name.substr(0, kLongest - 17), hash);
}

bool is_dump_file_name(const std::string& name) {
  return name.starts_with("tensor_") && name.ends_with(".npy");
}

std::vector<const TensorDecl*> dumped_declarations(const Program& program) {
  std::vector<const TensorDecl*> all;
  std::set<std::string_view> ids;  // an output may be listed twice
  for (const TensorDecl& tensor : program.tensors) {
    if (tensor.role != TensorRole::input && ids.insert(tensor.id).second) all.push_back(&tensor);
  }
  return all;
}

namespace {

/// A copy has the gaps between the elements too, and no memory limits those of a transient.
void check_transients(const Program& program) {
  int64_t bytes = 0;
  for (const TensorDecl* tensor : dumped_declarations(program)) {
    if (tensor->transient) bytes += tensor->tile().extent().size() - tensor->type.bytes();
  }
  if (bytes > INT32_MAX) {
    throw InputError("the strides of the transient tensors skip {} bytes; accepted: up to {}",
                     bytes, INT32_MAX);
  }
}

}  // namespace

TensorRecorder::TensorRecorder(const Program& program, ByteView initial_memory,
                               uint8_t scratchpad_fill)
    : copies_by_writer_(program.operators.size()) {
  check_transients(program);
  for (const TensorDecl* declared : dumped_declarations(program)) {
    const TensorDecl& tensor = *declared;
    if (tensor.transient) {
      copies_by_transient_[*tensor.transient].push_back(copies_.size());
    } else {
      const size_t end = tensor.writer ? *tensor.writer + 1 : program.operators.size();
      for (size_t op = tensor.first_writer.value_or(tensor.writer.value_or(0)); op < end; ++op) {
        copies_by_writer_[op].push_back(copies_.size());
      }
    }
    const AddressRange range = tensor.tile().extent();
    copies_.push_back({&tensor, range,
                       tensor.lies_in(Space::memory)
                           ? copy_of(initial_memory.subspan(range.begin.value, range.size()))
                           : Bytes(range.size(), scratchpad_fill)});
  }
  for (const PartDecl& part : program.parts) parts_[part.word] = part;
}

void TensorRecorder::Copy::write(Address at, ByteView run) {
  const Address begin = std::max(at, range.begin);
  const Address end = std::min(at + std::ssize(run), range.end);
  if (begin < end) std::memcpy(&bytes[begin - range.begin], &run[begin - at], end - begin);
}

void TensorRecorder::on_write(const DynamicInstruction& inst, const Tile& tile, ByteView elements) {
  if (const auto found = parts_.find(inst.word); found != parts_.end()) {
    PartDecl& part = found->second;
    write_part(part, tile, elements);
    part.bytes.address += part.advance;
    part.slot += part.slot_advance;
  }
  for (const size_t index : copies_by_writer_[inst.owner]) {
    Copy& copy = copies_[index];
    if (copy.declared->space != tile.space || !copy.range.overlaps(tile.extent())) continue;
    Runs runs(tile);
    for (ByteView rest = elements; !rest.empty(); rest = rest.subspan(runs.length()), runs.next()) {
      copy.write(runs.address(), rest.first(runs.length()));
    }
  }
}

void TensorRecorder::write_part(const PartDecl& part, const Tile& tile, ByteView elements) {
  const Dims& shape = part.bytes.shape;
  const std::vector<size_t>& copies = copies_by_transient_[part.transient];
  for (Runs runs(tile); !elements.empty(); runs.next()) {
    // What is one run in the slot may be several in the transient.
    const int64_t end = runs.address().value % kSegmentBytes + runs.length() - part.slot.value;
    for (int64_t at = end - runs.length(); at < end;) {
      if (at < 0 || at >= part.bytes.elements()) return;
      const Dims index = index_at(at, shape);
      int64_t length = std::min(end - at, shape.back() - index.back());
      Address place = part.bytes.address + index.dot(part.bytes.strides);
      if (const std::optional<Share>& share = part.share; share && place.value >= 0) {
        length = std::min(length, share->width - place.value % share->width);
        place = Address(share->in_whole(place.value));
      }
      for (const size_t copy : copies) copies_[copy].write(place, elements.first(length));
      elements = elements.subspan(length);
      at += length;
    }
  }
}

std::vector<DumpedTensor> TensorRecorder::tensors() const {
  std::vector<DumpedTensor> dumped;
  for (const auto& [declared, range, bytes] : copies_) {
    Tile tile = declared->tile();
    tile.address = Address(tile.address - range.begin);
    dumped.push_back({declared, {tile.type, tile.shape, gather(tile, bytes)}});
  }
  return dumped;
}

}  // namespace tilesim
