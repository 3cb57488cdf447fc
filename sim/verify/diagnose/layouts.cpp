#include "isa/layout/tile.h"
#include "sim/verify/diagnose/fault_models.h"

namespace tilesim::diagnosis {
namespace {

Tile padded_tile(const TensorType& type, const Settings& machine) {
  require(type.shape.size() >= 2 && type.bytes() > 0);
  Tile tile = Tile::dense(Space::memory, Address(0), type.element, type.shape);
  const Dims dense = std::exchange(
      tile.strides, padded_strides(type.shape, type.element, machine.scratchpad.alignment));
  require(tile.strides != dense);
  return tile;
}

/// Says for each element of the result whether it belongs to the part.
std::vector<bool> elements_of(Part part, const TensorType& type, const Settings& machine) {
  const Dims& shape = type.shape;
  const int64_t count = shape.product();
  const int64_t line = ceil_div(machine.scratchpad.alignment, size_of(type.element));
  const auto in_tail = [&](int64_t position, int64_t size) {
    return size > line && position >= size - size % line;
  };
  const Dims strides = part == Part::past_dense_size ? padded_tile(type, machine).strides : Dims();
  std::vector<bool> members;
  for_each_index(shape, [&](const Dims& at) {
    const auto i = std::ssize(members);
    const int64_t channels = shape.empty() ? 1 : shape.back();
    const bool has_rows = channels > 1 && channels < count;
    members.push_back(part == Part::channel_tail      ? has_rows && in_tail(i % channels, channels)
                      : part == Part::tail            ? in_tail(i, count)
                      : part == Part::last_row        ? has_rows && i >= count - channels
                      : part == Part::past_dense_size ? at.dot(strides) >= type.bytes()
                                                      : true);
  });
  return members;
}

/// Lets `change` work on the first input before the node runs, or on the first result after it.
Results on_side(IsolatedNode& node, Side side,
                const std::function<void(const TensorType&, Bytes&)>& change) {
  if (side == Side::input) change(node.input().type, node.input().data);
  Results results = node.run();
  if (side == Side::output) change(node.output(), results[0]);
  return results;
}

}  // namespace

FaultModel leaving_out(Part part, Leftover leftover) {
  return [=](IsolatedNode node) {
    const TensorType& output = node.output();
    require(leftover || node.input().type.bytes() == output.bytes());
    const std::vector<bool> left_out = elements_of(part, output, node.machine);
    require(std::ranges::count(left_out, true) > 0);
    Results results = node.run();
    for (size_t byte = 0; byte < results[0].size(); ++byte) {
      if (!left_out[byte / size_of(output.element)]) continue;
      results[0][byte] = leftover ? *leftover : node.input().data[byte];
    }
    return results;
  };
}

FaultModel mislaid(Side side, bool lies_padded, uint8_t fill) {
  return [=](IsolatedNode node) {
    const Tile padded =
        padded_tile(side == Side::input ? node.input().type : node.output(), node.machine);
    return on_side(node, side, [&](const TensorType& /*type*/, Bytes& data) {
      Bytes memory(std::max<size_t>(padded.extent().size(), data.size()), fill);
      if (lies_padded) {
        scatter(padded, data, memory);
        std::copy_n(memory.begin(), data.size(), data.begin());
      } else {
        std::ranges::copy(data, memory.begin());
        data = gather(padded, memory);
      }
    });
  };
}

FaultModel channels_moved(Side side) {
  return [=](IsolatedNode node) {
    require((side == Side::input ? node.input().type : node.output()).shape.size() == 4);
    const bool first = node.dialect.channels_first;
    return on_side(node, side, [&](const TensorType& type, Bytes& data) {
      Operand image{type, data};
      if (side == Side::output) {
        permute(image, first ? Dims{0, 2, 3, 1} : Dims{0, 3, 1, 2});
      } else {  // the bytes are taken for an image of the other kind
        const Dims& shape = type.shape;
        image.type.shape = first ? Dims{shape[0], shape[2], shape[3], shape[1]}
                                 : Dims{shape[0], shape[3], shape[1], shape[2]};
        permute(image, first ? Dims{0, 3, 1, 2} : Dims{0, 2, 3, 1});
      }
      data = std::move(image.data);
    });
  };
}

}  // namespace tilesim::diagnosis
