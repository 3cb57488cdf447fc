#include "models/memory/tiled_scratchpad.h"

namespace tilesim {

void TiledScratchpad::reset(uint8_t fill) {
  bytes_.assign(geometry_.addressable(), fill);
  writes_ = {};
}

ByteView TiledScratchpad::read() {
  writes_.land(status->now(), bytes_);
  return bytes_;
}

Bytes TiledScratchpad::allocate(int64_t bytes) {
  writes_.land(status->now(), bytes_);
  return writes_.allocate(bytes);
}

void TiledScratchpad::write(const DynamicInstruction& writer, const Tile& tile, Bytes elements) {
  for (LineSnooper* snooper : snoopers_) {
    const auto [begin, end] = tile.extent();
    snooper->invalidate(begin.value / geometry_.alignment,
                        ceil_div(end.value, geometry_.alignment));
  }
  if (!elements.empty()) writes_.add(writer.end, index_of(writer.unit), tile, std::move(elements));
}

}  // namespace tilesim
