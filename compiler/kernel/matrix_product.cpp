// A matrix product is a convolution with one tap, whose columns of pixels are the matrix's rows.
// That leaves it two axes for the batch: its rows of pixels, which share their weights and so keep
// the array busy, and its images, which need not. Further batch axes repeat the whole kernel.

#include "compiler/kernel/matrix_product.h"

namespace tilesim {
namespace {

enum Role : uint8_t { kOutput, kInput, kWeights };
using Operands = std::array<BufferView, 3>;

struct BatchAxis {
  int64_t size = 1;
  std::array<int64_t, 3> strides{};  // by role
};

/// Takes the longest axis that suits out of the batch, if there is one.
BatchAxis take_longest(Operands& batch, bool only_shared_weights) {
  std::optional<size_t> longest;
  const Dims shape = batch[kOutput].shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (only_shared_weights && batch[kWeights].strides[axis] != 0) continue;
    if (shape[axis] > (longest ? shape[*longest] : 1)) longest = axis;
  }
  if (!longest) return {};
  BatchAxis taken{shape[*longest]};
  for (size_t role = 0; role < batch.size(); ++role) {
    taken.strides.at(role) = batch.at(role).strides[*longest];
    batch.at(role).shape[*longest] = 1;
  }
  return taken;
}

}  // namespace

void multiply_matrices(KernelBuilder& builder, const BufferView& output, const BufferView& input,
                       const BufferView& weights, const Summation& sum) {
  if (output.elements() == 0) return;
  const Operands whole = {output, input, weights};
  Operands batch = whole;
  for (BufferView& view : batch) {
    view = view.permuted(plain_order(view.rank() - 2))
               .broadcast(output.shape.part(0, output.rank() - 2));
  }
  simplify_axes(batch, /*compact=*/true);
  const BatchAxis rows = take_longest(batch, /*only_shared_weights=*/true);
  const BatchAxis images = take_longest(batch, /*only_shared_weights=*/false);

  for_each_index(batch[kOutput].shape, [&](const Dims& at) {
    const auto image = [&](Role role) {
      BufferView view = whole.at(role);
      const auto [outer, inner] = last_axes<2>(view.strides, 0);
      view.offset += at.dot(batch.at(role).strides);
      view.shape = {images.size, rows.size, view.shape[view.rank() - 2], view.shape.back()};
      view.strides = {images.strides.at(role), rows.strides.at(role), outer, inner};
      return view;
    };
    BufferView filters = image(kWeights).slice(1, 0, 1);
    filters =
        filters.permuted(images.strides[kWeights] == 0 ? Dims{2, 1, 1, 3} : Dims{0, 2, 1, 1, 3});
    const int64_t columns = output.shape[output.rank() - 2];
    convolve(builder, {.input = image(kInput),
                       .output = image(kOutput),
                       .weights = filters,
                       .window = {{{rows.size, rows.size, 1}, {columns, columns, 1}}},
                       .sum = sum});
  });
}

}  // namespace tilesim
