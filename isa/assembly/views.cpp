#include "isa/assembly/views.h"

#include "isa/encoding/codec.h"

namespace tilesim::assembly {
namespace {

/// Each address that has strides, with them.
constexpr auto kStridedOperands = std::to_array<std::pair<const Field*, const Field*>>(
    {{&field::dst, &field::dst_strides},
     {&field::src, &field::src_strides},
     {&field::src2, &field::src2_strides},
     {&field::mask, &field::mask_strides},
     {&field::weights, &field::weight_strides},
     {&field::weight_scales, &field::scale_strides},
     {&field::weight_zeros, &field::zero_strides}});

Dims values_of(const Field& field, const Instruction& instruction) {
  Dims values;
  for (int i = 0; i < field.count; ++i) values.push_back(field.get(instruction, i));
  return values;
}

/// The last axes of the tile, with axes of size 1 added or dropped in front.
Tile with_rank(Tile tile, size_t rank) {
  const size_t all = std::max(rank, tile.rank());
  tile.shape = tile.shape.widened(all, 1).part(all - rank, all);
  tile.strides = tile.strides.widened(all, 0).part(all - rank, all);
  return tile;
}

/// With an axis of size 1 put in before `axis`.
Tile with_new_axis(Tile tile, size_t axis) {
  const auto inserted = [&](const Dims& dims, int64_t value) {
    return dims.part(0, axis).followed_by({value}).followed_by(dims.part(axis, dims.size()));
  };
  tile.shape = inserted(tile.shape, 1);
  tile.strides = inserted(tile.strides, 0);
  return tile;
}

}  // namespace

Views::Views(const InstructionDef& def, const Operands& operands, const Symbols& symbols)
    : def_(def), operands_(operands) {
  for (const auto& [address, strides] : kStridedOperands) {
    const std::optional<Mention> named =
        def.has(*address) ? region_of(*address, operands, symbols) : std::nullopt;
    if (!named || !named->region.tile) continue;
    views_.push_back({address, named->name, *named->region.tile, named->region.is_whole_tile});
  }
  if (is_given(field::shape) && std::ranges::none_of(views_, &View::is_whole)) views_.clear();
}

const Views::View* Views::view_of(const Field& address) const {
  const auto found = std::ranges::find(views_, &address, &View::address);
  return found == views_.end() ? nullptr : &*found;
}

bool Views::may_give(const Field& field) const {
  if (&field == &field::shape) {
    return view_of(field::dst) != nullptr ||
           (view_of(field::src) != nullptr && !def_.has(field::window));
  }
  if (&field == &field::entries) {
    return view_of(def_.unit == Unit::load ? field::src : field::dst) != nullptr;
  }
  return (&field == &field::window || &field == &field::src_shape) &&
         view_of(field::src) != nullptr;
}

void Views::set_shape(Instruction& instruction, const Field& field, const View* from,
                      const Dims& shape) const {
  if (is_given(field)) return;
  const size_t rank = std::max<size_t>(field.count, shape.size());
  const Dims wide = shape.widened(rank, 1);
  if (wide.part(0, rank - field.count).product() != 1) {
    throw TextError(from->name,
                    "'{}' gives the {} {}; accepted: up to {} axes, or {}=", from->name.text,
                    field.name, bracketed(shape), field.count, field.name);
  }
  for (int i = 0; i < field.count; ++i) {
    at_token(from->name, [&] { check_value(field, i, wide[rank - field.count + i]); });
    field.set(instruction, i, wide[rank - field.count + i]);
  }
}

void Views::give_shapes(Instruction& instruction) {
  if (views_.empty()) return;
  if (def_.has(field::weights)) return give_matrix_shapes(instruction);
  if (def_.has(field::window_strides)) return give_reduction_shapes(instruction);
  if (instruction.is_indexed()) {
    for (View& view : views_) {  // the indexed axis is the first of three
      while (view.tile.rank() < 3)
        view.tile = with_new_axis(view.tile, std::min<size_t>(1, view.tile.rank()));
      if (view.tile.space != Space::memory) continue;
      if (!is_given(field::entries)) instruction.entries = view.tile.shape[0];
      view.tile.shape[0] = field::shape.bounds.max;
      view.is_whole = false;
    }
  }
  give_elementwise_shapes(instruction);
}

void Views::give_elementwise_shapes(Instruction& instruction) {
  if (is_given(field::shape)) return;
  const auto whole = std::ranges::find_if(views_, &View::is_whole);
  const auto on_chip = std::ranges::find(views_, Space::scratchpad,
                                         [](const View& view) { return view.tile.space; });
  const View& from = whole != views_.end()     ? *whole
                     : on_chip != views_.end() ? *on_chip
                                               : views_[0];
  set_shape(instruction, field::shape, &from, from.tile.shape);
  for (const View& view : views_) {
    const size_t rank = std::max(view.tile.rank(), from.tile.rank());
    const Dims own = view.tile.shape.widened(rank, 1);
    const auto suits = [&](int64_t size, int64_t wanted) {
      return size == wanted || (size == 1 && def_.unit == Unit::vector);
    };
    if (!view.is_whole || std::ranges::equal(own, from.tile.shape.widened(rank, 1), suits))
      continue;
    throw TextError(view.name,
                    "{} is {}; accepted: {}, as {} is, or any with shape=", view.address->name,
                    bracketed(view.tile.shape), bracketed(from.tile.shape), from.address->name);
  }
}

/// The source's view gets five axes: three from result to result, and two within a window.
void Views::give_reduction_shapes(Instruction& instruction) {
  const View* dst = view_of(field::dst);
  if (dst != nullptr) set_shape(instruction, field::shape, dst, dst->tile.shape);
  const auto src = std::ranges::find(views_, &field::src, &View::address);
  if (src == views_.end()) return;
  const Dims& sizes = src->tile.shape;
  const std::optional<Tokens> window = operands_.find(field::window.name);
  const std::optional<Tokens> shape = operands_.find(field::shape.name);
  const size_t result_rank = shape ? list_items(*shape).size() : dst->tile.rank();
  const size_t window_rank =
      window ? list_items(*window).size() : sizes.size() - std::min(result_rank, sizes.size());
  const bool keeps_axes = result_rank == sizes.size();
  const Dims result =
      values_of(field::shape, instruction).widened(std::max<size_t>(3, sizes.size()), 1);
  Tile outer = src->tile;
  Dims reduced;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const bool is_reduced =
        keeps_axes ? sizes[axis] > 1 && result[result.size() - sizes.size() + axis] == 1
                   : axis + window_rank >= sizes.size();
    if (!is_reduced) continue;
    reduced.push_back(static_cast<int64_t>(axis));
    outer.shape[axis] = 1;
  }
  if (!keeps_axes) {
    outer.shape.truncate(sizes.size() - reduced.size());
    outer.strides.truncate(outer.rank());
  }
  const Tile inner = src->tile.permuted(reduced);
  set_shape(instruction, field::window, &*src, inner.shape);
  if (src->is_whole && !shape && !is_given(field::src_strides) &&
      outer.shape.product() != Dims(instruction.shape).product()) {
    throw TextError(src->name, "src is {}, and dst is {}; accepted for dst: {}, or any with shape=",
                    bracketed(sizes), bracketed(dst->tile.shape), bracketed(outer.shape));
  }
  src->tile = outer;
  views_.push_back({&field::window, src->name, inner, src->is_whole});
}

