#include "sim/io/batch.h"

#include <utility>

#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

enum class Rule : uint8_t { none, one_run, stacked, joined };

Dims tail(const Dims& dims) { return dims.part(1, dims.size()); }

Rule rule_for(const Dims& wanted, const Dims& given) {
  if (given == wanted) return Rule::one_run;
  const bool leading_one = !wanted.empty() && wanted[0] == 1;
  const bool has_runs = !given.empty() && given[0] > 0;
  if (has_runs && tail(given) == wanted) return Rule::stacked;
  if (has_runs && leading_one && tail(given) == tail(wanted)) return Rule::joined;
  return leading_one && given == tail(wanted) ? Rule::one_run : Rule::none;
}

/// Nothing unless the shapes differ only in the order of their axes.
std::string transposition_hint(const Dims& wanted, const Dims& given) {
  if (Batch::accepts(wanted, given)) return "";
  const auto accepts_with = [&](size_t a, size_t b, size_t c) {
    const size_t first = given.size() - 3;
    return Batch::accepts(wanted, given.part(0, first).followed_by(
                                      {given[first + a], given[first + b], given[first + c]}));
  };
  if (wanted.size() == 4 && given.size() >= 3) {
    if (accepts_with(1, 2, 0))
      return "; it looks like NCHW, and the input is NHWC: try numpy.moveaxis(x, -3, -1)";
    if (accepts_with(2, 0, 1))
      return "; it looks like NHWC, and the input is NCHW: try numpy.moveaxis(x, -1, -3)";
  }
  const size_t rank = std::max(wanted.size(), given.size());
  return std::ranges::is_permutation(wanted.widened(rank, 1), given.widened(rank, 1))
             ? "; its axes look transposed"
             : "";
}

std::string_view type_hint(DataType wanted, DataType given) {
  if (wanted != DataType::int8 || given != DataType::uint8) return "";
  return "; if these are pixels, give the real values that the model expects, as floats";
}

}  // namespace

bool Batch::accepts(const Dims& wanted, const Dims& given) {
  return rule_for(wanted, given) != Rule::none;
}

void Batch::add(const TensorType& wanted, Array given, PartReader reader) {
  const Rule rule = rule_for(wanted.shape, given.shape);
  if (given.element != wanted.element || rule == Rule::none) {
    throw InputError("found {}; accepted: {}, or a batch of them{}{}",
                     describe(given.element, given.shape), describe(wanted.element, wanted.shape),
                     transposition_hint(wanted.shape, given.shape),
                     type_hint(wanted.element, given.element));
  }
  const bool varies = rule != Rule::one_run;
  if (varies && runs_.value_or(given.shape[0]) != given.shape[0]) {
    throw InputError("it is a batch of {}; accepted: {}, as in the inputs before it",
                     given.shape[0], runs());
  }
  if (varies) runs_ = given.shape[0];
  adds_axis_ = adds_axis_ || rule == Rule::stacked;
  if (reader) given.data.resize(wanted.bytes());
  if (reader && !varies) std::exchange(reader, {})(0, given.data);
  inputs_.push_back({std::move(given.data), varies, std::move(reader)});
}

std::string Batch::title_of(int64_t run) const {
  return fmt::format("run {} of {}", run + 1, runs());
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
