#include "sim/host/inputs.h"

#include <filesystem>
#include <random>

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/data/elements.h"

namespace tilesim {
namespace {

/// Both a name and a path may hold '=', so a known name wins, and then a file that exists.
std::optional<size_t> named_input(const std::string& argument, std::span<const std::string> names) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (argument.starts_with(names[i] + '=')) return i;
  }
  const size_t equals = argument.find('=');
  std::error_code ignored;
  if (equals == std::string::npos || std::filesystem::exists(argument, ignored)) {
    return std::nullopt;
  }
  return index_of(argument.substr(0, equals), names_of(names, std::identity()), "input");
}

}  // namespace

GivenInput read_input(const std::string& path) {
  GivenInput given = open_array(path);
  if (given.reader) given.array = given.whole();
  given.reader = {};
  return given;
}

std::string input_place(const GivenInput& given, const std::string& name) {
  return fmt::format("{}, for input '{}'", given.path, printable(name));
}

std::vector<std::optional<GivenInput>> read_inputs(std::span<const std::string> arguments,
                                                   std::span<const std::string> names) {
  if (arguments.size() > names.size()) {
    throw InputError("{} inputs are given; accepted: {} ({})", arguments.size(), names.size(),
                     join(names, ", ", printable));
  }
  std::vector<std::optional<GivenInput>> given(names.size());
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    if (const std::optional<size_t> index = named_input(argument, names)) {
      if (given[*index]) throw InputError("input '{}' is given twice", printable(names[*index]));
      given[*index] = open_array(argument.substr(names[*index].size() + 1));
    } else {
      unnamed.push_back(argument);
    }
  }
  for (const std::string& path : unnamed) {
    *std::ranges::find_if(given, std::logical_not()) = open_array(path);
  }
  return given;
}

Array random_array(const TensorType& type, uint64_t seed) {
  // The engine's output is fixed by the standard; that of the distributions is not.
  std::mt19937_64 random(seed);
  Array array{type.element, type.shape, Bytes(type.bytes())};
  if (is_float(type.element)) {
    std::vector<float> values(type.shape.product());
    for (float& value : values) value = static_cast<float>(random() >> 40) * 0x1p-23F - 1;
    encode_floats(type.element, values, array.data);
  } else {
    for (uint8_t& byte : array.data) {
      byte = random() >> (type.element == DataType::boolean ? 63 : 56);
    }
  }
  return array;
}

void Batch::add(const TensorType& wanted, Array given, PartReader reader) {
  const Dims& shape = wanted.shape;
  const auto tail = [](const Dims& dims) { return dims.part(1, dims.size()); };
  const bool leading_one = !shape.empty() && shape[0] == 1;
  const bool has_runs = given.shape != shape && !given.shape.empty() && given.shape[0] > 0;
  const bool stacked = has_runs && tail(given.shape) == shape;
  const bool varies = stacked || (has_runs && leading_one && tail(given.shape) == tail(shape));
  const bool single = given.shape == shape || (leading_one && given.shape == tail(shape));
  if (given.element != wanted.element || !(varies || single)) {
    throw InputError("found {}; accepted: {}, or a batch of them",
                     describe(given.element, given.shape), describe(wanted.element, shape));
  }
  if (varies && runs_.value_or(given.shape[0]) != given.shape[0]) {
    throw InputError("it is a batch of {}; accepted: {}, as in the inputs before it",
                     given.shape[0], runs());
  }
  if (varies) runs_ = given.shape[0];
  adds_axis_ = adds_axis_ || stacked;
  if (reader) given.data.resize(wanted.bytes());
  if (reader && !varies) std::exchange(reader, {})(0, given.data);
  inputs_.push_back({std::move(given.data), varies, std::move(reader)});
}

std::vector<ByteView> Batch::inputs_of(int64_t run) const {
  std::vector<ByteView> views;
  for (const Input& input : inputs_) {
    if (input.reader) input.reader(run * std::ssize(input.data), input.data);
    const bool holds_all = input.varies && !input.reader;
    const size_t size = holds_all ? input.data.size() / runs() : input.data.size();
    views.emplace_back(std::span(input.data).subspan(holds_all ? run * size : 0, size));
  }
  return views;
}

Dims Batch::joined_shape(const Dims& output) const {
  if (!runs_) return output;
  const bool joins = !adds_axis_ && !output.empty() && output[0] == 1;
  return Dims{*runs_}.followed_by(output.part(joins ? 1 : 0, output.size()));
}

}  // namespace tilesim
