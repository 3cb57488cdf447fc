#include "compiler/graph/input_shapes.h"

#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

std::string place_of(const Declared& input) {
  return fmt::format("input '{}'", printable(input.name));
}

bool mentions(std::string_view symbol, std::initializer_list<std::string_view> words) {
  const std::string text = lower_case(symbol);
  return std::ranges::any_of(
      words, [&](std::string_view word) { return text.find(word) != std::string::npos; });
}

/// For the open size in front of an input. Alone, it is the length of a list or a signal.
bool may_be_batch(std::span<const Declared::Size> shape) {
  const auto is_batch = [](const Declared::Size& size) { return mentions(size.symbol, {"batch"}); };
  if (mentions(shape[0].symbol, {"seq", "len", "token", "time", "frame", "height", "width"})) {
    return false;
  }
  return is_batch(shape[0]) || (shape.size() > 1 && std::ranges::none_of(shape, is_batch));
}

class Sizes {
 public:
  explicit Sizes(std::span<const Declared> inputs) {
    for (const Declared& input : inputs) {
      for (size_t axis = 0; input.shape && axis < input.shape->size(); ++axis) {
        if (!(*input.shape)[axis].fixed) add(input, axis);
      }
    }
  }

  void take(const GivenSizes& dims) {
    for (const auto& [name, value] : dims) {
      if (names_.empty()) {
        throw InputError("--dim gives '{}', and the model has no open size", printable(name));
      }
      Size& size = sizes_.at(names_[index_of(name, names_of(names_, std::identity()), "size")]);
      if (value < 0) {
        throw InputError("size '{}' is {}; accepted: from 0", printable(name), value);
      }
      size.value = value;
      size.source = "as --dim gives";
    }
  }

  void take(const Declared& input, const Dims& seen) {
    const size_t rank = input.shape->size();
    for (size_t axis = 0; axis < rank; ++axis) {
      if ((*input.shape)[axis].fixed) continue;
      const int64_t value = axis + seen.size() < rank ? 1 : seen[axis + seen.size() - rank];
      Size& size = sizes_.at(input.size_name(axis));
      if (size.value.value_or(value) != value) {
        throw InputError("its size '{}' is {}; accepted: {}, {}", printable(input.size_name(axis)),
                         value, *size.value, size.source);
      }
      size.value = value;
    }
  }

  std::vector<OpenSize> settle() {
    std::vector<OpenSize> settled;
    std::vector<std::string> missing;
    for (const std::string& name : names_) {
      Size& size = sizes_.at(name);
      if (!size.value && (size.inner || !size.leads_batch)) {
        missing.push_back(fmt::format("'{}' ({})", printable(name), size.place));
      }
      settled.push_back({name, size.value.value_or(size.usual), !size.value});
      size.value = settled.back().value;
    }
    if (missing.empty()) return settled;
    throw InputError("the model leaves {} open: {}; give {} with --dim NAME=N, or an array with -i",
                     counted(std::ssize(missing), "size"), join(missing),
                     missing.size() == 1 ? "it" : "each");
  }

  [[nodiscard]] std::vector<int64_t> shape_of(const Declared& input) const {
    std::vector<int64_t> shape;
    for (const Declared::Size& size : *input.shape) {
      shape.push_back(size.fixed ? *size.fixed : *sizes_.at(input.size_name(shape.size())).value);
    }
    return shape;
  }

 private:
  struct Size {
    std::string place;  // where it first appears
    int64_t usual;
    bool leads_batch = false;
    bool inner = false;
    std::optional<int64_t> value;
    std::string_view source = "as before";
  };

  void add(const Declared& input, size_t axis) {
    const std::string place = fmt::format("axis {} of {}", axis, place_of(input));
    const auto [entry, is_new] =
        sizes_.try_emplace(input.size_name(axis), Size{place, (*input.shape)[axis].usual});
    if (is_new) names_.push_back(entry->first);
    if (axis > 0) entry->second.inner = true;
    if (axis == 0 && may_be_batch(*input.shape)) entry->second.leads_batch = true;
  }

  std::vector<std::string> names_;
  std::map<std::string, Size> sizes_;
};

}  // namespace

std::string Declared::size_name(size_t axis) const {
  const std::string& symbol = shape->at(axis).symbol;
  return symbol.empty() ? fmt::format("{}.{}", name, axis) : symbol;
}

Dims checked_input_shape(const Declared& input, std::span<const int64_t> sizes) {
  return with_context(place_of(input), [&] { return checked_shape(sizes, *input.element); });
}

InputShapes settle_input_shapes(std::span<const Declared> inputs, GivenArrays given,
                                const GivenSizes& dims) {
  const auto for_each_input = [&](auto visit) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      with_context(place_of(inputs[i]),
                   [&] { visit(inputs[i], i < given.size() ? given[i] : nullptr); });
    }
  };
  Sizes sizes(inputs);
  sizes.take(dims);
  for_each_input([&](const Declared& input, const Array* array) {
    if (!input.problem.empty()) throw InputError("{}", input.problem);
    if (!input.element) throw InputError("it has no type");
    if (!input.shape && array == nullptr) throw InputError("it has no shape; give an array for it");
    if (input.shape && array != nullptr) sizes.take(input, array->shape);
  });
  InputShapes settled{.open_sizes = sizes.settle()};
  for_each_input([&](const Declared& input, const Array* array) {
    settled.shapes.push_back(input.shape ? sizes.shape_of(input)
                                         : std::vector(array->shape.begin(), array->shape.end()));
  });
  return settled;
}

}  // namespace tilesim
