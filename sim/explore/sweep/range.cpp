#include "sim/explore/sweep/range.h"

#include <charconv>
#include <cmath>

#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

/// A size is held in bytes, with no unit.
struct Quantity {
  double amount = 0;
  std::string unit;
};

std::optional<Quantity> quantity_of(std::string_view text) {
  if (const auto whole = parse_integer(text)) return Quantity{static_cast<double>(*whole)};
  double amount = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), amount);
  if (error != std::errc() || !std::isfinite(amount)) return std::nullopt;
  return Quantity{amount, {end, text.end()}};
}

/// With 12 digits, three steps of 0.1 are 0.3.
std::string text_of(double amount, std::string_view unit) {
  return fmt::format("{:.12g}{}", amount, unit);
}

std::string size_text(double bytes) {
  constexpr double kKiB = 1024;
  if (std::fmod(bytes, kKiB * kKiB) == 0) return text_of(bytes / kKiB / kKiB, "MiB");
  return std::fmod(bytes, kKiB) == 0 ? text_of(bytes / kKiB, "KiB") : text_of(bytes, "");
}

void add_range(std::string_view text, std::vector<std::string>& values) {
  const auto refusal = [&](std::string_view accepted) {
    return InputError("the range is '{}'; accepted: {}", printable(text), accepted);
  };
  const size_t dots = text.find("..");
  const size_t colon = text.find(':', dots);
  std::string_view step_text = colon == std::string_view::npos ? "1" : text.substr(colon + 1);
  const bool multiplies = step_text.starts_with('x');
  if (multiplies) step_text.remove_prefix(1);

  const auto first = quantity_of(text.substr(0, dots));
  const auto last = quantity_of(text.substr(0, colon).substr(dots + 2));
  const auto step = quantity_of(step_text);
  if (!first || !last || !step) {
    throw refusal("FIRST..LAST, FIRST..LAST:STEP or FIRST..LAST:xFACTOR, with numbers");
  }
  if (last->unit != first->unit ||
      (!step->unit.empty() && (multiplies || step->unit != first->unit))) {
    throw refusal("both ends in one unit, and a step in that unit or in none");
  }
  if (first->amount > last->amount) throw refusal("the smaller end first");
  if (multiplies ? step->amount <= 1 || first->amount <= 0 : step->amount <= 0) {
    throw refusal("a step above 0, or a factor above 1 with a start above 0");
  }

  const bool sizes = lower_case(text).find("ib") != std::string::npos;
  constexpr double kRoundingSlack = 1 + 1e-13;
  for (int i = 0; values.size() <= kMostPoints; ++i) {
    const double amount =
        multiplies ? first->amount * std::pow(step->amount, i) : first->amount + step->amount * i;
    if (amount > std::max(last->amount, last->amount * kRoundingSlack)) return;
    values.push_back(sizes && first->unit.empty() ? size_text(amount)
                                                  : text_of(amount, first->unit));
  }
  throw refusal(fmt::format("up to {} points in a sweep", with_commas(kMostPoints)));
}

}  // namespace

std::vector<std::string> expand_values(std::string_view text) {
  std::vector<std::string> values;
  for (const std::string_view item : pieces(text, ',')) {
    if (item.find("..") == std::string_view::npos) {
      values.emplace_back(item);
    } else {
      add_range(item, values);
    }
  }
  return values;
}

std::optional<std::string> scaled_value(std::string_view value, double factor) {
  const std::optional<Quantity> quantity = quantity_of(value);
  if (!quantity) return std::nullopt;
  const double amount = quantity->amount * factor;
  // A count of cycles stays whole.
  return text_of(quantity->unit.empty() && factor < 1 ? std::floor(amount) : amount,
                 quantity->unit);
}

}  // namespace tilesim
