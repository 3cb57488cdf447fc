#include "sim/verify/probes/windows.h"

#include <set>

#include "isa/base/units.h"
#include "isa/types/elements.h"
#include "sim/verify/reference/indices.h"

namespace tilesim::probes {
namespace {

const Dims& shape_of(const Graph& graph, TensorId id) { return graph.tensors[id].type.shape; }

/// Negative ones count from the end.
std::vector<int64_t> reduced_axes(const Graph& graph, const Node& node) {
  const Attributes& attributes = node.attributes;
  const Dims& shape = shape_of(graph, *node.inputs[0]);
  if (node.is({OpKind::sum, OpKind::mean, OpKind::reduce_max, OpKind::reduce_min, OpKind::arg_max,
               OpKind::arg_min})) {
    const TensorId axes = node.inputs.at(1).value();
    return decode_integers(graph.tensors[axes].type.element, graph.data_of(axes).value());
  }
  if (node.is({OpKind::layer_normalization, OpKind::rms_normalization})) {
    const auto first = static_cast<int64_t>(
        reference::axis_in(shape, std::get<NormalizationAttributes>(attributes).axis));
    return reference::counting(std::ssize(shape) - first, first);
  }
  if (node.kind == OpKind::softmax) return {std::get<SoftmaxAttributes>(attributes).axis};
  if (node.kind == OpKind::log_softmax) return {std::get<AxisAttributes>(attributes).axis};
  if (node.is({OpKind::l2_normalization, OpKind::fully_connected})) return {-1};
  if (node.kind == OpKind::batch_matmul)
    return {std::get<MatMulAttributes>(attributes).transposed[0] ? -2 : -1};
  if (node.kind == OpKind::transpose_conv) return {has_channels_first(attributes) ? 1 : -1};
  return {};
}

/// The lengths of the pieces into which a kernel is likely to cut so many elements.
std::vector<int64_t> likely_pieces(int64_t size, int64_t alignment) {
  std::vector<int64_t> pieces = {alignment, 64, 32, 16, 8, 4, 128, 256, 512, 1024};
  for (int64_t parts = 2; parts <= 10; ++parts) pieces.push_back(ceil_div(size, parts));
  return pieces;
}

}  // namespace

std::vector<Windows::Axis> Windows::whole_axes(const Dims& shape,
                                               const std::vector<int64_t>& reduced) {
  std::vector<Axis> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto is_this = [&](int64_t one) { return reference::axis_in(shape, one) == axis; };
    axes.push_back({shape[axis], reference::pitch_of(shape, axis),
                    std::ranges::any_of(reduced, is_this) ? shape[axis] : 1});
  }
  return axes;
}

std::vector<Windows::Axis> Windows::image_axes(const Graph& graph, const Node& node) {
  const Attributes& attributes = node.attributes;
  const reference::Image input(shape_of(graph, *node.inputs[0]), attributes);
  const reference::Image output(shape_of(graph, node.outputs[0]), attributes);
  Dims taps;
  if (const auto* pool = std::get_if<PoolAttributes>(&attributes)) {
    taps = {1, pool->window[0], pool->window[1], 1};
  } else {
    taps = reference::Image(shape_of(graph, node.inputs.at(1).value()), attributes).sizes;
    if (node.kind == OpKind::depthwise_conv_2d) taps[3] = 1;
  }
  std::vector<Axis> axes = {{input.sizes[0], input.strides[0]}};
  for (const size_t axis : {1, 2}) {
    const reference::WindowAxis window(input.sizes[axis], taps[axis], sliding_of(attributes),
                                       axis - 1);
    const int64_t skip = ceil_div((window.taps - 1) * window.dilation + 1, window.step);
    axes.push_back({window.size, input.strides[axis], window.taps, window.dilation,
                    skip * window.step, window.place(output.sizes[axis] - 1, 0),
                    ceil_div(output.sizes[axis], skip)});
  }
  axes.push_back({input.sizes[3], input.strides[3], taps[3]});
  return axes;
}

std::optional<Windows> Windows::of(const Graph& graph, const Node& node) {
  if (node.inputs.empty() || !node.inputs[0]) return std::nullopt;
  const Dims& shape = shape_of(graph, *node.inputs[0]);
  if (shape.product() == 0 || shape_of(graph, node.outputs.at(0)).product() == 0) {
    return std::nullopt;
  }
  const bool largest = node.is({OpKind::reduce_max, OpKind::arg_max, OpKind::max_pool_2d,
                                OpKind::softmax, OpKind::log_softmax});
  const bool slides = node.is(
      {OpKind::conv_2d, OpKind::depthwise_conv_2d, OpKind::average_pool_2d, OpKind::max_pool_2d});
  const Kind kind = node.is({OpKind::reduce_min, OpKind::arg_min}) ? Kind::smallest
                    : largest                                      ? Kind::largest
                                                                   : Kind::sum;
  Windows windows(kind,
                  slides ? image_axes(graph, node) : whole_axes(shape, reduced_axes(graph, node)));
  return windows.size() > 1 ? std::optional(std::move(windows)) : std::nullopt;
}

int64_t Windows::count() const {
  int64_t count = 1;
  for (const Axis& axis : axes_) count *= axis.count;
  return count;
}

int64_t Windows::size() const {
  int64_t size = 1;
  for (const Axis& axis : axes_) size *= axis.taps;
  return size;
}

int64_t Windows::element(int64_t window, int64_t position) const {
  int64_t element = 0;
  for (size_t index = axes_.size(); index-- > 0;) {
    const Axis& axis = axes_[index];
    const int64_t start = axis.last - (axis.count - 1 - window % axis.count) * axis.period;
    const int64_t place = start + position % axis.taps * axis.dilation;
    element += std::clamp<int64_t>(place, 0, axis.size - 1) * axis.pitch;
    window /= axis.count;
    position /= axis.taps;
  }
  return element;
}

std::vector<int64_t> Windows::positions(int64_t most, int64_t alignment) const {
  const int64_t all = size();
  std::vector<int64_t> chosen;
  std::set<int64_t> seen;
  const auto add = [&](int64_t position) {
    if (std::ssize(chosen) < most && seen.insert(position).second) chosen.push_back(position);
  };
  add(all - 1);
  add(0);

  // Each axis by itself, and all of them as one.
  std::vector<std::pair<int64_t, int64_t>> lines = {{all, 1}};
  for (int64_t pitch = all; const Axis& axis : axes_) {
    pitch /= axis.taps;
    if (axis.taps == 1) continue;
    lines.emplace_back(axis.taps, pitch);
    add((axis.taps - 1) * pitch);
    add(all - 1 - (axis.taps - 1) * pitch);
  }
  // The last cut of each length, then the first, and so on inwards.
  for (int64_t turn = 0; turn < std::min(all, most); ++turn) {
    for (const auto& [taps, pitch] : lines) {
      for (const int64_t piece : likely_pieces(taps, alignment)) {
        const int64_t cuts = (taps - 1) / piece;
        if (turn >= cuts) continue;
        const int64_t cut = piece * (turn % 2 == 0 ? cuts - turn / 2 : 1 + turn / 2);
        add(cut * pitch - 1);
        add(cut * pitch);
      }
    }
  }
  for (int64_t position = all; position-- > 0 && std::ssize(chosen) < most;) add(position);
  return chosen;
}

}  // namespace tilesim::probes
