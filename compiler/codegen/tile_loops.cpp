#include "compiler/codegen/tile_loops.h"

#include <numeric>

#include "compiler/codegen/tile_sequence.h"

namespace tilesim {
namespace {

/// A loop with more tiles in a trip would be too long for the machine, so its inner ones serve.
constexpr int64_t kMostTilesInTrip = 256;

/// After how many tiles along a loop the blocks that share a scale fall in the same places again.
int64_t block_period(const Kernel& kernel, const Tiling& tiling, int64_t loop) {
  const auto* body = std::get_if<ContractionBody>(&kernel.body);
  if (body == nullptr || !body->widening || loop != ContractionBody::kDepth) return 1;
  return body->widening->block / std::gcd(body->widening->block, tiling.size[loop]);
}

/// The tiles in one trip of each tile loop, also when it is unrolled for the slots or the blocks.
/// Rising.
std::vector<int64_t> trip_sizes(const Kernel& kernel, const Tiling& tiling) {
  const Dims counts = tiling.counts(kernel.nest);
  std::vector<int64_t> sizes;
  int64_t inner = 1;
  for (size_t i = counts.size(); i-- > 0; inner *= counts[i]) {
    if (counts[i] == 1) continue;
    const int64_t blocks = block_period(kernel, tiling, tiling.order[i]);
    for (int64_t slots = 1; slots <= tiling.depth; slots *= 2) {
      for (const int64_t unrolled : {slots, std::lcm(slots, blocks)}) {
        if (unrolled <= kMostTilesInTrip / inner) sizes.push_back(inner * unrolled);
      }
    }
  }
  std::ranges::sort(sizes);
  sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
  return sizes;
}

void add(std::vector<int64_t>& values, const Dims& more) {
  values.insert(values.end(), more.begin(), more.end());
}

TileSignature body_signature(const Kernel& kernel, const TileSequence& tiles, int64_t number) {
  const TileInstance tile = tiles[number];
  TileSignature signature{{tile.first ? 1 : 0, tile.last ? 1 : 0}};
  add(signature.form, tile.size);
  for (size_t operand = 0; operand < tiles.operands(); ++operand) {
    const OperandPart part = tiles.part(operand, number);
    add(signature.form, part.home.shape);
    add(signature.form, part.padding);
    signature.offsets.push_back(part.in_use.address.value);
  }
  if (const auto* body = std::get_if<ContractionBody>(&kernel.body)) {
    extend_signature(signature, kernel.nest, *body, tile);
  }
  if (const auto* body = std::get_if<WindowBody>(&kernel.body)) {
    extend_signature(signature, *body, tile);
  }
  return signature;
}

TileSignature transfer_signature(const OperandPart& part) {
  return {{part.home.shape.begin(), part.home.shape.end()},
          {part.home.address.value, part.in_use.address.value}};
}

class SoftwarePipeline {
 public:
  SoftwarePipeline(InstructionSelector& selector, const Kernel& kernel, const Tiling& tiling,
                   const TileSequence& tiles)
      : selector_(selector),
        kernel_(kernel),
        tiles_(tiles),
        body_(tiles.operands()),
        positions_(body_ + 1, std::vector<int64_t>(tiles.size(), -1)) {
    if (tiles.size() >= kFewestTrips) trip_sizes_ = trip_sizes(kernel, tiling);
    for (int64_t tile = 0; tile < std::min(tiling.depth, tiles.size()); ++tile) add_loads(tile);
    for (int64_t tile = 0; tile < tiles.size(); ++tile) {
      add_body_and_stores(tile);
      if (tile + tiling.depth < tiles.size()) add_loads(tile + tiling.depth);
    }
  }

  void emit() { emit_tasks(0, std::ssize(tasks_)); }

 private:
  /// The transfer of one operand for one tile, or the tile's body.
  struct Task {
    size_t kind;  // the operand, or `body_`
    int64_t tile;
    size_t form = 0;  // equal if the forms of the signatures are
    std::vector<int64_t> offsets;
  };

  /// So many tasks, which repeat after `period` of them.
  struct Repetition {
    int64_t period = 1;
    int64_t length = 1;

    [[nodiscard]] int64_t trips() const { return length / period; }
  };

