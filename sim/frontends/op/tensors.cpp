#include "sim/frontends/op/tensors.h"

#include <cmath>
#include <numeric>

#include "isa/base/error.h"
#include "isa/types/elements.h"
#include "sim/io/collections.h"
#include "sim/io/conversion.h"

namespace tilesim {
namespace {

Array typed_values(const OpFlags& flags, const std::string& name, DataType element) {
  const int64_t count = std::ranges::count(flags.text(name), ',') + 1;
  Array array{element, {count}, Bytes(count * size_of(element))};
  if (is_float(element)) {
    encode_floats(element, flags.floats(name, "", element), array.data);
  } else {
    encode_integers(element, flags.integers(name, "", bounds_of(element)), array.data);
  }
  return array;
}

Array file_values(const OpFlags& flags, const std::string& name) {
  const std::string& path = flags.text(name);
  const std::vector<Member> members = with_context("--" + name, [&] { return members_of(path); });
  if (members.size() > 1) flags.refuse(name, "a file with one array");
  StoredArray stored = with_context("--" + name, members[0].open);
  if (stored.raw) flags.refuse(name, "a file that has a type and a shape");
  const DataType found = stored.array.element;
  if (found == DataType::boolean) flags.refuse(name, "a file of numbers, not of bools");
  const TensorType wanted{type_flag(flags, name + "-type", found), stored.array.shape};
  with_context(path, [&] { convert_exactly(stored, wanted); });
  if (stored.array.element != wanted.element) {
    flags.refuse(name + "-type", fmt::format("{}, as in the file", name_of(found)));
  }
  return stored.whole();
}

}  // namespace

bool names_a_file(std::string_view text) {
  const std::string path = lower_case(text);
  return std::ranges::any_of(std::array{".npy", ".npz", ".pb", ".bin", ".raw"},
                             [&](const char* extension) { return path.ends_with(extension); });
}

DataType type_flag(const OpFlags& flags, const std::string& name, DataType otherwise) {
  if (!flags.has(name)) return otherwise;
  std::vector<TypeDef> numbers(kTypes.begin(), kTypes.end());
  std::erase_if(numbers, [](const TypeDef& def) { return def.type == DataType::boolean; });
  return numbers[flags.choice(name, names_of(numbers, &TypeDef::name))].type;
}

bool asks_for_codes(const OpFlags& flags, const std::string& tensor) {
  return flags.has(tensor + "-scale") || flags.has(tensor + "-zero") || flags.has(tensor + "-axis");
}

GivenTensor given_tensor(const OpFlags& flags, const std::string& name, DataType element,
                         const std::optional<Shape>& shape) {
  const std::string shape_flag = name + "-shape";
  GivenTensor tensor{name, type_flag(flags, name + "-type", element), shape.value_or(Shape())};
  if (!flags.has(name) && !flags.has(shape_flag) && !shape) {
    throw InputError("{0} is not described; accepted: --{0} with values, or --{1}", name,
                     shape_flag);
  }
  if (flags.has(shape_flag)) tensor.shape = flags.integers(shape_flag, "", {0, kMaxTensorBytes});
  if (!flags.has(name)) return tensor;

  Array array = names_a_file(flags.text(name)) ? file_values(flags, name)
                                               : typed_values(flags, name, tensor.element);
  if (!flags.has(shape_flag)) tensor.shape.assign(array.shape.begin(), array.shape.end());
  const int64_t count = array.shape.product();
  const double room =
      std::accumulate(tensor.shape.begin(), tensor.shape.end(), 1.0, std::multiplies());
  if (count != 1 && static_cast<double>(count) != room) {
    throw InputError("--{} has {} values; accepted for the shape {}: {}, or 1 for all", name, count,
                     bracketed(tensor.shape), room);
  }
  return {name, array.element, tensor.shape, std::move(array.data)};
}

KeptAxes::KeptAxes(std::span<const GivenTensor> tensors) {
  for (const GivenTensor& tensor : tensors) {
    dropped_.resize(std::max(dropped_.size(), tensor.shape.size()));
  }
  int64_t excess = rank() - static_cast<int64_t>(kMaxRank);
  for (int64_t axis = 0; axis < rank() && excess > 0; ++axis) {
    dropped_[axis] = std::ranges::all_of(tensors, [&](const GivenTensor& tensor) {
      const int64_t own = axis - rank() + std::ssize(tensor.shape);
      return own < 0 || tensor.shape[own] == 1;
    });
    excess -= dropped_[axis] ? 1 : 0;
  }
  if (excess <= 0) return;
  throw InputError("the shape of {}; accepted: up to {} axes, apart from those of size 1",
                   join(tensors, " and of ",
                        [](const GivenTensor& tensor) {
                          return fmt::format("{} is {}", tensor.name, bracketed(tensor.shape));
                        }),
                   kMaxRank);
}

Shape KeptAxes::kept(const Shape& shape) const {
  Shape sizes;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (keeps(axis, std::ssize(shape))) sizes.push_back(shape[axis]);
  }
  return sizes;
}

int64_t KeptAxes::position(int64_t axis, int64_t rank) const {
  const auto first = dropped_.end() - rank;
  return std::count(first, first + axis, false);
}

Dims KeptAxes::restored(const Dims& shape) const {
  if (dropped_.size() > Dims::kCapacity || shape.size() < kMaxRank) return shape;
  Dims whole;
  const int64_t* next = shape.begin();
  for (const bool dropped : dropped_) whole.push_back(dropped ? 1 : *next++);
  return whole;
}

std::vector<int64_t> axes_flag(const OpFlags& flags, const std::string& name, int64_t rank) {
  if (rank == 0) throw InputError("the tensor has no axes for --{}; accepted: 1 or more", name);
  std::vector<int64_t> axes = flags.integers(name, "-1", {-rank, rank - 1});
  for (int64_t& axis : axes) axis += axis < 0 ? rank : 0;
  std::ranges::sort(axes);
  if (std::ranges::adjacent_find(axes) != axes.end()) flags.refuse(name, "each axis once");
  return axes;
}

Quantization quantization_flags(const OpFlags& flags, const std::string& name, const Dims& shape,
                                Bounds zeros, const KeptAxes& axes, int64_t rank,
                                DataType scale_type) {
  const std::string axis_flag = name + "-axis";
  Quantization result{flags.floats(name + "-scale", "1", scale_type),
                      flags.integers(name + "-zero", "0", zeros)};
  for (const float scale : result.scales) {
    if (!std::isfinite(scale) || scale <= 0) flags.refuse(name + "-scale", "finite values above 0");
  }
  const auto count = std::max(std::ssize(result.scales), std::ssize(result.zero_points));
  if (!flags.has(axis_flag)) {
    if (count > 1) flags.refuse(axis_flag, "the axis that the scales or zero points go along");
    return result;
  }

  const std::vector<int64_t> named = axes_flag(flags, axis_flag, rank);
  if (named.size() > 1) flags.refuse(axis_flag, "one axis");
  const int64_t axis = axes.position(named[0], rank);
  const int64_t size = axes.keeps(named[0], rank) ? shape[axis] : 1;
  const auto spread = [&](auto& values, const std::string& flag) {
    if (values.size() > 1 && std::ssize(values) != size) {
      flags.refuse(flag, fmt::format("one value, or the {} of axis {}", size, named[0]));
    }
    values.resize(count, values[0]);
  };
  spread(result.scales, name + "-scale");
  spread(result.zero_points, name + "-zero");
  result.axis = count > 1 ? axis : 0;
  return result;
}

}  // namespace tilesim
