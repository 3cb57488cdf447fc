#include "isa/instructions/vector_cost.h"

#include "isa/instructions/banks.h"

namespace tilesim {
namespace {

struct Pace {
  int64_t elements;
  Cycles cycles;
};

Pace pace_of(int64_t element_size, const Settings& settings) {
  const int64_t lanes = settings.vector.lanes;
  return {std::max<int64_t>(lanes / element_size, 1), Cycles(ceil_div(element_size, lanes))};
}

}  // namespace

Cycles vector_cycles(const Dims& shape, DataType type, const Settings& settings) {
  const Pace pace = pace_of(size_of(type), settings);
  return pace.cycles * (shape.product() / shape.back() * ceil_div(shape.back(), pace.elements));
}

Cost vector_cost(std::span<const Tile> reads, const Tile* write, const Settings& settings,
                 int64_t operation_cycles) {
  int64_t widest = write != nullptr ? size_of(write->type) : 1;
  for (const Tile& tile : reads) widest = std::max(widest, size_of(tile.type));
  const Pace pace = pace_of(widest, settings);
  return {.startup = settings.vector.startup,
          .work = sweep_cycles(reads, write, pace.elements, pace.cycles * operation_cycles,
                               settings.scratchpad),
          .lanes_used = (write != nullptr ? *write : reads[0]).elements() * widest};
}

}  // namespace tilesim
