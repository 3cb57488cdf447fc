#include "sim/observe/report/dump.h"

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

TensorRecorder::TensorRecorder(const Program& program, ByteView initial_memory,
                               uint8_t scratchpad_fill)
    : copies_by_writer_(program.operators.size()) {
  for (const TensorDecl* declared : dumped_declarations(program)) {
    const TensorDecl& tensor = *declared;
    for (size_t op = 0; op < program.operators.size(); ++op) {
      if (tensor.writer.value_or(op) == op) copies_by_writer_[op].push_back(copies_.size());
    }
    const AddressRange range = tensor.tile().extent();
    copies_.push_back({&tensor, range,
                       tensor.space == Space::memory
                           ? copy_of(initial_memory.subspan(range.begin.value, range.size()))
                           : Bytes(range.size(), scratchpad_fill)});
  }
}

void TensorRecorder::on_write(const DynamicInstruction& inst, const Tile& tile, ByteView elements) {
  for (const size_t index : copies_by_writer_[inst.owner]) {
    auto& [declared, range, bytes] = copies_[index];
    if (declared->space != tile.space || !range.overlaps(tile.extent())) continue;
    Runs runs(tile);
    for (ByteView rest = elements; !rest.empty(); rest = rest.subspan(runs.length()), runs.next()) {
      const Address begin = std::max(runs.address(), range.begin);
      const Address end = std::min(runs.address() + runs.length(), range.end);
      if (begin < end) {
        std::memcpy(&bytes[begin - range.begin], &rest[begin - runs.address()], end - begin);
      }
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
