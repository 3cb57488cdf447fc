#include "isa/semantics/plans/staging.h"

namespace tilesim {

StagedSource::StagedSource(const Tile& tile, const Dims& shape, ByteView memory)
    : address_(tile.address), bytes_(tile.bytes()) {
  const std::optional<Tile> joined = tile.shape == shape ? tile : tile.reshaped(shape);
  if (joined && (shape.back() == 1 || joined->strides.back() == size_of(tile.type)) &&
      tile.extent().within(std::ssize(memory) - simd::kSlack)) {
    strides_ = joined->strides;
  } else {
    strides_ = dense_strides(shape, tile.type);
    copy_ = TileCopy::gathering(tile);
  }
}

const uint8_t* StagedSource::in(ByteView memory, Bytes& room) const {
  if (!copy_) return memory.data() + address_.value;
  (*copy_)(memory.data(), simd::reuse(room, bytes_ + simd::kSlack));
  return room.data();
}

StagedResults::StagedResults(const Tile& target) : bytes_(target.bytes()) {
  if (target.extent().size() != bytes_) copy_ = TileCopy::scattering(target);
}

const uint8_t* widened(const simd::KernelSet& kernels, DataType type, const uint8_t* elements,
                       int64_t count, Bytes& room) {
  if (type == DataType::float32) return elements;
  uint8_t* floats = simd::reuse(room, 4 * count + simd::kSlack);
  if (const simd::RowKernel convert = kernels.conversion(type, DataType::float32)) {
    convert({{elements}, {}, floats, count});
  } else {
    std::ranges::copy(bytes_of(decode_floats(type, ByteView(elements, count))), floats);
  }
  return floats;
}

void narrow(const simd::KernelSet& kernels, DataType type, const uint8_t* floats, int64_t count,
            uint8_t* elements) {
  if (const simd::RowKernel convert = kernels.conversion(DataType::float32, type)) {
    return convert({{floats}, {}, elements, count});
  }
  encode_floats(type, decode_floats(DataType::float32, ByteView(floats, 4 * count)),
                ByteSpan(elements, count * size_of(type)));
}

}  // namespace tilesim
