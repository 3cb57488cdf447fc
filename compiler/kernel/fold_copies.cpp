#include "compiler/kernel/fold_copies.h"

#include "compiler/kernel/buffer_uses.h"

namespace tilesim {
namespace {

/// A copy's two sides, in the order of its source.
std::array<Tile, 2> sides_of(const LoopNest& copy) {
  std::array sides = {copy.inputs[0].view.relative(), copy.outputs[0].view.relative()};
  const Dims order = storage_order(sides[0]);
  for (Tile& side : sides) side = side.permuted(order);
  merge_axes(sides);
  return sides;
}

class CopyFolder {
 public:
  explicit CopyFolder(KernelModule& module)
      : module_(module),
        uses_(buffer_uses(module)),
        views_(module.buffers.size()),
        written_(module.buffers.size()),
        writers_(module.buffers.size()),
        is_target_(module.buffers.size()) {
    for (auto& [origin, nest, body] : module.kernels) {
      for (size_t i = 0; i < nest.operands(); ++i) {
        BufferView& view = nest.operand(i).view;
        views_[view.buffer].push_back(&view);
        if (nest.is_output(i)) written_[view.buffer] += view.relative().bytes();
      }
    }
    for (TensorSymbol& one : module.tensor_symbols) views_[one.view.buffer].push_back(&one.view);
    for (BufferSymbol& one : module.buffer_symbols) views_[one.view.buffer].push_back(&one.view);
  }

  void run() {
    std::vector<Kernel> kept;
    std::vector<bool> folded;
    while (folded.size() < module_.kernels.size()) folded.push_back(fold(folded.size()));
    for (size_t index = 0; Kernel & kernel : module_.kernels) {
      if (folded[index++]) continue;
      for (const KernelOperand& output : kernel.nest.outputs) {
        writers_[output.view.buffer].push_back(kernel.origin.owner);
      }
      kept.push_back(std::move(kernel));
    }
    module_.kernels = std::move(kept);
    rename_writers();
  }

 private:
  [[nodiscard]] bool may_fold(size_t index) const {
    const auto& [origin, nest, body] = module_.kernels[index];
    if (!std::holds_alternative<CopyBody>(body)) return false;
    const BufferView& source = nest.inputs[0].view;
    const BufferId target = nest.outputs[0].view.buffer;
    const BufferUse& use = uses_[source.buffer];
    const auto works_in_place = [&](size_t reader) {
      return reader == index || std::ranges::binary_search(use.writers, reader);
    };
    if (module_.buffers[target].is_variable()) return false;  // its old value is needed until then
    // If no byte of the target is written twice, the copy's share of it is its own at all times.
    return !use.must_be_in_memory() && !use.writers.empty() && use.writers.back() < index &&
           std::ranges::all_of(use.readers, works_in_place) && source.shape == nest.extents &&
           source.relative().bytes() == module_.buffers[source.buffer].bytes &&
           written_[target] == module_.buffers[target].bytes;
  }

  bool fold(size_t index) {
    if (!may_fold(index)) return false;
    const LoopNest& nest = module_.kernels[index].nest;
    const BufferView source = nest.inputs[0].view;
    const BufferView target = nest.outputs[0].view;
    auto [from, to] = sides_of(nest);
    const int64_t size = size_of(source.type);
    // The matrix unit writes adjacent channels.
    if (from != Tile::dense(from.space, {}, from.type, from.shape) || to.strides.back() != size) {
      return false;
    }
    for (Tile* side : {&from, &to}) {
      side->shape.back() *= size;
      side->strides.back() = 1;
    }
    std::vector<BufferView> moved;
    for (const BufferView* view : views_[source.buffer]) {
      const std::optional<Tile> tile = relocated(view->relative(), from, to);
      if (!tile) return false;
      moved.push_back(target.showing(*tile));
    }
    for (size_t i = 0; BufferView * view : views_[source.buffer]) {
      *view = moved[i++];
      views_[target.buffer].push_back(view);
    }
    return is_target_[target.buffer] = true;
  }

  /// The last operator to write a target stands for them all.
  void rename_writers() {
    for (auto& [tensor, view] : module_.tensor_symbols) {
      if (!is_target_[view.buffer]) continue;
      const std::vector<size_t>& writers = writers_[view.buffer];
      tensor.writer = writers.back();
      if (writers.front() != writers.back()) tensor.first_writer = writers.front();
    }
    for (BufferSymbol& symbol : module_.buffer_symbols) {
      if (is_target_[symbol.view.buffer]) symbol.owner = writers_[symbol.view.buffer].back();
    }
  }

  KernelModule& module_;
  std::vector<BufferUse> uses_;
  // Each of these is by buffer.
  std::vector<std::vector<BufferView*>> views_;
  std::vector<int64_t> written_;
  std::vector<std::vector<size_t>> writers_;  // operators
  std::vector<bool> is_target_;
};

}  // namespace

void fold_copies(KernelModule& module) { CopyFolder(module).run(); }

}  // namespace tilesim