  void add_loads(int64_t tile) {
    for (size_t input = 0; input < kernel_.nest.inputs.size(); ++input) {
      if (tiles_.takes_slot(input, tile)) add_task(input, tile);
    }
  }

  void add_body_and_stores(int64_t tile) {
    add_task(body_, tile);
    if (!tiles_.ends_reduction(tile)) return;
    for (size_t operand = kernel_.nest.inputs.size();
         const KernelOperand& output : kernel_.nest.outputs) {
      if (output.is_buffered()) add_task(operand, tile);
      ++operand;
    }
  }

  void add_task(size_t kind, int64_t tile) {
    positions_[kind][tile] = std::ssize(tasks_);
    Task& task = tasks_.emplace_back(Task{kind, tile});
    if (trip_sizes_.empty()) return;
    TileSignature signature = kind == body_ ? body_signature(kernel_, tiles_, tile)
                                            : transfer_signature(tiles_.part(kind, tile));
    task.form = forms_.try_emplace(std::move(signature.form), forms_.size()).first->second;
    task.offsets = std::move(signature.offsets);
  }

  /// How far the tasks from `first` keep their forms, with addresses that advance evenly.
  [[nodiscard]] Repetition extend(int64_t first, int64_t period, int64_t end) const {
    std::vector<std::vector<int64_t>> advances(positions_.size());  // by kind
    std::vector<int64_t> moved;
    int64_t at = first + period;
    for (; at < end; ++at) {
      const Task& task = tasks_[at];
      const Task& before = tasks_[at - period];
      if (task.kind != before.kind || task.form != before.form) break;
      moved.resize(task.offsets.size());
      std::ranges::transform(task.offsets, before.offsets, moved.begin(), std::minus());
      if (advances[task.kind].empty()) advances[task.kind] = moved;
      if (advances[task.kind] != moved) break;
    }
    return {period, at - first};
  }

  /// The tile loop whose whole trips reach the furthest from task `first`, or that task alone.
  [[nodiscard]] Repetition repetition_at(int64_t first, int64_t end) const {
    const Task& task = tasks_[first];
    Repetition best;
    for (const int64_t tiles : trip_sizes_) {
      if (task.tile + tiles >= tiles_.size()) break;
      const int64_t period = positions_[task.kind][task.tile + tiles] - first;
      if (period <= 0 || first + kFewestTrips * period > end) continue;
      const Repetition found = extend(first, period, end);
      if (found.trips() >= kFewestTrips && found.trips() * period > best.trips() * best.period) {
        best = found;
      }
    }
    return best;
  }

  void emit_tasks(int64_t first, int64_t end) {
    while (first < end) {
      const Repetition found = repetition_at(first, end);
      const auto trip_start = [&](int64_t trip) { return first + trip * found.period; };
      if (found.length == 1) {
        emit_task(tasks_[first]);
      } else {
        selector_.loop(
            found.trips(),
            [&](int64_t trip) { emit_tasks(trip_start(trip), trip_start(trip + 1)); },
            [&] { emit_tasks(trip_start(found.trips()), first + found.length); });
      }
      first += found.length;
    }
  }

  void emit_task(const Task& task) {
    if (task.kind == body_) {
      const TileInstance tile = tiles_[task.tile];
      return std::visit([&](const auto& body) { emit_tile(selector_, kernel_.nest, body, tile); },
                        kernel_.body);
    }
    const OperandPart part = tiles_.part(task.kind, task.tile);
    if (task.kind < kernel_.nest.inputs.size()) return selector_.transfer(part.in_use, part.home);
    selector_.transfer(part.home, part.in_use);
  }

  InstructionSelector& selector_;
  const Kernel& kernel_;
  const TileSequence& tiles_;
  size_t body_;
  std::vector<int64_t> trip_sizes_;
  std::vector<Task> tasks_;
  /// For each kind and tile, the position of its task, or -1.
  std::vector<std::vector<int64_t>> positions_;
  std::map<std::vector<int64_t>, size_t> forms_;
};

}  // namespace

void emit_kernel(InstructionSelector& selector, const Kernel& kernel,
                 const KernelSchedule& schedule, const Allocation& allocation, Address workspace) {
  const TileSequence tiles(kernel.nest, schedule, allocation, workspace);
  SoftwarePipeline(selector, kernel, schedule.tiling, tiles).emit();
}

}  // namespace tilesim
