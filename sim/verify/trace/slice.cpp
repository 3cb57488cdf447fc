#include "sim/verify/trace/slice.h"

#include <set>

#include "isa/semantics/matrix.h"

namespace tilesim::trace {
namespace {

template <class Visit>
void for_each_element(const Tile& tile, Visit visit) {
  for_each_index(tile.shape,
                 [&](const Dims& index) { visit(index, tile.address + index.dot(tile.strides)); });
}

/// What is left of a tile once its first axes are fixed.
Tile tile_at(Tile tile, const Dims& index) {
  for (size_t axis = 0; axis < index.size(); ++axis) tile = tile.slice(axis, index[axis], 1);
  return tile;
}

/// The parts of its operands that some results of a matrix instruction come from.
std::vector<Tile> matrix_sources(const Instruction& instruction, const Footprint& tiles,
                                 std::span<const Dims> results) {
  const Tile& input = tiles.reads[0];
  const bool depthwise = instruction.opcode == Opcode::mdepthwise;
  const int64_t multiplier = instruction.shape[2] / std::max<int64_t>(input.shape[2], 1);
  std::vector<Tile> sources;
  std::set<int64_t> channels;
  std::set<std::pair<int64_t, int64_t>> pixels;  // with a channel, if depthwise
  for (const Dims& result : results) {
    channels.insert(result[2]);
    for_each_tap(instruction, result[0], result[1], [&](int64_t /*tap*/, int64_t pixel) {
      pixels.emplace(pixel, depthwise ? result[2] / multiplier : 0);
    });
    if (!instruction.start) sources.push_back(tile_at(partial_sums(instruction), result));
  }
  for (const auto& [pixel, channel] : pixels) {
    const Dims place{pixel / input.shape[1], pixel % input.shape[1], channel};
    sources.push_back(tile_at(input, place.part(0, depthwise ? 3 : 2)));
  }
  for (size_t i = 1; i < tiles.reads.size(); ++i) {
    if (i == 2 && !instruction.start) continue;  // the partial sums
    for (const int64_t channel : channels) sources.push_back(tile_at(tiles.reads[i], {channel}));
  }
  return sources;
}

class Slicing {
 public:
  Slicing(const Program& program, std::span<const Step> steps)
      : steps_(steps),
        wanted_(program.cores, std::vector<bool>(program.settings.scratchpad.addressable())) {
    wanted_.emplace_back(program.memory_bytes);
  }

  std::vector<Link> links_to(const Tile& element) {
    want(element, 0, nullptr);
    std::vector<Link> links;
    for (size_t at = steps_.size(); at-- > 0;) {
      const Step& step = steps_[at];
      if (step.loads_block()) {
        const auto users = awaiting_.extract({step.core, step.instruction.params});
        for (size_t i = 0; users && i < users.mapped().size(); ++i)
          links[users.mapped()[i]].block_load = at;
      } else if (std::optional<Link> link = follow(at)) {
        awaiting_[{step.core, step.instruction.params}].push_back(links.size());
        links.push_back(std::move(*link));
      }
    }
    return links;
  }

  /// Once all steps are followed, those that the program was given.
  Elements wanted_of(const TensorDecl& input) {
    Elements elements;
    int64_t position = 0;
    for_each_element(input.tile(), [&](const Dims& /*index*/, Address address) {
      if (wanted_in(input.space, 0)[address.value]) elements.push_back(position);
      ++position;
    });
    return elements;
  }

 private:
  std::vector<bool>& wanted_in(Space space, size_t core) {
    return space == Space::memory ? wanted_.back() : wanted_[core];
  }

  void want(const Tile& tile, size_t core, Link* link) {
    std::vector<bool>& wanted = wanted_in(tile.space, core);
    for_each_element(tile, [&](const Dims& /*index*/, Address address) {
      std::fill_n(wanted.begin() + address.value, size_of(tile.type), true);
      if (link != nullptr && tile.space == Space::memory) link->loaded.push_back(address);
    });
  }

  /// An indexed transfer's table is taken entry by entry.
  static Tile part_of(const Step& step, Tile tile, Dims index) {
    if (step.offsets.empty() || tile.space != Space::memory) return tile_at(tile, index);
    tile.address += step.offsets[std::exchange(index[0], 0)];
    return tile_at(tile, index);
  }

  /// The indices of the wanted results, whose bytes are then wanted no longer. Of several results
  /// in one place, the last counts.
  std::vector<Dims> take_results(const Step& step, const Tile& write) {
    std::vector<bool>& wanted = wanted_in(write.space, step.core);
    const Dims shape = step.offsets.empty() ? write.shape : Dims(step.instruction.shape);
    const bool is_table = !step.offsets.empty() && write.space == Space::memory;
    std::vector<Dims> results;
    for_each_index(shape, [&](Dims index) {
      for (size_t axis = 0; axis < index.size(); ++axis)
        index[axis] = shape[axis] - 1 - index[axis];
      const Address address =
          is_table ? part_of(step, write, index).address : write.address + index.dot(write.strides);
      const auto first = wanted.begin() + address.value;
      if (std::none_of(first, first + size_of(write.type), std::identity())) return;
      std::fill_n(first, size_of(write.type), false);
      results.push_back(index);
    });
    return results;
  }

