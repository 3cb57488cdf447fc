#include "isa/base/text.h"
#include "isa/base/units.h"
#include "sim/verify/diagnose/comparison.h"

namespace tilesim {
namespace {

/// Some of the elements, by what they have in common.
struct Kind {
  std::string place;
  std::function<bool(size_t)> has;
  /// Whether it was chosen to suit a wrong element, which is then no evidence for it.
  bool fitted = false;
};

void add_places(std::vector<Kind>& kinds, const TensorComparison& comparison) {
  const Dims shape = comparison.type.shape;
  const auto count = static_cast<size_t>(shape.product());
  const auto position = [shape](size_t i, size_t axis) {
    return static_cast<int64_t>(i) / shape.part(axis + 1, shape.size()).product() % shape[axis];
  };
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t own = position(comparison.first_wrong(), axis);
    const bool channels = axis > 0 && axis + 1 == shape.size();
    kinds.push_back({channels ? fmt::format("in channel {} (the last axis)", own)
                              : fmt::format("at position {} of axis {}", own, axis),
                     [=](size_t i) { return position(i, axis) == own; }, true});
  }
  const int64_t line = ceil_div(comparison.alignment, size_of(comparison.type.element));
  const int64_t boundary = shape.empty() ? 0 : shape.back() / line * line;
  kinds.push_back(
      {fmt::format("in the tail of the last axis, past the alignment boundary at {}", boundary),
       [=](size_t i) { return shape.empty() || position(i, shape.size() - 1) >= boundary; }});

  size_t first = count;
  for (size_t i = 0; i < comparison.elements.size(); ++i) {
    if (comparison.elements[i].wrong) first = std::min(first, i % count);
  }
  if (first >= count / 2) {  // any scatter starts somewhere
    kinds.push_back({fmt::format("from element {} of {} on, in row-major order", first, count),
                     [=](size_t i) { return i % count >= first; }, true});
  }
  for (size_t rows = 1; shape.size() == 4 && rows <= 2; ++rows) {
    const auto on_edge = [=](size_t i, size_t axis) {
      return position(i, axis) == 0 || position(i, axis) == shape[axis] - 1;
    };
    if (std::min(shape[rows], shape[rows + 1]) < 3) continue;
    kinds.push_back({fmt::format("on the border of axes {} and {}", rows, rows + 1),
                     [=](size_t i) { return on_edge(i, rows) || on_edge(i, rows + 1); }});
  }
}

void add_values(std::vector<Kind>& kinds, const TensorComparison& comparison) {
  const std::vector<ComparedElement>& all = comparison.elements;
  kinds.push_back({"at ties", [&](size_t i) { return all[i].tie; }});
  kinds.push_back({"where the result saturates", [&](size_t i) { return all[i].saturated; }});

  const auto real = [&](size_t i) {
    return comparison.input ? all[i].input - zero_at(*comparison.input, i)
                            : all[i].expected - zero_at(comparison.type, i);
  };
  const std::string_view value = comparison.input ? "input" : "expected value";
  kinds.push_back(
      {fmt::format("where the {} is negative", value), [=](size_t i) { return real(i) < 0; }});
  kinds.push_back(
      {fmt::format("where the {} is positive", value), [=](size_t i) { return real(i) > 0; }});
  if (!comparison.input) return;

  const size_t first = comparison.first_wrong();
  const Real own = all[first].input;
  kinds.push_back(
      {"where the input is " + value_text(*comparison.input, first, own),
       [&all, own](size_t i) { return Tolerance().admits(all[i].input, own, DataType::float32); },
       true});
  Real least = own;
  Real most = own;
  for (const ComparedElement& element : all) {
    if (!element.wrong) continue;
    least = std::min(least, element.input);
    most = std::max(most, element.input);
  }
  if (std::isfinite(most))
    kinds.push_back({"where the input is at most " + value_text(*comparison.input, first, most),
                     [&all, most](size_t i) { return all[i].input <= most; }, true});
  if (std::isfinite(least))
    kinds.push_back({"where the input is at least " + value_text(*comparison.input, first, least),
                     [&all, least](size_t i) { return all[i].input >= least; }, true});
}

/// Empty if no kind holds all the wrong elements, or only by what could be chance.
std::string where(const TensorComparison& comparison) {
  const std::vector<ComparedElement>& all = comparison.elements;
  const int64_t wrong = comparison.wrong_count();
  if (wrong == std::ssize(all)) return "every element";
  if (wrong == 1) return "one element";

  std::vector<Kind> kinds;
  add_values(kinds, comparison);
  add_places(kinds, comparison);
  std::string best;
  auto smallest = std::ssize(all);
  for (const auto& [place, has, fitted] : kinds) {
    int64_t members = 0;
    bool holds_all = true;
    for (size_t i = 0; holds_all && i < all.size(); ++i) {
      members += has(i) ? 1 : 0;
      holds_all = has(i) || !all[i].wrong;
    }
    const double chance = std::pow(static_cast<double>(members) / static_cast<double>(all.size()),
                                   wrong - (fitted ? 1 : 0));
    // A kind that comes later has to be much narrower in order to win.
    if (!holds_all || chance > 0.01 || (!best.empty() && 2 * members > smallest)) continue;
    smallest = members;
    best = fmt::format("only {} ({} of {} such elements)", place, with_commas(wrong),
                       with_commas(members));
  }
  return best;
}

std::string how(const TensorComparison& comparison) {
  const ComparedElement& first = comparison.elements[comparison.first_wrong()];
  const auto always = [&](auto holds) {
    return std::ranges::all_of(comparison.elements, [&](const ComparedElement& element) {
      return !element.wrong || holds(element);
    });
  };
  const auto error = [](const ComparedElement& element) {
    return element.found - element.expected;
  };
  Real largest = 0;
  for (const ComparedElement& element : comparison.elements) {
    if (element.wrong) largest = std::max(largest, std::fabs(error(element)));
  }

  if (!always([&](const ComparedElement& one) { return std::isfinite(error(one)); })) {
    return "NaN or infinity on one side";
  }
  if (always([&](const ComparedElement& one) { return error(one) == error(first); })) {
    return fmt::format("too {} by {:.7g}", error(first) > 0 ? "high" : "low", largest);
  }
  if (always([&](const ComparedElement& one) { return one.found == first.found; })) {
    return fmt::format("always found as {:.7g}", first.found);
  }
  if (always([&](const ComparedElement& one) { return error(one) * error(first) > 0; })) {
    return fmt::format("too {} by up to {:.7g}", error(first) > 0 ? "high" : "low", largest);
  }
  return fmt::format("off by up to {:.7g}, either way", largest);
}

}  // namespace

std::string pattern_of(const TensorComparison& comparison) {
  const std::string place = where(comparison);
  const bool most = 2 * comparison.wrong_count() > std::ssize(comparison.elements);
  return fmt::format("{}; {}",
                     !place.empty() ? place
                     : most         ? "most elements"
                                    : "scattered",
                     how(comparison));
}

}  // namespace tilesim
