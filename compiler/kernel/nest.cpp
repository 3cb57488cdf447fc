#include "compiler/kernel/nest.h"

#include <deque>

#include "compiler/kernel/tiling_search.h"

namespace tilesim {
namespace {

/// Hands out the room that a nest was given, and declares each piece as a buffer.
class Room {
 public:
  Room(Emission& emission, const Nest& nest, Address start)
      : emission_(emission), spacing_(nest, emission.settings()), next_(start) {}

  std::vector<Address> take(std::string_view name, int64_t bytes, int64_t count) {
    std::vector<Address> slots(count);
    if (bytes == 0) return slots;
    for (int64_t i = 0; i < count; ++i) {
      emission_.declare_buffer(name, slots[i] = next_ + i * spacing_.pitch(bytes), bytes);
    }
    next_ += spacing_.room(bytes, count);
    return slots;
  }

 private:
  Emission& emission_;
  Spacing spacing_;
  Address next_;
};

/// Follows one operand from tile to tile, through its slots in the scratchpad.
class Stream {
 public:
  Stream(Staging staging, const Tiling& tiling, Room& room) : operand_(staging.operand()) {
    if (operand_.whole.space == Space::scratchpad) return;
    staging.resize(tiling.size);
    strides_ = staging.slot().strides;
    slots_ = room.take(operand_.name, staging.slot_bytes(), staging.slots(tiling));
  }

  /// Returns whether the tile now has a fresh slot.
  bool move_to(const Visit& visit) {
    Tile part = operand_.whole;
    for (size_t axis = 0; axis < part.rank(); ++axis) {
      const Index& index = operand_.indices[axis];
      if (index.terms.empty()) continue;
      int64_t first = index.offset;
      for (const auto& [loop, step] : index.terms) first += visit.start[loop] * step;
      const int64_t begin = std::clamp<int64_t>(first, 0, part.shape[axis]);
      const int64_t end = std::clamp(first + span_of(index, visit.size), begin, part.shape[axis]);
      part = part.slice(axis, begin, end - begin);
    }
    if (part == home_) return false;
    on_chip_ = home_ = part;
    if (slots_.empty()) return false;
    on_chip_ = {Space::scratchpad, slots_[moves_++ % slots_.size()], part.type, part.shape,
                strides_};
    return true;
  }

  [[nodiscard]] const Tile& home() const { return home_; }
  [[nodiscard]] const Tile& on_chip() const { return on_chip_; }

 private:
  const Operand& operand_;
  Dims strides_;
  std::vector<Address> slots_;
  size_t moves_ = 0;
  Tile home_;
  Tile on_chip_;
};

void place(Visit& visit, const Nest& nest, const Tiling& tiling, const Dims& tile_index) {
  for (size_t i = 0; i < tiling.order.size(); ++i) {
    const int64_t loop = tiling.order[i];
    visit.start[loop] = tile_index[i] * tiling.size[loop];
    visit.size[loop] = std::min(tiling.size[loop], nest.extents[loop] - visit.start[loop]);
  }
  visit.first =
      std::ranges::all_of(nest.reduced, [&](int64_t loop) { return visit.start[loop] == 0; });
  visit.last = std::ranges::all_of(nest.reduced, [&](int64_t loop) {
    return visit.start[loop] + visit.size[loop] == nest.extents[loop];
  });
  for (size_t i = 0; i < nest.scratch.size(); ++i) {
    visit.scratch[i] =
        Tile::dense(Space::scratchpad, visit.scratch[i].address, nest.scratch[i].type,
                    scratch_shape(nest.scratch[i], visit.size));
  }
}

std::vector<AddressRange> operands_on_chip(const Nest& nest) {
  std::vector<AddressRange> ranges;
  const auto add = [&](const Operand& operand) {
    if (operand.whole.space == Space::scratchpad) ranges.push_back(operand.whole.extent());
  };
  std::ranges::for_each(nest.inputs, add);
  std::ranges::for_each(nest.outputs, add);
  return ranges;
}

}  // namespace

void run_nest(Emission& emission, const Nest& nest, const std::function<void(const Visit&)>& body) {
  if (nest.extents.product() == 0) return;
  const int64_t alignment = emission.settings().scratchpad.alignment;
  MemoryPlan& memory = emission.memory();
  const Tiling tiling = choose_tiling(nest, memory.headroom(), emission.settings());
  Room room(emission, nest,
            memory.stage(tiling.bytes, operands_on_chip(nest), tiling.cycles - tiling.traffic));

  const auto streams_of = [&](const std::vector<Operand>& operands) {
    std::vector<Stream> streams;
    streams.reserve(operands.size());
    for (const Operand& one : operands)
      streams.emplace_back(Staging(nest, one, alignment), tiling, room);
    return streams;
  };
  std::vector<Stream> inputs = streams_of(nest.inputs);
  std::vector<Stream> outputs = streams_of(nest.outputs);
  Visit visit{.start = tiling.size,
              .size = tiling.size,
              .inputs = std::vector<Tile>(inputs.size()),
              .outputs = std::vector<Tile>(outputs.size())};
  for (const Scratch& scratch : nest.scratch) {
    const int64_t bytes = scratch_bytes(nest, scratch, tiling.size, alignment);
    visit.scratch.push_back({.address = room.take(scratch.name, bytes, 1)[0]});
  }

  Dims counts;
  for (const int64_t loop : tiling.order) {
    counts.push_back(ceil_div(nest.extents[loop], tiling.size[loop]));
  }
  emission.check_room(counts.product());
  // Loads run ahead of the arithmetic in the code too, so that no full queue holds them back.
  std::deque<std::pair<Visit, std::vector<Tile>>> loaded;  // with where the outputs go
  const auto finish_oldest = [&] {
    const auto& [oldest, homes] = loaded.front();
    body(oldest);
    for (size_t i = 0; i < homes.size() && oldest.last; ++i) {
      if (homes[i].space == Space::memory) emission.transfer(homes[i], oldest.outputs[i]);
    }
    loaded.pop_front();
  };
  for_each_index(counts, [&](const Dims& tile_index) {
    place(visit, nest, tiling, tile_index);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].move_to(visit)) emission.transfer(inputs[i].on_chip(), inputs[i].home());
      visit.inputs[i] = inputs[i].on_chip();
    }
    std::vector<Tile> homes;
    for (size_t i = 0; i < outputs.size(); ++i) {
      outputs[i].move_to(visit);
      visit.outputs[i] = outputs[i].on_chip();
      homes.push_back(outputs[i].home());
    }
    loaded.emplace_back(visit, std::move(homes));
    if (std::ssize(loaded) == tiling.depth) finish_oldest();
  });
  while (!loaded.empty()) finish_oldest();
}

}  // namespace tilesim