  std::optional<Link> follow(size_t at) {
    const Step& step = steps_[at];
    const Footprint tiles = step.footprint();
    const std::vector<Dims> results = take_results(step, tiles.write);
    if (results.empty()) return std::nullopt;
    Link link{at};
    const Instruction& instruction = step.instruction;
    const bool is_known = static_cast<uint8_t>(instruction.opcode) < kFirstUserOpcode;
    if (is_known && unit_of(instruction) == Unit::matrix) {
      for (const Tile& source : matrix_sources(instruction, tiles, results))
        want(source, step.core, &link);
      return link;
    }
    for (const Tile& read : tiles.reads) {
      const bool is_list_of_indices = instruction.is_indexed() && read.rank() == 1;
      if (!is_known || (read.rank() < tiles.write.rank() && !is_list_of_indices)) {
        want(read, step.core, &link);  // any of a table's entries may matter
        continue;
      }
      for (const Dims& result : results) {
        want(part_of(step, read, result.part(0, std::min(read.rank(), result.size()))), step.core,
             &link);
      }
    }
    std::ranges::sort(link.loaded);
    return link;
  }

  std::span<const Step> steps_;
  /// For each byte of each core's scratchpad, and then of external memory, whether the element
  /// comes from what it holds before the steps that have been followed.
  std::vector<std::vector<bool>> wanted_;
  /// The links whose parameter load is still to be found.
  std::map<std::pair<size_t, ParamRegister>, std::vector<size_t>> awaiting_;
};

/// The first and the last index on each axis.
using Box = std::vector<Bounds>;

/// Neighbouring positions on the first axis share a box if they have the same elements.
std::vector<Box> boxes_of(const Dims& shape, const Elements& elements) {
  if (shape.empty()) return {Box()};
  const Dims inner = shape.part(1, shape.size());
  std::map<int64_t, Elements> rows;
  for (const int64_t element : elements)
    rows[element / inner.product()].push_back(element % inner.product());
  std::vector<Box> boxes;
  for (auto row = rows.begin(); row != rows.end();) {
    const auto& [first, own] = *row;
    int64_t last = first;
    for (++row; row != rows.end() && row->first == last + 1 && row->second == own; ++row) ++last;
    for (Box& box : boxes_of(inner, own)) {
      box.insert(box.begin(), {first, last});
      boxes.push_back(std::move(box));
    }
  }
  return boxes;
}

}  // namespace

Slice slice_of(const Program& program, std::span<const Step> steps, const TensorDecl& output,
               int64_t element) {
  Slicing slicing(program, steps);
  Slice slice{slicing.links_to(tile_at(output.tile(), index_at(element, output.type.shape)))};
  for (const TensorDecl* input : program.tensors_with(TensorRole::input)) {
    slice.inputs.push_back(slicing.wanted_of(*input));
  }
  return slice;
}

Elements elements_at(const TensorDecl& tensor, std::span<const Address> addresses) {
  Elements elements;
  const AddressRange extent = tensor.tile().extent();
  if (addresses.empty() || addresses.back() < extent.begin || addresses.front() >= extent.end)
    return elements;
  int64_t position = 0;
  for_each_element(tensor.tile(), [&](const Dims& /*index*/, Address address) {
    if (std::ranges::binary_search(addresses, address)) elements.push_back(position);
    ++position;
  });
  return elements;
}

std::string elements_text(const TensorDecl& tensor, const Elements& elements) {
  constexpr size_t kMostBoxes = 3;
  const std::string name = printable(tensor.name);
  if (elements.empty()) return fmt::format("nothing of {}", name);
  std::vector<Box> boxes = boxes_of(tensor.type.shape, elements);
  boxes.resize(std::min(boxes.size(), kMostBoxes));
  int64_t rest = std::ssize(elements);
  std::vector<std::string> parts;
  for (const Box& box : boxes) {
    int64_t size = 1;
    for (const auto [first, last] : box) size *= last - first + 1;
    rest -= size;
    parts.push_back(fmt::format("{}[{}]", name, join(box, ", ", [](Bounds range) {
                                  return range.min == range.max
                                             ? std::to_string(range.min)
                                             : fmt::format("{}..{}", range.min, range.max);
                                })));
  }
  if (rest > 0) parts.push_back(fmt::format("{} more of {}", with_commas(rest), name));
  return join(parts, " and ");
}

}  // namespace tilesim::trace