/// The weights' view gets the instruction's four axes.
void Views::give_matrix_shapes(Instruction& instruction) {
  for (View& view : views_) {
    Tile& tile = view.tile;
    if (view.address == &field::dst) set_shape(instruction, field::shape, &view, tile.shape);
    if (view.address == &field::src) set_shape(instruction, field::src_shape, &view, tile.shape);
    if (view.address != &field::weights) continue;
    if (instruction.opcode == Opcode::mdepthwise) {
      tile = with_new_axis(with_rank(tile, 3).permuted({2, 0, 1}), 3);
    }
    if (tile.rank() == 3) tile = with_new_axis(tile, 1);
    if (tile.rank() == 4) set_shape(instruction, field::window, &view, tile.shape.part(1, 3));
  }
}

void Views::check_type(const View& view, DataType used, const Field& strides) const {
  const DataType declared = view.tile.type;
  if (def_.has(field::type) && view.address != &field::mask && declared != used &&
      !is_given(field::type)) {
    throw TextError(view.name,
                    "'{}' is {}; accepted: {}, as the other operands are, or any with type=",
                    view.name.text, name_of(declared), name_of(used));
  }
  if (size_of(declared) == size_of(used) || !view.is_whole || is_given(strides)) return;
  throw TextError(view.name,
                  "'{}' is {}, and is used as {}; accepted: that with {}=", view.name.text,
                  name_of(declared), name_of(used), strides.name);
}

std::optional<Dims> Views::strides_for(const View& view, const Dims& shape,
                                       const Field& strides) const {
  Tile tile = with_rank(view.tile, shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] <= tile.shape[axis]) continue;
    if (!view.is_whole) return std::nullopt;
    if (tile.shape[axis] > 1 || view.address == &field::dst || def_.unit != Unit::vector ||
        def_.has(field::window)) {
      throw TextError(view.name, "{} is {}, which does not hold {}; accepted: that with {}=",
                      view.address->name, bracketed(view.tile.shape), bracketed(shape),
                      strides.name);
    }
    tile.strides[axis] = 0;
  }
  return tile.strides;
}

void Views::give_strides(Instruction& instruction) const {
  for (const View& view : views_) give_strides(view, instruction);
}

void Views::give_strides(const View& view, Instruction& instruction) const {
  const bool is_window = view.address == &field::window;
  const Field& strides = is_window
                             ? field::window_strides
                             : *std::ranges::find(kStridedOperands, view.address, [](auto pair) {
                                  return pair.first;
                                })->second;
  std::optional<Tile> used = tile_of(is_window ? field::src : *view.address, instruction);
  if (!used) return;
  check_type(view, used->type, strides);
  if (is_given(strides) || size_of(view.tile.type) != size_of(used->type)) return;

  Dims shape = used->shape;
  if (!def_.has(field::weights))
    shape = is_window ? Dims(instruction.window) : Dims(instruction.shape);
  // A filter may be one row, in which the default strides hold.
  const bool is_row = view.address == &field::weights && view.tile.rank() <= 2;
  if (is_row) shape = {shape[0], shape.part(1, 4).product()};
  const std::optional<Dims> found = strides_for(view, shape, strides);
  if (!found) return;
  for (int i = 0; i < (is_row ? 1 : strides.count); ++i) {
    if (shape[i] == 1) continue;
    at_token(view.name, [&] { check_value(strides, i, (*found)[i]); });
    strides.set(instruction, i, (*found)[i]);
  }
  for (int i = 1; is_row && i < strides.count; ++i) {
    strides.set(instruction, i, strides.get(instruction, i) * found->back() / size_of(used->type));
  }
}

}  // namespace tilesim::assembly
